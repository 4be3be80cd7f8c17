/** What the simulator does, as plain data that survives JSON. */
import { Code } from "@caretwire/protocol/Code"
import * as Schema from "effect/Schema"

const Count = Schema.Int.check(Schema.isGreaterThanOrEqualTo(0))
const Positive = Schema.Int.check(Schema.isGreaterThanOrEqualTo(1))
const FieldNumber = Schema.Int.check(Schema.isBetween({ minimum: 2, maximum: 2 ** 29 - 1 }))
const Texts = Schema.Record(Schema.String, Schema.String)
const maybe = Schema.optionalKey

const step = <const Type extends string, const Fields extends Schema.Struct.Fields>(type: Type, fields: Fields) =>
  Schema.Struct({ type: Schema.Literal(type), ...fields })

/**
 * One thing that the service does. Like a model, it waits for every open answer before it says anything or ends its turn,
 * so calls in a row are parallel.
 */
export const Step = Schema.Union([
  /** `{{id}}` stands for the result of the call with that id. */
  step("text", { text: Schema.String }),
  step("thinking", { text: Schema.String }),
  step("notice", { text: Schema.String }),
  step("call", { id: Schema.String, name: Schema.String, args: maybe(Schema.JsonObject) }),
  /** Takes back a call that is still open. */
  step("withdraw", { id: Schema.String }),
  /** An exec or a query of the kind with this field number, known or not. */
  step("exec", { field: FieldNumber }),
  step("query", { field: FieldNumber }),
  /** Stores a blob and fetches it again. Later checkpoints refer to it. */
  step("blob", { bytes: Count }),
  step("checkpoint", { usedTokens: maybe(Count), maxTokens: maybe(Count) }),
  step("tokens", { count: Count }),
  step("heartbeat", {}),
  /** A message of a kind that no schema knows. */
  step("unknown", { field: maybe(FieldNumber) }),
  /** One framed payload. If it is a request, `expects` names it for later steps to wait on, as in `exec 3`. */
  step("frame", { base64: Schema.String, flags: maybe(Count), expects: maybe(Schema.String) }),
  /** Bytes without a frame. */
  step("bytes", { base64: Schema.String }),
  step("delay", { ms: Count }),
  /** Waits for every open answer. */
  step("await", {}),
  /** From now on the token of this Run is refused. */
  step("expire-token", {}),
  /** Code 0 lets the stream run on; any other closes the connection. */
  step("goaway", { code: maybe(Count) }),
  /** An impatient one does not wait for open answers. */
  step("end-turn", {
    isImpatient: maybe(Schema.Boolean),
    inputTokens: maybe(Count),
    outputTokens: maybe(Count),
    cacheReadTokens: maybe(Count),
  }),

  // Each step below ends the Run. Without one, the turn and then the stream end properly.
  /** A clean end-stream frame, whether or not the turn has ended. */
  step("close", {}),
  /** An error in the end-stream frame. `kind` is the detail's enum name, such as `RATE_LIMITED`. */
  step("error", {
    code: Code,
    message: maybe(Schema.String),
    kind: maybe(Schema.String),
    title: maybe(Schema.String),
    detail: maybe(Schema.String),
    isRetryable: maybe(Schema.Boolean),
    additionalInfo: maybe(Texts),
  }),
  /** The body ends cleanly, without an end-stream frame. */
  step("truncate", {}),
  /** RST_STREAM. Over HTTP/1.1 the connection is dropped. */
  step("reset", { code: maybe(Count) }),
  step("drop", {}),
  /** Nothing but heartbeats from here on. */
  step("stall", {}),
])
export type Step = typeof Step.Type

/** How the service answers a Run. A Run that resumes after tool results skips the steps up to the last of those calls. */
export const Reply = Schema.Struct({
  /** Only for a turn whose prompt holds this text. Default: any. */
  when: maybe(Schema.String),
  /** How many Runs it serves. Default: 1. */
  times: maybe(Schema.Union([Positive, Schema.Literal("always")])),
  /** Answers with this HTTP status instead of a stream. A resume, whose stream has begun, gets the status's code. */
  http: maybe(
    Schema.Struct({
      status: Schema.Int.check(Schema.isBetween({ minimum: 200, maximum: 599 })),
      body: maybe(Schema.String),
      headers: maybe(Texts),
    }),
  ),
  steps: Schema.Array(Step),
  /** Whether a resumed Run asks again for the calls that already have results. */
  repeatsCalls: maybe(Schema.Boolean),
  /** Leaves out the opening requests for the history and the context, and the checks on them. */
  isBare: maybe(Schema.Boolean),
  /** Writes the reply in pieces of these sizes, over and over. */
  chunks: maybe(Schema.Array(Positive)),
  /** Ends the Run in this way after so many bytes of the reply. */
  cut: maybe(Schema.Struct({ afterBytes: Count, how: Schema.Literals(["truncate", "reset", "drop", "silence"]) })),
})
export type Reply = typeof Reply.Type

/** A whole simulation. `{}` is a service that accepts any token and improvises every answer. */
export const Scenario = Schema.Struct({
  /** Each Run takes the first that fits and is not used up. With none, the simulator improvises. */
  replies: maybe(Schema.Array(Reply)),
  /** The account's model ids; any other is refused. Default: a short list, and any id of a known vendor is accepted. */
  models: maybe(Schema.Array(Schema.String)),
  /** With this, only these credentials and the tokens that the simulator has issued are accepted. */
  auth: maybe(
    Schema.Struct({
      accessTokens: maybe(Schema.Array(Schema.String)),
      apiKeys: maybe(Schema.Array(Schema.String)),
      /** Each works once. */
      refreshTokens: maybe(Schema.Array(Schema.String)),
      /** The life of an issued token. Default: an hour. */
      tokenLifeMs: maybe(Schema.Int),
      /** How often a login is "not yet" complete. Default: 0. */
      pendingPolls: maybe(Count),
    }),
  ),
})
export type Scenario = typeof Scenario.Type
