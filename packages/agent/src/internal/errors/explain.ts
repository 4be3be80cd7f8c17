/** Puts a verdict on a service error into words: what happened, what the server said, and what to do next. */
import * as ServiceStatus from "@caretwire/protocol/ServiceStatus"
import type { Reason } from "../../AgentError.ts"
import type { RequestFacts } from "./facts.ts"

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
export type Verdict = keyof typeof wording

export const explain = (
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
