/** Each remedy: the failure that calls for it, and its change to the next request. */
import * as Struct from "effect/Struct"
import type { AgentError } from "../../AgentError.ts"
import type { Remedy } from "../../AgentEvent.ts"
import { mayRefuseResume } from "../models/families.ts"
import type { RequestChanges, RequestFacts } from "../errors/facts.ts"
import type { OpenRun, TurnState } from "./types.ts"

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
export const firstUntried = (turn: TurnState, fits: (rule: Rule) => boolean | undefined): Remedy | undefined =>
  Struct.keys(remedies).find((name) => !turn.remedies.includes(name) && fits(remedies[name]))
