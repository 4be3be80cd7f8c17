/** Everything that an attempt does before it connects: the new remedy, the token, the model and the request. */
import type { AccessToken } from "@caretwire/auth/Credentials"
import * as Effect from "effect/Effect"
import { AgentError } from "../../AgentError.ts"
import type { Remedy } from "../../AgentEvent.ts"
import * as Catalog from "../../Catalog.ts"
import { fromAuth } from "../classify.ts"
import { digest } from "../digest.ts"
import { amend, describe, invalidInput } from "../errors.ts"
import { startOfLastTurn } from "../history.ts"
import type { Turn } from "../machine/types.ts"
import type { RequestFacts } from "../request/facts.ts"
import { chooseModel, describeChoice, isThirdParty } from "../request/model.ts"
import { buildRunRequest } from "../request/runRequest.ts"
import type { Journal } from "./Journal.ts"
import type { Plan, Services } from "./plan.ts"

/** What an attempt needs from its turn. */
export interface Setting {
  readonly services: Services
  readonly plan: Plan
  readonly journal: Journal
}

export interface Prepared {
  readonly token: AccessToken
  readonly opening: Uint8Array
  readonly blobs: ReadonlyMap<string, Uint8Array>
  readonly facts: RequestFacts
}

const DISCOVERY_WAIT = "2 seconds"
const discovered = new WeakSet<Services["models"]>()

/** Only the account's own list has a model's max-mode flag, so a client that has none asks for it, briefly and once. */
const discoverOnce = (models: Services["models"]): Effect.Effect<Catalog.Catalog> =>
  discovered.has(models)
    ? Effect.succeed(Catalog.bundled)
    : Effect.timeout(models.list(), DISCOVERY_WAIT).pipe(
        Effect.orElseSucceed(() => Catalog.bundled),
        Effect.tap(() => Effect.sync(() => discovered.add(models))),
      )

/** `lastToken` is the one that the attempt before this one sent. */
export const prepare = Effect.fnUntraced(function* (
  setting: Setting,
  turn: Turn,
  remedy: Remedy | undefined,
  lastToken: AccessToken | undefined,
): Effect.fn.Return<Prepared, AgentError> {
  const { services, plan, journal } = setting
  const { credentials, models } = services
  if (remedy === "drop-checkpoint") journal.dropCheckpoint()
  if (remedy === "new-conversation-id") journal.unbind()
  if (remedy === "compact" && turn.lastError !== undefined) yield* compact(setting, turn.lastError)
  const token = yield* Effect.mapError(
    remedy === "refresh-token" && lastToken !== undefined ? credentials.renew(lastToken) : credentials.token,
    (error) => fromAuth(error, services.transport.endpoint),
  )

  const { effort, modelParameters, system } = plan.options
  let catalog = yield* models.known(token.account)
  const lacksEffort = effort !== undefined && Catalog.withEffort(catalog, plan.model, effort) === undefined
  if (remedy === "refresh-models" || lacksEffort) catalog = yield* models.list({ refresh: !lacksEffort })
  else if (catalog.source === "bundled" && isThirdParty(plan.model)) catalog = yield* discoverOnce(models)
  const id = effort === undefined ? plan.model : Catalog.withEffort(catalog, plan.model, effort)?.id
  if (id === undefined) {
    const efforts = Catalog.efforts(catalog, plan.model).join(", ")
    return yield* invalidInput(
      `The model ${plan.model} has no effort ${effort}. ${efforts ? `Choose from ${efforts}.` : "Leave the effort out."}`,
    )
  }

  const model = chooseModel(id, catalog, modelParameters, !turn.remedies.includes("listed-model-id"))
  const { conversationId, hasWorked } = journal.bind(token.account, digest(JSON.stringify([system ?? "", id])))
  const { transcript, checkpoint } = journal
  const { offer, maxValueDepth, historyCeiling } = plan
  const { opening, blobs, ...shape } = yield* Effect.try({
    try: () =>
      buildRunRequest({
        transcript,
        system,
        offer,
        model,
        conversationId,
        checkpoint,
        remedies: turn.remedies,
        maxValueDepth,
      }),
    catch: (cause) => invalidInput(`The history cannot be sent. ${describe(cause)}`, cause),
  })
  const facts: RequestFacts = {
    isResume: shape.isResume,
    hasRichSteps: shape.hasRichSteps,
    entries: shape.entries,
    bytes: shape.bytes,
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
  // A turn that is under way has nothing to lose by trying.
  if (facts.isPastCeiling && !turn.hasOutput) return yield* pastCeiling(facts, plan)
  return { token, opening, blobs, facts }
})

const pastCeiling = ({ entries, bytes, model }: RequestFacts, { historyCeiling }: Plan): AgentError =>
  new AgentError({
    reason: { _tag: "ContextOverflow", entries, bytes },
    message: `The history is too large for ${model}: it has ${entries} entries and ${bytes} bytes, and the limit is ${historyCeiling.entries} entries and ${historyCeiling.bytes} bytes. Compact it, start a new conversation, or raise historyCeiling.`,
    code: "resource_exhausted",
    isRetryable: false,
  })

const compact = ({ plan, journal }: Setting, overflow: AgentError): Effect.Effect<void, AgentError> => {
  const { transcript } = journal
  const split = startOfLastTurn(transcript)
  const failed = (cause: unknown): Effect.Effect<never, AgentError> =>
    Effect.fail(amend(overflow, { message: `${overflow.message} Compacting it failed: ${describe(cause)}`, cause }))
  return Effect.suspend(
    () => plan.options.compact?.(transcript.slice(0, split), overflow) ?? Effect.fail(overflow),
  ).pipe(
    Effect.catch(failed),
    Effect.catchDefect(failed),
    Effect.map((earlier) => journal.replaceTranscript([...earlier, ...transcript.slice(split)])),
  )
}
