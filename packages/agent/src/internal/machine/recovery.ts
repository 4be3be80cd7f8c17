/** Whether a failed attempt is followed by another, after how long, and with which remedy's change to the request. */
import * as Struct from "effect/Struct"
import type { AgentError } from "../../AgentError.ts"
import type { Remedy } from "../../AgentEvent.ts"
import type { RequestChanges, RequestFacts } from "../errors/facts.ts"
import { emptyResume } from "../errors/own.ts"
import { mayRefuseResume } from "../models/families.ts"
import type { OpenRun, RetryPlan, TurnState } from "./types.ts"

const FIRST_BACKOFF_MS = 400
const MAX_BACKOFF_MS = 30_000
/** A caller would rather hear of a longer `Retry-After` than wait it out. */
const MAX_RETRY_AFTER_MS = 60_000

/** The plan for another attempt, or undefined if the failure is final. */
export const planRetry = (
  turn: TurnState,
  error: AgentError,
  request: RequestFacts | undefined,
  now: number,
): RetryPlan | undefined => {
  const { deadlineAt } = turn
  const { retries, seed } = turn.config
  const asked = error.retryAfterMs ?? 0
  if (turn.isMidText || asked > MAX_RETRY_AFTER_MS || (asked > 0 && now + asked >= deadlineAt)) return undefined
  const hasBudget = turn.retries < retries
  // A temporary error needs time, and no remedy would mend it.
  if (error.isRetryable) {
    const backoff = Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** turn.retries) * (0.5 + seed / 2)
    const delayMs = Math.ceil(Math.max(asked, backoff))
    return hasBudget ? { error, remedy: undefined, delayMs, isFree: false } : undefined
  }
  const remedy = firstUntried(turn, ({ applies, isFree }) => (hasBudget || isFree) && applies(error, request, turn))
  return remedy && { error, remedy, delayMs: asked, isFree: remedies[remedy].isFree ?? false }
}

/** The plan for another attempt after a Run that ended well, or undefined if the turn is finished. */
export const planAfterEnd = (turn: TurnState, run: OpenRun, now: number): RetryPlan | undefined => {
  if (now >= turn.deadlineAt) return undefined
  const remedy = firstUntried(turn, ({ appliesAfterEnd }) => appliesAfterEnd?.(run))
  return remedy && { error: emptyResume(), remedy, delayMs: 0, isFree: true }
}

interface Rule {
  /** `request` is undefined if the attempt failed before it was sent. */
  readonly applies: (error: AgentError, request: RequestFacts | undefined, turn: TurnState) => boolean | undefined
  /** For a Run that ended well and yet did not do its job. */
  readonly appliesAfterEnd?: (run: OpenRun) => boolean
  readonly change: (error: AgentError) => RequestChanges
  /** If true, the change holds for the rest of the turn, and not only for the next attempt. */
  readonly lasts?: true
  /** If true, the attempt does not count against the retry budget, since nothing went wrong by chance. */
  readonly isFree?: true
}

const is = (error: AgentError, tag: AgentError["reason"]["_tag"]): boolean => error.reason._tag === tag
const isBadRequest = (error: AgentError): boolean => is(error, "ServiceFailure") && error.code === "invalid_argument"
const isRetired = ({ reason }: AgentError): boolean => reason._tag === "UnknownModel" && reason.isRetired === true

export const successorIn = ({ reason }: AgentError): string | undefined =>
  reason._tag === "UnknownModel" ? reason.successor : undefined

/** In the order in which they are tried. */
export const remedies: Readonly<Record<Remedy, Rule>> = {
  "refresh-token": {
    applies: (error, request) => is(error, "Unauthenticated") && request?.canRenewToken,
    change: () => ({ renewsToken: true }),
  },
  "drop-checkpoint": {
    applies: (error) => is(error, "MissingBlob"),
    change: () => ({ dropsCheckpoint: true }),
  },
  "refresh-models": {
    applies: (error, request) => error.service?.kind === "MAX_MODE_REQUIRED" && request?.isMaxMode === false,
    change: () => ({ refreshesModels: true }),
  },
  "successor-model": {
    applies: (error, _, { config }) => config.isDefaultModel && successorIn(error) !== undefined,
    change: (error) => ({ model: successorIn(error) }),
    lasts: true,
    isFree: true,
  },
  "listed-model-id": {
    applies: (error, request, turn) =>
      ((is(error, "UnknownModel") && !isRetired(error)) || is(error, "AmbiguousExhaustion") || isBadRequest(error)) &&
      request?.hasDerivedParameters &&
      !turn.hasOutput,
    change: () => ({ usesListedModelId: true }),
    lasts: true,
  },
  compact: {
    applies: (error, _, { config }) => is(error, "ContextOverflow") && config.compacts !== "never",
    change: (error) => ({ compactsFor: error }),
    isFree: true,
  },
  "text-only-steps": {
    applies: (error, request) => isBadRequest(error) && request?.isThirdParty && request.hasRichSteps,
    change: () => ({ isTextOnly: true }),
    lasts: true,
  },
  "continue-message": {
    applies: (error, request) => isBadRequest(error) && request?.isResume && mayRefuseResume(request.model),
    appliesAfterEnd: ({ isEmpty, request }) => isEmpty && request.isResume,
    change: () => ({ asksToContinue: true }),
    lasts: true,
  },
  "new-conversation-id": {
    applies: (error, request, turn) => is(error, "AmbiguousExhaustion") && request?.hasWorked && !turn.hasOutput,
    change: () => ({ takesNewConversationId: true }),
  },
}

/** The first remedy that `fits`, among those that the turn has not used. */
const firstUntried = (turn: TurnState, fits: (rule: Rule) => boolean | undefined): Remedy | undefined =>
  Struct.keys(remedies).find((name) => !turn.remedies.includes(name) && fits(remedies[name]))
