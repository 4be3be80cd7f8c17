/**
 * What the simulator does, as plain data that survives JSON: its replies, its models and its account. A scenario holds no
 * code and no model. It can insert a result into a text or stop on a wrong result, but it cannot loop or compute.
 */
import { Code } from "@caretwire/protocol/Code"
import * as Schema from "effect/Schema"
import { execs, queries, toolCalls } from "./shared/NamedRequests.ts"

const Count = Schema.Int.check(Schema.isGreaterThanOrEqualTo(0))
const Positive = Schema.Int.check(Schema.isGreaterThanOrEqualTo(1))
const FieldNumber = Schema.Int.check(Schema.isBetween({ minimum: 2, maximum: 2 ** 29 - 1 }))
const Texts = Schema.Record(Schema.String, Schema.String)
const maybe = Schema.optionalKey

const step = <const Type extends string, const Fields extends Schema.Struct.Fields>(type: Type, fields: Fields) =>
  Schema.Struct({ type: Schema.Literal(type), ...fields })

/** How a call is known on the wire. */
const identity = {
  /** Sends the call under this id, which other steps may share, or with `""` under none. `id` then only names the step. */
  wireId: maybe(Schema.String),
  /** Sends the request alone, with no announcement, as for a call that the model did not make again. */
  isResent: maybe(Schema.Boolean),
}

const builtin = <const Type extends string, const Fields extends Schema.Struct.Fields>(type: Type, fields: Fields) =>
  step(type, {
    /** The call's id, for `{{id}}`, `expect` and `withdraw`. Default: a long one, as the service makes them. */
    id: maybe(Schema.String),
    /** Sends the call even if the client's headers hide the tool, as the service has been seen to do. */
    isForced: maybe(Schema.Boolean),
    ...identity,
    ...fields,
  })

const Int32 = Schema.Int.check(Schema.isBetween({ minimum: -(2 ** 31), maximum: 2 ** 31 - 1 }))
const Size = Schema.Int.check(Schema.isBetween({ minimum: 0, maximum: 2 ** 31 - 1 }))
const HttpStatus = Schema.Int.check(Schema.isBetween({ minimum: 200, maximum: 599 }))
const Strings = Schema.Array(Schema.String)
/** `"pi"` sends the tool's `pi_*` exec, which carries no call id. */
const PiForm = maybe(Schema.Literal("pi"))
/** `"queued"` leaves a message without a final state. */
const SteeringOutcome = Schema.Literals(["delivered", "queued_for_next_turn", "rejected", "cancelled", "queued"])

const Todos = Schema.Array(
  Schema.Struct({
    id: Schema.String,
    content: maybe(Schema.String),
    status: maybe(Schema.Literals(["pending", "in-progress", "completed", "cancelled"])),
  }),
)

/** How a reply looks on the wire. A reply's own setting wins over the scenario's. */
const style = {
  /**
   * Sends only what the steps say: no token deltas, timestamps, partial announcements, call count, gaps, tool lookup or
   * blob writes. Default: false, but true for a reply that has `cut` or `isBare`.
   */
  isPlain: maybe(Schema.Boolean),
  /** When the number of parallel calls is sent. Default: `"late"`, after the last of them. */
  callCount: maybe(Schema.Literals(["early", "late", "absent"])),
  /** The time between calls in a row. Default: 60 ms for a Run's first four gaps on the real clock, and none on any other. */
  callGapMs: maybe(Count),
  /** Sends every call under a long id with a newline. The steps' own ids then only name the calls within the scenario. */
  hasLongIds: maybe(Schema.Boolean),
}

/**
 * One thing that the service does. Like a model, it waits for every open answer before it says anything or ends its turn,
 * so calls in a row are parallel.
 */
