/** Everything that an attempt does before it connects: the remedy's changes, the token, the model and the request. */
import type { AccessToken } from "@caretwire/auth/Credentials"
import * as Effect from "effect/Effect"
import type { AgentError } from "../../AgentError.ts"
import { fromAuth } from "../errors/classify.ts"
import { digest } from "../text/digest.ts"
import { describe, invalidInput, ownError } from "../errors/own.ts"
import type { TurnState } from "../machine/types.ts"
import { describeChoice } from "../models/choice.ts"
import { isThirdParty } from "../models/families.ts"
import { resolveModel } from "../models/resolve.ts"
import type { Plan } from "./plan.ts"
import { currentExchanges, type TurnContext } from "./TurnContext.ts"
import type { RequestChanges, RequestFacts } from "../errors/facts.ts"
import { buildRunRequest, type RunRequest } from "../request/runRequest.ts"

export interface Prepared extends Pick<RunRequest, "opening" | "findBlob"> {
  readonly token: AccessToken
  readonly facts: RequestFacts
}

/** `lastToken` is the one that the attempt before this one sent. */
export const prepare = Effect.fnUntraced(function* (
  context: TurnContext,
  turn: TurnState,
  changes: RequestChanges,
  lastToken: AccessToken | undefined,
): Effect.fn.Return<Prepared, AgentError> {
  const { services, plan, journal } = context
  const { credentials, models } = services
  if (changes.dropsCheckpoint) journal.dropCheckpoint()
  if (changes.takesNewConversationId) journal.unbind()
  const token = yield* Effect.mapError(
    changes.renewsToken && lastToken !== undefined ? credentials.renew(lastToken) : credentials.token,
    (error) => fromAuth(error, services.transport.endpoint),
  )

  const { options, offer, ownSelection, replayedBytes } = plan
  const { system, maxValueDepth, historyCeiling } = options
  const lessons = { refreshes: changes.refreshesModels ?? false, mayDerive: !changes.usesListedModelId }
  const model = yield* Effect.catch(
    resolveModel(models, token.account, changes.model ? { ...options, model: changes.model } : options, lessons),
    (error) => (ownSelection ? resolveModel(models, token.account, ownSelection, lessons) : Effect.fail(error)),
  )
  const id = model.listedId
  const { conversationId, hasWorked } = journal.bind(token.account, digest(JSON.stringify([system ?? "", id])))
  const exchanges = currentExchanges(context)
  const project = context.briefing && (yield* context.briefing.entriesFor(journal, exchanges))
  const { opening, findBlob, shape } = yield* Effect.try({
    try: () =>
      buildRunRequest({
        exchanges,
        project,
        system,
        offer,
        model,
        conversationId,
        mode: turn.mode,
        runId: (options.steering ?? project) && turn.config.runId,
        checkpoint: journal.checkpoint,
        changes,
        maxValueDepth,
        replayedBytes,
      }),
    catch: (cause) => invalidInput(`The history cannot be sent. ${describe(cause)}`, cause),
  })
  const facts: RequestFacts = {
    ...shape,
    model: id,
    modelAsSent: describeChoice(model),
    hasDerivedParameters: model.isDerived,
    isMaxMode: model.isMaxMode,
    isThirdParty: isThirdParty(id),
    isPastCeiling: isThirdParty(id) && (shape.entries > historyCeiling.entries || shape.bytes > historyCeiling.bytes),
    toolSuspicions: [offer.sizeWarning, offer.schemaWarning].filter((warning) => warning !== undefined),
    hasWorked,
    canRenewToken: token.source !== "token",
  }
  // A turn that is under way, and cannot be compacted, has nothing to lose by trying.
  const canCompact = turn.config.compacts !== "never" && !turn.remedies.includes("compact")
  if (facts.isPastCeiling && (canCompact || !turn.hasOutput)) return yield* pastCeiling(facts, plan)
  return { token, opening, findBlob, facts }
})

const pastCeiling = ({ entries, bytes, model }: RequestFacts, { options: { historyCeiling } }: Plan): AgentError =>
  ownError(
    { _tag: "ContextOverflow", entries, bytes },
    `The history is too large for ${model}: it has ${entries} entries and ${bytes} bytes, and the limit is ${historyCeiling.entries} entries and ${historyCeiling.bytes} bytes. Switch compaction on, start a new conversation, or raise historyCeiling.`,
  )
