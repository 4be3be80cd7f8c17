import { create, toBinary } from "@bufbuild/protobuf"
import { expect, it } from "vitest"
import { ErrorDetailsSchema, ErrorSchema } from "../src/shared/AiServerV1.ts"
import { Code, ServiceStatus } from "../src/index.ts"
import * as Secrets from "../src/shared/Secrets.ts"

const ending = (json) => ServiceStatus.fromEndStream(Buffer.from(JSON.stringify(json)))
const binary = (init) => Buffer.from(toBinary(ErrorDetailsSchema, create(ErrorDetailsSchema, init))).toString("base64")
const withDetail = (detail) => ending({ error: { code: "resource_exhausted", message: "Error", details: [detail] } })
const type = "aiserver.v1.ErrorDetails"

it.each([{}, { error: null }, { metadata: {} }])("takes %j for a clean end", (json) => {
  expect(ending(json)).toBeUndefined()
})

it.each(["", "[]", "null", '{"error":"no"}', "{"])("refuses the end-stream frame %j", (text) => {
  expect(() => ServiceStatus.fromEndStream(Buffer.from(text))).toThrow(/end-stream frame/)
})

it("keeps a code that Connect does not define", () => {
  expect(ending({ error: { code: "teapot" } })).toEqual({ code: "unknown", unknownCode: "teapot", message: "" })
})

it("trusts a detail's binary value, and fills its gaps from the debug form", () => {
  const error = ErrorSchema.values.find(({ name }) => name === "ERROR_RATE_LIMITED").number
  const value = binary({ error, details: { title: "Slow down" } }).replace(/=+$/, "")
  const status = withDetail({ type, value, debug: { error: "ERROR_OTHER", details: { title: "No", detail: "Wait" } } })
  expect([status.kind, ServiceStatus.describe(status)]).toEqual(["RATE_LIMITED", "Slow down: Wait"])
})

it("takes the name of a newer error from the debug form", () => {
  expect(withDetail({ type, value: binary({ error: 9999 }), debug: { error: "ERROR_NEW" } }).kind).toBe("NEW")
  expect(withDetail({ type, value: binary({ error: 9999 }) }).kind).toBe("9999")
})

it("loses only the detail that is broken", () => {
  expect(withDetail({ type, value: "/////w" })).toEqual({ code: "resource_exhausted", message: "Error" })
})

it("maps HTTP statuses as Connect specifies", () => {
  expect([400, 401, 403, 404, 429, 500, 503].map(Code.fromHttpStatus).join()).toBe(
    "internal,unauthenticated,permission_denied,unimplemented,unavailable,unknown,unavailable",
  )
})

it("scrubs a secret whole, URL-encoded and in parts", () => {
  const secret = "header+header/header.payload-payload-payload.sig"
  const scrub = Secrets.scrubber([secret])
  expect(scrub(`${secret} ${encodeURIComponent(secret)} payload-payload-payload sig`)).toBe(
    "<redacted> <redacted> <redacted> sig",
  )
})

it("leaves another JWT alone, though it has the same header", () => {
  const [ours, other] = ["ours", "other"].map((name) => `eyJhbGciOiJIUzI1NiJ9.${name.repeat(5)}.${name.repeat(6)}`)
  expect(Secrets.scrubber([ours])(`${ours} ${other}`)).toBe(`<redacted> ${other}`)
})

it("reads the delay that the service asks for, in either form", () => {
  const retry = { type: "google.rpc.RetryInfo" }
  expect(withDetail({ ...retry, value: Buffer.of(0x0a, 2, 0x08, 7).toString("base64") }).retryAfterMs).toBe(7000)
  expect(withDetail({ ...retry, debug: { retryDelay: "1.5s" } }).retryAfterMs).toBe(1500)
})
