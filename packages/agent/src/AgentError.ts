/**
 * The one error of this package, with a reason to match on and a message that says what to do next. A tool that fails is
 * not an error of the turn: the model is told instead. `docs/errors.md` says what each reason means for a retry.
 */
import { Code } from "@caretwire/protocol/Code"
import { ServiceStatus } from "@caretwire/protocol/ServiceStatus"
import * as Schema from "effect/Schema"
import { Usage } from "./AgentEvent.ts"
import { Message } from "./Message.ts"
import { Call } from "./Policy.ts"
import { ChangedFile } from "./Workspace.ts"

const Count = Schema.optional(Schema.Number)
const Flag = Schema.optional(Schema.Boolean)

/** Why a turn, a listing or a store operation failed. This union may grow. */
export const Reason = Schema.TaggedUnion({
  /** The caller's options, history or file cannot be used. Nothing was sent. */
  InvalidInput: {},
  /** There are no credentials, or they were refused. */
  Unauthenticated: {},
  /** The account's allowance is used up. */
  QuotaExceeded: {},
  /** The service asks for fewer requests. */
  RateLimited: {},
  /** The account's plan does not include the model or feature. */
  PlanRestricted: {},
  /** The account may not do this, for example in this region, or until the user accepts some terms on Cursor's site. */
  PermissionDenied: { mustAcceptTerms: Flag },
  /** The model is unknown to this account, retired, or not usable as asked. `successor` is the one that the service suggests. */
  UnknownModel: {
    model: Schema.String,
    isRetired: Flag,
    successor: Schema.optional(Schema.String),
  },
  /** The history does not fit. The figures are those that are known. */
  ContextOverflow: { contextTokens: Count, contextLimit: Count, entries: Count, bytes: Count },
  /** The service wants a newer `x-cursor-client-version`. */
  OutdatedClient: { version: Schema.String },
  /** The model's vendor failed, with this HTTP status, or the service could not reach it. */
  VendorFailure: { status: Count, isUnreachable: Flag },
  /** The vendor's content policy blocked the request. */
  ContentBlocked: {},
  /** A bare `resource_exhausted`. It has many causes, and it does not prove that a quota is used up. */
  AmbiguousExhaustion: {},
  /** The service asked for a blob that we do not hold. */
  MissingBlob: {},
  /** The service answered with any other error. */
  ServiceFailure: {},
  /** The service could not be reached, or the connection was lost. The cause is a `TransportError`. */
  Network: {},
  /** A deadline passed. */
  Timeout: { deadline: Schema.Literals(["connect", "write", "idle", "turn"]) },
  /** The reply stopped before the model had ended its turn. */
  Incomplete: {},
  /** The reply broke the protocol or a size limit. */
  Protocol: {},
  /** The model asked for more tool calls than the turn's limit. */
  CallLimit: { limit: Schema.Number },
  /** The turn spent more than `limits.tokens`, or than was left of its parent's. */
  TokenLimit: { limit: Schema.Number },
  /** The model kept asking for built-in tools that are switched off. */
  BuiltinRefused: { refusals: Schema.Number },
  /** A command was allowed, but no sandbox works here, and it was not given the permission `unconfined`. */
  NoSandbox: {},
  /** The model's answer, `text`, does not fit the schema that was asked for. */
  InvalidOutput: { text: Schema.String },
  /** These calls of the turn with the id `turn` wait for `decisions`. The conversation takes no new prompt meanwhile. */
  Suspended: { turn: Schema.String, calls: Schema.Array(Call) },
  /** The turn was cancelled by its id. */
  Cancelled: {},
  /** The turn cannot be resumed, because its conversation has gone on without it. */
  Superseded: {},
  /** Another turn holds the conversation. */
  ConversationBusy: {},
  /** A stored conversation or login cannot be understood. It is left as it is. */
  StoreDamaged: {},
  /** A store could not be read, written or locked. */
  StoreUnavailable: {},
})
export type Reason = typeof Reason.Type

/** What a turn had produced when it failed. */
export const Progress = Schema.Struct({
  text: Schema.String,
  /** Append these to the history before you continue, so that the model knows what already ran. */
  messages: Schema.Array(Message),
  usage: Usage,
  /** The files that the turn's edits and commands changed, sorted by path. It is absent without a workspace. */
  changedFiles: Schema.optionalKey(Schema.Array(ChangedFile)),
})
export type Progress = typeof Progress.Type

/**
 * A failed turn, listing or store operation.
 *
 * ```ts
 * import { Agent } from "caretwire"
 * import { Effect } from "effect"
 *
 * const ask = (model: string) => Agent.run({ prompt: "Hello", model })
 * const askOrFollow = Effect.catchReason(ask("some-model"), "AgentError", "UnknownModel", ({ successor }) =>
 *   ask(successor ?? "auto"),
 * )
 * ```
 */
export class AgentError extends Schema.TaggedError<AgentError>()("AgentError", {
  reason: Reason,
  /** What happened, in the server's words where it gave any, and what to do next. */
  message: Schema.String,
  code: Code,
  /** Whether the error is temporary, so that a retry may succeed. If `partial` holds output, continue from it instead of replaying the prompt. */
  isRetryable: Schema.Boolean,
  /** How long the service asked us to wait. */
  retryAfterMs: Count,
  /** The `x-request-id` of the last attempt. */
  requestId: Schema.optional(Schema.String),
  /** The service's own error. */
  service: Schema.optional(ServiceStatus),
  partial: Schema.optional(Progress),
  cause: Schema.optional(Schema.Defect()),
}) {}
