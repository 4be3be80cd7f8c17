/**
 * Translates foreign errors into an `AgentError`. The service uses one code for many causes, so a status is judged by
 * its detail enum first, then by its text, and only then by its code.
 */
import type { AuthError } from "@caretwire/auth/AuthError"
import * as ServiceStatus from "@caretwire/protocol/ServiceStatus"
import { TransportError } from "@caretwire/transport/TransportError"
import { AgentError, type Reason } from "../../AgentError.ts"
import type { RequestFacts } from "./facts.ts"
import { amend } from "./own.ts"

const byKind: ReadonlyArray<readonly [RegExp, Verdict]> = [
  [/^(BAD_API_KEY|NOT_LOGGED_IN|INVALID_AUTH_ID|AUTH_TOKEN_\w+|AGENT_REQUIRES_LOGIN|UNAUTHORIZED)$/, "Unauthenticated"],
  [/^OUTDATED_CLIENT$/, "OutdatedClient"],
  [/USAGE_LIMIT$|^USAGE_PRICING_REQUIRED/, "QuotaExceeded"],
  [/RATE_LIMIT|^DEBOUNCED$/, "RateLimited"],
  [/^PRO_USER_ONLY$/, "PlanRestricted"],
  [/^(NOT_HIGH_ENOUGH_PERMISSIONS|SUSPICIOUS_USAGE_BLOCKED|UNSUPPORTED_REGION|ACCOUNT_CLOSED)$/, "PermissionDenied"],
  [/^MODEL_BLOCKED$/, "TermsPending"],
  [/^BAD_MODEL_NAME$/, "UnknownModel"],
  [/^MODEL_NO_LONGER_SUPPORTED$/, "RetiredModel"],
  [/^MAX_MODE_REQUIRED$/, "MaxModeRequired"],
  [/^CONVERSATION_TOO_LONG$/, "ContextOverflow"],
  [/^(PROVIDER_ERROR|OPENAI)$/, "VendorFailure"],
]

/** The causes that the service also reports under a rate limit's name. */
const limitsByText: ReadonlyArray<readonly [RegExp, Verdict]> = [
  [
    /update (is )?required|please (update|upgrade) (cursor|to the latest|(your|the) (client|cli|app))|please update(\W*$| to continue)|outdated (client|version)/i,
    "OutdatedClient",
  ],
  [/quota|usage limit|spend(ing)? limit|monthly limit|out of (usage|credits)/i, "QuotaExceeded"],
]

const THROTTLED = /rate.?limit|too many requests|high demand/i
const OUTSIDE_PLAN =
  /free (plan|tier)|(not available|unavailable) (on|for|in|with) .{0,20}plan|models? (is |are )?(not available|unavailable)/i
const OVERFLOW = /context (length|window)|(conversation|prompt) (is )?too long/i
const TERMS = /review (the )?data policy|accept .{0,60}(terms|data( retention)? policy)|terms .{0,40}accepted/i
const UNREACHABLE = /unable to reach the model provider/i

/** A vendor's failure has one name for several causes, and "unable to reach" is also the title of a policy block. */
const vendorByText: ReadonlyArray<readonly [RegExp, Verdict]> = [
  [OVERFLOW, "ContextOverflow"],
  [TERMS, "TermsPending"],
  [/polic(y|ies)|content (filter|moderation)|safety (system|filter)|flagged/i, "ContentBlocked"],
  [UNREACHABLE, "VendorUnreachable"],
]

const byText: ReadonlyArray<readonly [RegExp, Verdict]> = [
  [/blob not found/i, "MissingBlob"],
  [OVERFLOW, "ContextOverflow"],
  [/region is not (yet )?available/i, "PermissionDenied"],
  [TERMS, "TermsPending"],
  [/(content|usage) polic|policy violation/i, "ContentBlocked"],
]

const NEARLY_FULL = 0.9

const firstMatch = (rules: typeof byKind, text: string): Verdict | undefined =>
  rules.find(([pattern]) => pattern.test(text))?.[1]