export const Step = Schema.Union([
  /** `{{id}}` stands for the result of the call with that id. */
  step("text", { text: Schema.String }),
  step("thinking", { text: Schema.String }),
  step("notice", { text: Schema.String }),
  step("call", {
    id: Schema.String,
    name: Schema.String,
    args: maybe(Schema.JsonObject),
    /** Sends the call even if the client does not offer the tool, as a model may. */
    isForced: maybe(Schema.Boolean),
    ...identity,
  }),

  // The service's own file and shell tools. Like `call`, those in a row are parallel.
  builtin("read", { path: Schema.String, offset: maybe(Int32), limit: maybe(Size), form: PiForm }),
  builtin("ls", { path: Schema.String, form: PiForm }),
  builtin("grep", {
    pattern: Schema.String,
    path: maybe(Schema.String),
    glob: maybe(Schema.String),
    /** Default: `"content"`. */
    mode: maybe(Schema.Literals(["content", "files_with_matches", "count"])),
    ignoreCase: maybe(Schema.Boolean),
    context: maybe(Size),
    limit: maybe(Size),
    offset: maybe(Size),
    form: PiForm,
  }),
  builtin("glob", { pattern: Schema.String, path: maybe(Schema.String), form: PiForm }),
  /** Reads the whole file, replaces `oldText` in what the client returned, and writes the whole file. */
  builtin("edit", { path: Schema.String, oldText: Schema.String, newText: Schema.String, form: PiForm }),
  /** Reads the file first, as the service does, unless the form is `"direct"` or `"pi"`. */
  builtin("write", { path: Schema.String, text: Schema.String, form: maybe(Schema.Literals(["direct", "pi"])) }),
  builtin("delete", { path: Schema.String }),
  builtin("shell", {
    command: Schema.String,
    cwd: maybe(Schema.String),
    /** Default: 30 seconds. */
    timeoutMs: maybe(Size),
    /** Default: `"stream"`. */
    form: maybe(Schema.Literals(["stream", "plain", "background", "pi"])),
    /** Lets it move to the background after this time. `timeoutMs` is then the hard timeout, by default a day. */
    backgroundAfterMs: maybe(Size),
    /** For the form `"background"`: keeps its input open for `input` steps. */
    acceptsInput: maybe(Schema.Boolean),
  }),
  // These three wait for every open answer. `shell` is the id of a `shell` step, of this turn or an earlier one.
  /** Reads a background command's file until it has ended or its output holds `until`. Default: for 30 seconds. */
  builtin("wait", { shell: Schema.String, until: maybe(Schema.String), timeoutMs: maybe(Size) }),
  builtin("input", { shell: Schema.String, text: Schema.String }),
  /** Runs `kill` with the pid that the client reported. */
  builtin("kill", { shell: Schema.String }),
  /** Has the client run a subagent, whose own Run takes the reply that fits `prompt`. `{{id}}` stands for its answer. */
  builtin("task", {
    prompt: Schema.String,
    /** Default: `"generalPurpose"`. */
    kind: maybe(Schema.String),
    model: maybe(Schema.String),
    readonly: maybe(Schema.Boolean),
    /** The `id` of an earlier `task` step of this Run, or else an agent id. */
    resume: maybe(Schema.String),
  }),
  /** Lists the resources of one MCP server, or of all. Its result has a line for each. */
  builtin("list-resources", { server: maybe(Schema.String) }),
  /** Reads an MCP resource, or has the client save it to the file `saveTo`. */
  builtin("read-resource", { server: Schema.String, uri: Schema.String, saveTo: maybe(Schema.String) }),
  /** Any other tool: `tool` is its name in the allow list, and `args` is the message of its `exec` in protobuf JSON. */
  builtin("builtin", {
    tool: Schema.Literals(toolCalls.names),
    exec: Schema.Literals(execs.names),
    args: maybe(Schema.JsonObject),
  }).check(Schema.makeFilter(({ exec, args }) => execs.faultIn(exec, args))),
  /** Asks the user. With `isAsync` the model talks on, and waits for the answer at `await`, `expect` or the turn's end. */
  builtin("question", {
    title: maybe(Schema.String),
    questions: Schema.Array(
      Schema.Struct({
        id: Schema.String,
        prompt: Schema.String,
        options: maybe(Schema.Array(Schema.Struct({ id: Schema.String, label: Schema.String }))),
        allowMultiple: maybe(Schema.Boolean),
      }),
    ),
    isAsync: maybe(Schema.Boolean),
  }),
  /** Proposes a plan in Markdown. Its result is an error unless the client approves. */
  builtin("plan", {
    plan: Schema.String,
    name: maybe(Schema.String),
    overview: maybe(Schema.String),
    todos: maybe(Todos),
  }),
  /** Asks for another mode by the service's name for it, such as `agent`, `plan` or `ask`. */
  builtin("switch-mode", { mode: Schema.String, explanation: maybe(Schema.String) }),
  /** Replaces the todo list, merges changes into it, or without `todos` reads it. `{{id}}` stands for the list. */
  step("todos", {
    id: maybe(Schema.String),
    todos: maybe(Todos),
    merge: maybe(Schema.Boolean),
    /** Whether the update carries the whole list as its result. Default: true. */
    hasResult: maybe(Schema.Boolean),
    isForced: maybe(Schema.Boolean),
  }),

  /** Waits for a steering message and gives it this outcome, by default `"delivered"`. `{{id}}` stands for its text. */
  step("steer", {
    id: maybe(Schema.String),
    outcome: maybe(SteeringOutcome),
    /** Whether a checkpoint follows a delivery, which makes it safe. Default: true. */
    hasCheckpoint: maybe(Schema.Boolean),
  }),
  /** Waits for every open answer and tests one result. If it fails, the model says `otherwise`, or the Run is refused. */
  step("expect", {
    id: Schema.String,
    contains: maybe(Schema.String),
    lacks: maybe(Schema.String),
    isError: maybe(Schema.Boolean),
    otherwise: maybe(Schema.String),
  }),
  /** Asks for the client's tools by the MCP state exec, and waits for the answer. */
  step("lookup", {}),
  /** Takes back a call that is still open. */
  step("withdraw", { id: Schema.String }),
  /** An exec or a query of the kind with this field number, known or not. */
  step("exec", { field: FieldNumber }),
  step("query", { field: FieldNumber }),
  /** An exec or a query by name, such as `fetch` or `web_search`. `args` is its message in protobuf JSON. */
  step("exec", { name: Schema.Literals(execs.names), args: maybe(Schema.JsonObject) }).check(
    Schema.makeFilter(({ name, args }) => execs.faultIn(name, args)),
  ),
  step("query", { name: Schema.Literals(queries.names), args: maybe(Schema.JsonObject) }).check(
    Schema.makeFilter(({ name, args }) => queries.faultIn(name, args)),
  ),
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
    /** Adds a button that names this model as the successor. */
    suggestedModel: maybe(Schema.String),
  }),
  /** The body ends cleanly, without an end-stream frame. */
  step("truncate", {}),
  /** RST_STREAM. Over HTTP/1.1 the connection is dropped. */
  step("reset", { code: maybe(Count) }),
  step("drop", {}),
  /** Nothing but heartbeats from here on. Default: one a second. */
  step("stall", { heartbeatMs: maybe(Positive) }),
])
export type Step = typeof Step.Type

