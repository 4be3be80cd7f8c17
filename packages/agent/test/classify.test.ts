import * as Code from "@caretwire/protocol/Code"
import { TransportError } from "@caretwire/transport/TransportError"
import { describe, expect, it } from "@effect/vitest"
import { fromTransport } from "../src/internal/errors/classify.ts"
import { facts, serviceError } from "./support/machine.ts"

const exhausted = (more) => ({ code: "resource_exhausted", ...more })
const httpError = (status, body) =>
  fromTransport(
    new TransportError({
      reason: { _tag: "Status", status, body },
      message: "failed",
      code: Code.fromHttpStatus(status),
      isRetryable: status > 500,
    }),
    { clientVersion: "cli-old" },
  )

describe("a service error", () => {
  it.each([
    ["Unauthenticated", false, exhausted({ kind: "NOT_LOGGED_IN" })],
    ["QuotaExceeded", false, exhausted({ kind: "FREE_USER_USAGE_LIMIT" })],
    ["QuotaExceeded", false, exhausted({ kind: "RATE_LIMITED", detail: "You have hit your usage limit" })],
    ["QuotaExceeded", false, exhausted({ message: "Monthly quota exceeded. Please update your payment method." })],
    ["RateLimited", true, exhausted({ kind: "PRO_USER_RATE_LIMIT_EXCEEDED" })],
    ["RateLimited", false, exhausted({ kind: "RATE_LIMITED", isRetryable: false })],
    ["PlanRestricted", false, exhausted({ kind: "RATE_LIMITED_CHANGEABLE", detail: "Free plans can only use Auto" })],
    ["OutdatedClient", false, exhausted({ kind: "OUTDATED_CLIENT" })],
    ["OutdatedClient", false, exhausted({ kind: "RATE_LIMITED", title: "Update Required" })],
    ["VendorFailure", false, exhausted({ kind: "PROVIDER_ERROR", additionalInfo: { providerStatusCode: "400" } })],
    ["VendorFailure", true, exhausted({ kind: "PROVIDER_ERROR", additionalInfo: { providerStatusCode: "529" } })],
    ["ContextOverflow", false, exhausted({ kind: "CONVERSATION_TOO_LONG" })],
    ["AmbiguousExhaustion", false, exhausted()],
    ["AmbiguousExhaustion", true, exhausted({ retryAfterMs: 1000 })],
    [
      "RateLimited",
      true,
      exhausted({ kind: "FREE_USER_RATE_LIMIT_EXCEEDED", title: "Too many requests on the free plan" }),
    ],
    ["RateLimited", true, exhausted({ title: "The model is unavailable due to high demand" })],
    ["QuotaExceeded", false, exhausted({ title: "You've hit your usage limit", detail: "Your free plan resets soon" })],
    ["QuotaExceeded", false, exhausted({ title: "Usage limit reached", detail: "Please update billing settings" })],
    ["ContextOverflow", false, exhausted({ kind: "PROVIDER_ERROR", detail: "prompt is too long" })],
    ["ServiceFailure", false, exhausted({ kind: "CUSTOM_MESSAGE", title: "You have an unpaid invoice" })],
    ["UnknownModel", false, { code: "not_found" }],
    ["ContentBlocked", false, { code: "invalid_argument", title: "Request blocked by policy" }],
    ["PermissionDenied", false, { code: "permission_denied", message: "Accept the terms" }],
    ["MissingBlob", false, { code: "internal", message: "Blob not found" }],
    ["ServiceFailure", true, { code: "internal" }],
    ["ServiceFailure", false, { code: "internal", message: "parse binary: illegal tag" }],
    ["ServiceFailure", true, { code: "aborted" }],
  ])("is %s, retryable: %s, for %j", (reason, isRetryable, status) => {
    expect(serviceError(status)).toMatchObject({ reason: { _tag: reason }, isRetryable, code: status.code })
  })

  const UNREACHABLE = "Unable to reach the model provider"
  const invalid = (more) => ({ code: "invalid_argument", ...more })
  const terms = { _tag: "PermissionDenied", mustAcceptTerms: true }
  const unreachable = { _tag: "VendorFailure", isUnreachable: true }
  const blocked = { _tag: "ContentBlocked" }

  it.each([
    [
      invalid({ kind: "MODEL_NO_LONGER_SUPPORTED", suggestedModel: "next-3" }),
      { _tag: "UnknownModel", isRetired: true, successor: "next-3" },
      /retired.*suggests next-3/,
    ],
    [
      invalid({ kind: "MODEL_NO_LONGER_SUPPORTED" }),
      { _tag: "UnknownModel", isRetired: true },
      /retired.*models --refresh/,
    ],
    [invalid({ kind: "MAX_MODE_REQUIRED" }), { _tag: "UnknownModel" }, /--max-mode/],
    [exhausted({ kind: "MODEL_BLOCKED" }), terms, /Accept them/],
    [invalid({ title: "Review Data Policy" }), terms, /Accept them/],
    [{ code: "permission_denied", message: "You must accept the new terms" }, terms, /Accept them/],
    [
      invalid({ kind: "OPENAI", detail: "Blocked under our terms and acceptable use policy" }),
      blocked,
      /Change the prompt/,
    ],
    [invalid({ kind: "OPENAI", title: UNREACHABLE, detail: "It breaks the usage policies" }), blocked, /blocked/],
    [exhausted({ kind: "RESOURCE_EXHAUSTED", title: UNREACHABLE, detail: "Against policy" }), blocked, /blocked/],
    [exhausted({ kind: "RESOURCE_EXHAUSTED", title: UNREACHABLE }), unreachable, /could not reach.*Try again/],
    [invalid({ kind: "OPENAI", title: UNREACHABLE, isRetryable: false }), unreachable, /could not reach/],
  ])("%j is told apart, with what to do next", (status, reason, message) => {
    const error = serviceError(status, { request: facts })
    expect(error.reason).toEqual({ ...reason, ...(reason._tag === "UnknownModel" && { model: facts.model }) })
    expect(error).toMatchObject({ message: expect.stringMatching(message), isRetryable: reason === unreachable })
  })

  it("is an overflow with its figures when the context was nearly full", () => {
    const error = serviceError(exhausted(), { request: facts, contextTokens: 199_000, contextLimit: 200_000 })
    expect(error.reason).toMatchObject({ _tag: "ContextOverflow", contextTokens: 199_000, contextLimit: 200_000 })
    expect(error.message).toMatch(/199000 of 200000 tokens/)
  })

  it("is no unknown model once the model has spoken", () => {
    expect(serviceError({ code: "not_found" }, { request: facts, hasOutput: true }).reason._tag).toBe("ServiceFailure")
  })

  it("is a missing blob when a bare internal error follows a miss", () => {
    expect(serviceError({ code: "internal" }, { hasMissedBlob: true }).reason._tag).toBe("MissingBlob")
  })

  it("names what was sent, and the tools that may be at fault", () => {
    const request = {
      ...facts,
      modelAsSent: "x-high (as x reasoning=high)",
      toolSuspicions: ["The request offers 333 tools."],
    }
    expect(serviceError({ code: "not_found" }, { request }).message).toContain("x-high (as x reasoning=high)")
    expect(serviceError(exhausted(), { request }).message).toContain("333 tools")
  })

  it.each([
    [429, "slow down", "RateLimited", /slow down/],
    [429, "Update required", "OutdatedClient", /cli-old.*CURSOR_CLIENT_VERSION/],
    [426, "", "OutdatedClient", /cli-old.*CURSOR_CLIENT_VERSION/],
    [403, "", "PermissionDenied", /cli-old.*CURSOR_CLIENT_VERSION/],
    [401, "", "Unauthenticated", /log in/i],
  ])("with HTTP %i and the body %j is %s", (status, body, reason, message) => {
    expect(httpError(status, body)).toMatchObject({ reason: { _tag: reason }, message: expect.stringMatching(message) })
  })
})