const judge = (status: ServiceStatus.ServiceStatus, httpStatus: number | undefined, known: Circumstances): Verdict => {
  const text = ServiceStatus.describe(status)
  const named = firstMatch(byKind, status.kind ?? "")
  if (named === "VendorFailure" || (named === undefined && UNREACHABLE.test(text)))
    return firstMatch(vendorByText, text) ?? "VendorFailure"
  if (named === "PermissionDenied" && TERMS.test(text)) return "TermsPending"
  if (named !== undefined && named !== "RateLimited") return named
  if (status.code === "unauthenticated") return "Unauthenticated"
  if (named !== undefined || status.code === "resource_exhausted" || httpStatus === 429) {
    const limit = firstMatch(limitsByText, text)
    if (limit !== undefined) return limit
    // A throttled request on a free plan names the plan too.
    if (OUTSIDE_PLAN.test(text) && !status.isRetryable && !THROTTLED.test(text)) return "PlanRestricted"
    if (named !== undefined || httpStatus === 429 || THROTTLED.test(text)) return "RateLimited"
  }
  return firstMatch(byText, text) ?? (httpStatus === 426 ? "OutdatedClient" : byCode(status, httpStatus, known))
}

const byCode = (status: ServiceStatus.ServiceStatus, httpStatus: number | undefined, known: Circumstances): Verdict => {
  switch (status.code) {
    case "resource_exhausted":
      if (status.title || status.detail) return "ServiceFailure"
      return (known.contextTokens ?? 0) >= (known.contextLimit ?? Infinity) * NEARLY_FULL
        ? "ContextOverflow"
        : "AmbiguousExhaustion"
    case "not_found":
      return known.request === undefined || known.hasOutput ? "ServiceFailure" : "UnknownModel"
    case "permission_denied":
      return "PermissionDenied"
    case "invalid_argument":
      if (/policy/i.test(status.title ?? "")) return "ContentBlocked"
      return known.request?.isPastCeiling ? "ContextOverflow" : "ServiceFailure"
    case "internal":
      return known.hasMissedBlob && httpStatus === undefined ? "MissingBlob" : "ServiceFailure"
    default:
      return "ServiceFailure"
  }
}

/** An `internal` error that is a parse failure would come again. */
const mayPass = (status: ServiceStatus.ServiceStatus): boolean =>
  status.code === "internal"
    ? !/pars(e|ing)|illegal tag|wire type|unmarshal|deserializ/i.test(ServiceStatus.describe(status))
    : ["unavailable", "deadline_exceeded", "aborted"].includes(status.code)

const isRetryable = (reason: Reason, status: ServiceStatus.ServiceStatus, isPassing: boolean): boolean => {
  switch (reason._tag) {
    case "RateLimited":
      return status.isRetryable ?? true
    case "VendorFailure": {
      const isTemporary = reason.status === undefined || reason.status === 429 || reason.status >= 500
      // An outage is temporary even where the service marks it as final, unless the vendor did answer with a refusal.
      return (reason.isUnreachable && isTemporary) || (status.isRetryable ?? isTemporary)
    }
    case "AmbiguousExhaustion":
      return status.isRetryable ?? status.retryAfterMs !== undefined
    case "ServiceFailure":
      return (
        status.isRetryable ?? (isPassing || (status.code === "resource_exhausted" && status.retryAfterMs !== undefined))
      )
    default:
      return false
  }
}

const fromStatus = (
  status: ServiceStatus.ServiceStatus,
  cause: TransportError,
  known: Circumstances,
  http?: { readonly status: number; readonly retryAfterMs?: number | undefined },
): AgentError => {
  const { reason, message } = explain(judge(status, http?.status, known), status, http?.status, known)
  const retryAfterMs = status.retryAfterMs ?? http?.retryAfterMs
  const isPassing = http === undefined ? mayPass(status) : cause.isRetryable
  return new AgentError({
    reason,
    message,
    code: status.code,
    isRetryable: isRetryable(reason, { ...status, retryAfterMs }, isPassing),
    retryAfterMs,
    service: status,
    cause,
  })
}

