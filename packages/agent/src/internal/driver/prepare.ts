/** Everything that an attempt does before it connects: the new remedy, the token, the model and the request. */
import type { AccessToken } from "@caretwire/auth/Credentials"
import * as Effect from "effect/Effect"
import { AgentError } from "../../AgentError.ts"
import type { Remedy } from "../../AgentEvent.ts"
import { fromAuth } from "../classify.ts"
import { digest } from "../digest.ts"
import { amend, describe, invalidInput } from "../errors.ts"
import { startOfLastTurn } from "../history.ts"
import type { Turn } from "../machine/types.ts"
import type { RequestFacts } from "../request/facts.ts"
import { describeChoice } from "../models/choice.ts"
import { isThirdParty } from "../models/families.ts"
import { resolveModel } from "../models/resolve.ts"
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

  const { system } = plan.options
  const model = yield* resolveModel(models, token.account, plan.options, {
    refreshes: remedy === "refresh-models",
    mayDerive: !turn.remedies.includes("listed-model-id"),
  })
  const id = model.listedId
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