/** How the service answers a Run. A Run that resumes after tool results skips the steps up to the last of those calls. */
export const Reply = Schema.Struct({
  /** Only for a turn whose prompt holds this text. Default: any. */
  when: maybe(Schema.String),
  /** Only for a Run that meets all of these. */
  match: maybe(
    Schema.Struct({
      /** The client offers each of these tools. */
      tools: maybe(Strings),
      /** Each of these texts is in a message, an argument or a result of the history. */
      history: maybe(Strings),
      /** The model's listed id, or the name of the family as which it was sent. */
      model: maybe(Schema.String),
      isResume: maybe(Schema.Boolean),
    }),
  ),
  /** How many Runs it serves. Default: 1. */
  times: maybe(Schema.Union([Positive, Schema.Literal("always")])),
  /** Answers with this HTTP status instead of a stream. A resume, whose stream has begun, gets the status's code. */
  http: maybe(
    Schema.Struct({
      status: HttpStatus,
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
  /** What becomes of a steering message that no `steer` step takes. Default: it is delivered before the next output. */
  steering: maybe(SteeringOutcome),
  ...style,
})
export type Reply = typeof Reply.Type

/** One row of `AvailableModels`. */
export const Family = Schema.Struct({
  name: Schema.String,
  contextTokens: maybe(Size),
  maxModeContextTokens: maybe(Size),
  supportsImages: maybe(Schema.Boolean),
  /** `id` is the variant's id in the model list. The first variant of each mode is that mode's default. */
  variants: Schema.Array(Schema.Struct({ id: Schema.String, parameters: Texts, isMaxMode: maybe(Schema.Boolean) })),
})
export type Family = typeof Family.Type

/**
 * A whole simulation. `{}` is a service that accepts any token and improvises every answer.
 *
 * ```ts
 * import type { Scenario } from "caretwire/simulator"
 *
 * const scenario: Scenario.Scenario = {
 *   isStrict: true,
 *   replies: [
 *     {
 *       when: "weather",
 *       match: { tools: ["forecast"] },
 *       steps: [
 *         { type: "call", id: "oslo", name: "forecast", args: { city: "Oslo" } },
 *         { type: "text", text: "The forecast is {{oslo}}." },
 *       ],
 *     },
 *   ],
 * }
 * ```
 */
export const Scenario = Schema.Struct({
  /** Each Run takes the first that fits and is not used up. With none, the simulator improvises. */
  replies: maybe(Schema.Array(Reply)),
  /**
   * Refuses a Run that no reply fits, instead of improvising. It also refuses one at a call to a tool that the client does
   * not offer, unless the step has `isForced`, and at a `{{name}}` that stands for no result.
   */
  isStrict: maybe(Schema.Boolean),
  ...style,
  /** Ends every resumed Run with no output. The next user message in that conversation then continues the turn. */
  emptyResumes: maybe(Schema.Boolean),
  /** Asks only for the blobs that it has not fetched before in the same conversation, for the latest 1,000. */
  remembersBlobs: maybe(Schema.Boolean),
  /** The account's model ids; any other is refused. Default: a short list, and any id of a known vendor is accepted. */
  models: maybe(Schema.Array(Schema.String)),
  /** The rows of `AvailableModels`. Default: a few examples, or none if `models` is given. Without `models`, their ids are the list. */
  families: maybe(Schema.Array(Family)),
  /** Models that are refused as retired, each with the successor that the error suggests. */
  retiredModels: maybe(Texts),
  /** The name that Auto reports as its choice. Default: `"Composer 2.5"`. */
  routedModel: maybe(Schema.String),
  /** The JSON of `GetCurrentPeriodUsage`. Default: a plan of which a quarter is used. */
  planUsage: maybe(Schema.JsonObject),
  /** Routes that answer with an HTTP status, by the last part of their path, as in `{ "AvailableModels": 503 }`. */
  failingRoutes: maybe(Schema.Record(Schema.String, HttpStatus)),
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