const passOn = (reason: Reason, cause: TransportError | AuthError): AgentError =>
  new AgentError({ reason, message: cause.message, code: cause.code, isRetryable: cause.isRetryable, cause })

/** `known` is what a turn knows about its request; it sharpens the verdict and the advice. */
export const fromTransport = (error: TransportError, known: Circumstances = {}): AgentError => {
  const { reason } = error
  switch (reason._tag) {
    case "Service":
      return fromStatus(reason.service, error, known)
    case "Status":
      return fromStatus(reason.service ?? { code: error.code, message: reason.body }, error, known, reason)
    case "Timeout":
      return passOn({ _tag: "Timeout", deadline: reason.deadline === "call" ? "turn" : reason.deadline }, error)
    case "Truncated":
      return amend(passOn({ _tag: "Incomplete" }, error), { isRetryable: true })
    case "Malformed":
      return passOn({ _tag: "Protocol" }, error)
    case "InvalidRequest":
      return passOn({ _tag: "InvalidInput" }, error)
    default:
      return passOn({ _tag: "Network" }, error)
  }
}

export const fromAuth = (error: AuthError, known: Circumstances = {}): AgentError => {
  switch (error.reason._tag) {
    case "RequestFailed": {
      if (!(error.cause instanceof TransportError)) return passOn({ _tag: "Network" }, error)
      const judged = fromTransport(error.cause, known)
      // Where the service named a cause, our advice on it says more than which request failed.
      return amend(judged, { message: judged.service?.kind ? judged.message : error.message, cause: error })
    }
    case "BadReply":
      return passOn({ _tag: "Protocol" }, error)
    case "StoreDamaged":
    case "StoreUnavailable":
      return passOn({ _tag: error.reason._tag }, error)
    default:
      return passOn({ _tag: "Unauthenticated" }, error)
  }
}

/** What a turn knows when it fails. A call outside a turn knows none of it. */
export interface Circumstances {
  readonly request?: RequestFacts | undefined
  readonly clientVersion?: string | undefined
  readonly contextTokens?: number | undefined
  readonly contextLimit?: number | undefined
  readonly hasOutput?: boolean | undefined
  readonly hasMissedBlob?: boolean | undefined
}

const LIST_ADVICE = "Choose a model from `caretwire models --refresh`."

/** What happened, and what to do next. */
const wording = {
  Unauthenticated: [
    "The service refused the credentials",
    "Log in again with `caretwire login`, or set CURSOR_API_KEY.",
  ],
  QuotaExceeded: ["The account's quota is used up", "Wait until it resets; `caretwire status` shows the use."],
  RateLimited: ["The service is limiting requests", "Wait before you try again."],
  PlanRestricted: ["The account's plan does not allow this", "Choose a model that the plan includes."],
  PermissionDenied: [
    "The service denied permission",
    "Check the account's terms and region; some teams need their own Run URL.",
  ],
  UnknownModel: ["The model cannot be used as asked", LIST_ADVICE],
  RetiredModel: ["The model is retired", LIST_ADVICE],
  MaxModeRequired: [
    "The model runs only in max mode",
    "Set maxMode (--max-mode), which costs more, or choose another model.",
  ],
  TermsPending: [
    "The account has yet to accept the terms for this",
    "Accept them in the dashboard on cursor.com, or choose another model.",
  ],
  VendorUnreachable: ["The service could not reach the model's vendor", "Try again shortly, or choose another model."],
  ContextOverflow: ["The history seems too large for the model", "Compact it, or start a new conversation."],
  OutdatedClient: ["The service wants a newer client", ""],
  VendorFailure: ["The model's vendor failed", "Try again later, or choose another model."],
  ContentBlocked: ["The model's vendor blocked the content", "Change the prompt, or choose another model."],
  AmbiguousExhaustion: [
    "The service answered resource_exhausted and named no cause",
    "This may mean a lack of capacity, a model outside the plan, a full context or too many tools. Try again later, or with another model.",
  ],
  MissingBlob: [
    "The service needs a part of the conversation's state that is not stored",
    "Export the conversation and import it again, which keeps the history alone.",
  ],
  ServiceFailure: ["The service answered with an error", "If it keeps happening, report it with the request id."],
} as const satisfies Record<string, readonly [string, string]>

