/** Gives every interaction query exactly one response. Only the caller can approve one. */
import type { MessageInitShape } from "@bufbuild/protobuf"
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import type { Query } from "../../Turn.ts"
import { askAboutQuery } from "./approvals.ts"
import { countFutileRequest } from "./calls.ts"
import { answer, notify, type RunDraft } from "./draft.ts"
import { planIn, switchIn } from "./planning.ts"
import { receiveProposal, receiveQuestion } from "./requests.ts"
import type { OpenQuery, QuerySay } from "./types.ts"

type Response = NonNullable<MessageInitShape<typeof AgentV1.InteractionResponseSchema>["result"]>

const reason = "The client declined this. Go on without it."
const rejected = { result: { case: "rejected", value: { reason } } } as const
const approved = { result: { case: "approved", value: {} } } as const

export const receiveQuery = (draft: RunDraft, { id, query }: AgentV1.InteractionQuery): void => {
  const ask = (response: OpenQuery["response"], kind: Query["kind"], subject?: string): void => {
    const open = {
      id,
      response,
      query: { kind, subject },
      isSameAsLast: subject !== undefined && subject === draft.run.lastQuery,
    }
    const question = askAboutQuery(draft.turn.config, id, open.query)
    if (question === undefined || draft.run.drainUntil !== undefined) return decide(draft, open, false)
    draft.run.lastQuery = subject
    draft.run.queries = [...draft.run.queries, open]
    draft.commands.push(question)
  }
  // A host has no way to answer a proposal, nor a call for it among its own.
  if (!draft.turn.config.reportsBatches) {
    const waiter = { _tag: "Proposal", queryId: id } as const
    if (query.case === "createPlanRequestQuery")
      return receiveProposal(draft, { ...waiter, type: "plan" }, query.value.toolCallId, planIn(query.value))
    if (query.case === "switchModeRequestQuery")
      return receiveProposal(
        draft,
        { ...waiter, type: "switch" },
        query.value.args?.toolCallId ?? "",
        switchIn(query.value),
      )
  }
  if (query.case !== "askQuestionInteractionQuery") draft.run.moves += 1
  switch (query.case) {
    case "webSearchRequestQuery":
      return ask("webSearchRequestResponse", "web-search", query.value.args?.searchTerm)
    case "exaSearchRequestQuery":
      return ask("exaSearchRequestResponse", "web-search")
    case "webFetchRequestQuery":
      return ask("webFetchRequestResponse", "web-fetch", query.value.args?.url)
    case "exaFetchRequestQuery":
      return ask("exaFetchRequestResponse", "web-fetch")
    case "askQuestionInteractionQuery":
      if (draft.turn.config.canAsk) return receiveQuestion(draft, id, query.value)
      return decline(draft, id, { case: "askQuestionInteractionResponse", value: { result: rejected } })
    case "switchModeRequestQuery":
      return decline(draft, id, { case: "switchModeRequestResponse", value: rejected })
    case "createPlanRequestQuery":
      return decline(draft, id, {
        case: "createPlanRequestResponse",
        value: { result: { result: { case: "error", value: { error: reason } } } },
      })
    default:
      // These have no form of refusal, so the id goes back alone.
      return decline(draft, id, { case: undefined })
  }
}

export const settleQuery = (draft: RunDraft, say: { readonly id: number } & QuerySay): void => {
  const open = draft.run.queries.find(({ id }) => id === say.id)
  if (open === undefined) return
  const question = "assessment" in say && askAboutQuery(draft.turn.config, open.id, open.query, say.assessment)
  if (question) return void draft.commands.push(question)
  draft.run.queries = draft.run.queries.filter((other) => other !== open)
  decide(draft, open, "isApproved" in say && say.isApproved)
}

export const declineOpenQueries = (draft: RunDraft): void => {
  for (const { id } of draft.run.queries) settleQuery(draft, { id, isApproved: false })
}

const decide = (draft: RunDraft, { id, response, isSameAsLast }: OpenQuery, isApproved: boolean): void => {
  if (!isApproved) return decline(draft, id, { case: response, value: rejected })
  if (isSameAsLast) countFutileRequest(draft)
  respond(draft, id, { case: response, value: approved })
}

const decline = (draft: RunDraft, id: number, result: Response): void => {
  notify(
    draft,
    "refusal",
    `Declined a query of the service: ${result.case?.replace(/(Request|Interaction)Response$/, "") ?? "unknown kind"}.`,
  )
  countFutileRequest(draft)
  respond(draft, id, result)
}

const respond = (draft: RunDraft, id: number, result: Response): void =>
  answer(draft, { case: "interactionResponse", value: { id, result } })