/** What a service error is judged to be: a reason's tag, or a case of one that needs advice of its own. */
type Verdict = keyof typeof wording

/** Puts a verdict on a service error into words: what happened, what the server said, and what to do next. */
const explain = (
  verdict: Verdict,
  status: ServiceStatus.ServiceStatus,
  httpStatus: number | undefined,
  known: Circumstances,
): { readonly reason: Reason; readonly message: string } => {
  const [what, next] = wording[verdict]
  const reason = reasonFor(verdict, status, known)
  const said = ServiceStatus.describe(status).trim()
  const lead = `${what} (${httpStatus === undefined ? status.code : `HTTP ${httpStatus}`})${said === "" ? "" : `: ${said}`}`
  const sentences = [/[.!?]$/.test(lead) ? lead : `${lead}.`, ...particulars(reason, httpStatus, known), next]
  return { reason, message: sentences.filter(Boolean).join(" ") }
}

const reasonFor = (verdict: Verdict, status: ServiceStatus.ServiceStatus, known: Circumstances): Reason => {
  const { request, contextTokens, contextLimit } = known
  switch (verdict) {
    case "UnknownModel":
    case "RetiredModel":
    case "MaxModeRequired":
      return {
        _tag: "UnknownModel",
        model: request?.model ?? "",
        ...(verdict === "RetiredModel" && { isRetired: true }),
        ...(status.suggestedModel !== undefined && { successor: status.suggestedModel }),
      }
    case "TermsPending":
      return { _tag: "PermissionDenied", mustAcceptTerms: true }
    case "ContextOverflow":
      return { _tag: verdict, contextTokens, contextLimit, entries: request?.entries, bytes: request?.bytes }
    case "OutdatedClient":
      return { _tag: verdict, version: known.clientVersion ?? "" }
    case "VendorFailure":
    case "VendorUnreachable":
      return {
        _tag: "VendorFailure",
        status: Number(status.additionalInfo?.["providerStatusCode"]) || undefined,
        ...(verdict === "VendorUnreachable" && { isUnreachable: true }),
      }
    default:
      return { _tag: verdict }
  }
}

const particulars = (
  reason: Reason,
  httpStatus: number | undefined,
  known: Circumstances,
): Array<string | undefined> => {
  const { request, contextTokens, contextLimit, clientVersion } = known
  const version = `${clientVersion ? `The client version sent was ${clientVersion}; set` : "Set"} CURSOR_CLIENT_VERSION to send a newer one.`
  const named = request && `The request named ${request.modelAsSent}.`
  switch (reason._tag) {
    case "OutdatedClient":
      return [version]
    case "PermissionDenied":
      return httpStatus === 403 && !reason.mustAcceptTerms ? [`An old client version can cause this. ${version}`] : []
    case "UnknownModel":
      return [named, reason.successor && `The service suggests ${reason.successor} instead.`]
    case "PlanRestricted":
      return [named]
    case "ContextOverflow":
      return [
        contextTokens && contextLimit ? `The context holds ${contextTokens} of ${contextLimit} tokens.` : undefined,
        request && `The history has ${request.entries} entries and ${request.bytes} bytes.`,
      ]
    case "VendorFailure":
      return reason.status === undefined
        ? []
        : [`Its status was ${reason.status}.`, ...(reason.status === 400 ? (request?.toolSuspicions ?? []) : [])]
    case "AmbiguousExhaustion":
      return [...(request?.toolSuspicions ?? [])]
    default:
      return []
  }
}
