/**
 * Clients that are broken on purpose, each in a way that a real client was. They wrap the product's public services, so
 * they do not depend on how its machine is built.
 */
import { create, fromBinary, toBinary } from "@bufbuild/protobuf"
import * as Agent from "@caretwire/agent/Agent"
import { AgentError } from "@caretwire/agent/AgentError"
import { ConversationStore } from "@caretwire/agent/ConversationStore"
import * as Policy from "@caretwire/agent/Policy"
import * as Steps from "@caretwire/agent/Steps"
import * as Tool from "@caretwire/agent/Tool"
import { AgentClientMessageSchema, AgentServerMessageSchema } from "@caretwire/protocol/AgentV1"
import * as Value from "@caretwire/protocol/Value"
import { Transport } from "@caretwire/transport/Transport"
import { Effect, Fiber, Layer, Redacted, Scope, Stream, Struct } from "effect"
import { Target } from "../src/index.ts"

const over = (service, change) => Layer.provide(Target.caretwire, Layer.effect(service, service.useSync(change)))
const around = (service, change) => Layer.provideMerge(Layer.effect(service, service.useSync(change)), Target.caretwire)

const withDuplex = (change) =>
  over(Transport, (transport) => ({ ...transport, duplex: (call) => change(transport.duplex(call), call) }))

const withMessages = (change) =>
  withDuplex((open, call) => Effect.map(open, (duplex) => ({ ...duplex, messages: change(duplex.messages, call) })))

const withFrames = (keep) => withMessages(Stream.filter(keep))

const kindOf = (frame) => frame.message?.message.case
/** The member of the oneof inside a server's or a client's message. */
const inner = (message) => message?.message.value?.message ?? {}

/** `make` is called for each Run, and gives a function that changes the messages of one kind in place. */
const withEach = (kind, make) =>
  withMessages((messages) => {
    const change = make()
    return Stream.map(messages, (frame) => {
      if (inner(frame.message).case === kind) change(inner(frame.message).value)
      return frame
    })
  })

/** `change` gives the messages to send in place of one. */
const withSent = (change) =>
  withDuplex((open) =>
    Effect.map(open, (duplex) => ({
      ...duplex,
      send: (payloads) =>
        duplex.send(
          payloads
            .flatMap((payload) => change(fromBinary(AgentClientMessageSchema, payload)))
            .map((message) => toBinary(AgentClientMessageSchema, message)),
        ),
    })),
  )

const withStream = (change) =>
  around(Agent.Agent, (agent) => ({ ...agent, stream: (options) => change(agent, options) }))

const withOptions = (change) => withStream((agent, options) => agent.stream({ ...options, ...change(options) }))

/** `wrap` is called for each turn, with the tool's function. */
const withTool = (wrap) => withOptions(({ tools: [tool] }) => ({ tools: [{ ...tool, run: wrap(tool.run) }] }))

const withWrite = (wrap) => withWorkspace(({ write }) => ({ write: wrap(write) }))

/** Changes what a later process finds of each message and each of its parts. */
const withMemos = (change) =>
  over(ConversationStore, (store) => {
    const changed = (item) => (item.memo ? { ...item, memo: change(item.memo) } : item)
    return {
      ...store,
      lease: (name, whenBusy) =>
        Effect.map(store.lease(name, whenBusy), (lease) => {
          const messages = lease.conversation.messages.map((message) =>
            changed({ ...message, content: message.content.map(changed) }),
          )
          return { ...lease, conversation: { ...lease.conversation, messages } }
        }),
    }
  })

const withWorkspace = (change) =>
  withOptions(({ workspace }) => ({ workspace: workspace && { ...workspace, ...change(workspace) } }))

/** Remembers each result for good. */
const rememberingBy = (keyOf) =>
  withTool((run) => {
    const results = new Map()
    return (args) =>
      results.get(keyOf(args)) ??
      Effect.tap(run(args), (result) => Effect.sync(() => results.set(keyOf(args), Effect.succeed(result))))
  })

const remembering = rememberingBy(JSON.stringify)

/** `change` gives the parts of a tool's result to send. */
const withResults = (change) =>
  withSent((message) => {
    const { case: kind, value } = inner(message)
    if (kind === "mcpResult" && value.result.case === "success")
      value.result.value.content = change(value.result.value.content)
    return [message]
  })

const withStored = (keep) =>
  over(ConversationStore, (store) => ({
    ...store,
    lease: (name, whenBusy) =>
      Effect.map(store.lease(name, whenBusy), ({ conversation, ...lease }) => ({
        ...lease,
        conversation: { ...conversation, messages: conversation.messages.filter(keep) },
      })),
  }))

/** Changes each entry on its way to the store. */
const withEntries = (change) =>
  over(ConversationStore, (store) => ({
    ...store,
    lease: (name, whenBusy) =>
      Effect.map(store.lease(name, whenBusy), (lease) => ({
        ...lease,
        append: (entry) => lease.append(change(entry)),
      })),
  }))

let clients = 0

const turnEnded = {
  type: "message",
  message: create(AgentServerMessageSchema, {
    message: { case: "interactionUpdate", value: { message: { case: "turnEnded", value: {} } } },
  }),
}

const text = { type: "text", size: "short" }
const thinking = { type: "thinking" }
const next = { type: "turn", conversation: "a" }
const unknownExec = { type: "exec", field: 99 }
const builtin = (tool) => ({ type: "builtin", tool, ms: 1 })
const edit = builtin("edit")
const wait = { type: "await" }
const again = { type: "again", back: 0 }
const ids = (kind) => ({ type: "ids", kind })
const save = (after) => ({ type: "save", after, count: 1 })
const handover = (how) => ({ type: "handover", how })
const kill = (save, when) => ({ type: "kill", save, when })
const suspend = { type: "suspend", calls: "all", oneByOne: false, resends: false }
const cancel = { type: "cancel", after: "ms", count: 10 }
const steer = { type: "steer", after: "ms", count: 10, outcome: "delivered" }
const call = (more) => ({ type: "call", id: "safe", ms: 0, fails: false, ...more })
const fault = (kind) => ({ type: "fault", kind })
const guard = (policy) => ({ type: "guard", policy, ms: 0, needsApproval: true })
const server = (ms) => ({ type: "background", ms, next: "nothing" })
const task = (by, more) => ({ type: "task", by, does: "shell", readonly: false, ms: 0, ...more })
const planning = { type: "mode", mode: "plan" }

/** Only a child has no conversation. */
const unbound = withOptions(({ conversation }) => ({ independent: conversation === undefined }))

/** Each entry: what it does wrong, the property that must catch it, the client, and moves that show it. */
export const variants = [
  [
    "never answers a query",
    "answered-once",
    withFrames((frame) => kindOf(frame) !== "interactionQuery"),
    [{ type: "query", field: 9 }],
  ],
  [
    "ignores an exec of an unknown kind",
    "unknown-input",
    withFrames((frame) => kindOf(frame) !== "execServerMessage" || inner(frame.message).case),
    [unknownExec],
  ],
  [
    "refuses an unfamiliar exec twice",
    "answered-once",
    withSent((message) => (inner(message).case === "throw" ? [message, message] : [message])),
    [unknownExec],
  ],
  [
    "keeps only the first of parallel calls",
    "answered-once",
    withMessages((messages) => {
      let calls = 0
      return Stream.filter(messages, (frame) => {
        if (frame.type === "text") calls = 0
        return inner(frame.message).case !== "mcpArgs" || calls++ === 0
      })
    }),
    [call(), call()],
  ],
  [
    "forgets the blobs that the service wrote",
    "answered-once",
    withEach("setBlobArgs", () => (args) => (args.blobId = new Uint8Array(32))),
    [{ type: "blob", bytes: 1 }],
  ],
  [
    "runs a repeated call again",
    "tool-once",
    withEach("mcpArgs", () => {
      let serial = 0
      return (call) => (call.toolCallId += serial++ === 0 ? "" : `-${serial}`)
    }),
    [call(), call({ id: "repeated" })],
  ],
  [
    "takes a call with fewer arguments for a repeat",
    "reused-id",
    rememberingBy(({ tag }) => tag),
    [{ type: "reuse", how: "fewer-arguments" }],
  ],
  [
    "takes an equal call for a repeat, whatever came in between",
    "reused-id",
    remembering,
    [{ type: "reuse", how: "after-another" }],
  ],
  ["takes a call that the model makes again for a repeat", "reused-id", remembering, [call(), again]],
  ["takes an equal call with no id for a repeat", "missing-id", remembering, [ids("missing"), call(), again]],
  [
    "runs a call with no id again after a resume",
    "tool-once",
    withEach(
      "mcpArgs",
      () => (call) => ((call.toolCallId ||= `made-up-${++clients}`), (call.args.serial = Value.encode(clients))),
    ),
    [ids("missing"), call(), wait, fault("reset")],
  ],
  [
    "forgets in a new process which id the service gave a call",
    "tool-once",
    withMemos(({ wireId, ...memo }) => (wireId === undefined ? memo : { ...memo, wireId: "another" })),
    [handover("failed"), ids("shared"), call(), call({ ms: 1 }), wait, fault("reset")],
  ],
  [
    "forgets in a new process what an edit was made from",
    "warm-cold",
    withMemos((memo) => Struct.omit(memo, ["basis", "exact"])),
    [handover("killed"), edit, wait, fault("reset")],
  ],
  [
    "does not say that a repeat's result is older than an edit",
    "remembered-result",
    withResults((parts) => parts.slice(0, 1)),
    [call(), wait, { type: "delay", ms: 1 }, edit, wait, fault("reset")],
  ],
  [
    "lets a model loop",
    "loop-ends",
    withTool((run) => {
      let serial = 0
      return (args) => Effect.as(run(args), `Round ${serial++}`)
    }),
    [{ type: "loop", count: 30 }],
  ],
  [
    "counts the wait for a person against the deadline",
    "person-time",
    withStream((agent, options) =>
      Stream.interruptWhen(agent.stream(options), Effect.delay(Effect.fail(new Error("Late")), options.deadlines.turn)),
    ),
    [{ type: "timeout", ms: 100 }, { ...guard("allows"), ms: 1000 }, call()],
  ],
  [
    "takes the idle timeout for the turn's deadline",
    "busy-not-idle",
    withOptions(({ deadlines }) => ({ deadlines: { ...deadlines, turn: deadlines.idle } })),
    [{ type: "thinking", ms: 175_000 }],
  ],
  [
    "gives up when the stream breaks after thinking",
    "thinking-retried",
    withStream((agent, options) =>
      Stream.filterEffect(agent.stream(options), (event) =>
        event.dropsThinking ? Effect.fail(new Error(event.message)) : Effect.succeed(true),
      ),
    ),
    [thinking, fault("reset")],
  ],
  [
    "retries without telling the caller to drop its thinking",
    "thinking-retried",
    withStream((agent, options) => Stream.filter(agent.stream(options), ({ type }) => type !== "retry")),
    [thinking, fault("reset")],
  ],
  [
    "replays a turn after its text was delivered",
    "text-intact",
    withStream((agent, options) => Stream.catch(agent.stream(options), () => agent.stream(options))),
    [text, fault("reset")],
  ],
  [
    "counts heartbeats as progress",
    "one-ending",
    withMessages(
      Stream.map((frame) => (inner(frame.message).case === "heartbeat" ? { type: "tokens", count: 1 } : frame)),
    ),
    [fault("stall")],
  ],
  [
    "has no idle timeout",
    "one-ending",
    withOptions(({ deadlines }) => ({ deadlines: { ...deadlines, idle: Infinity } })),
    [fault("stall")],
  ],
  [
    "takes a clean end without turn_ended for success",
    "truncation",
    withMessages(Stream.concat(Stream.make(turnEnded))),
    [fault("close")],
  ],
  [
    "never reads the end-stream frame's error",
    "end-stream-error",
    withMessages(
      Stream.catchIf(
        (error) => error.reason._tag === "Service",
        () => Stream.empty,
      ),
    ),
    [{ type: "end-turn", isImpatient: false }, fault("quota")],
  ],
  [
    "leaves an abandoned stream open",
    "no-leak",
    withDuplex((open) => Scope.provide(open, Scope.makeUnsafe())),
    [call({ ms: 100 }), cancel],
  ],
  [
    "leaves its tools running",
    "no-leak",
    withTool((run) => (args) => Effect.flatMap(Effect.forkDetach(run(args)), Fiber.join)),
    [call({ ms: 100 }), cancel],
  ],
  [
    "puts the token in its errors",
    "no-secret",
    withMessages((messages, call) =>
      Stream.mapError(messages, (error) =>
        Object.assign(error, { message: `${error.message} (${Redacted.value(call.token)})` }),
      ),
    ),
    [text, fault("reset")],
  ],
  [
    "gives up at the first passing fault",
    "recovery",
    withStream((agent, options) => agent.stream({ ...options, retries: 0 })),
    [fault("reset")],
  ],
  [
    "keys conversations so that they collide",
    "apart",
    withStream((agent, options) => agent.stream({ ...options, conversation: "hi" })),
    [text, { type: "turn", conversation: "b" }],
  ],
  [
    "turns an error into assistant text",
    "text-intact",
    withStream((agent, options) =>
      Stream.catchIf(
        agent.stream(options),
        (error) => error instanceof AgentError,
        ({ message }) => Stream.make({ type: "text", text: message }, { type: "finish" }),
      ),
    ),
    [fault("quota")],
  ],
  [
    "forgets the model's earlier answers",
    "history-kept",
    withStored(({ role, content }) => role !== "assistant" || content.some(({ type }) => type !== "text")),
    [text, next],
  ],
  [
    "keeps its history in the process alone",
    "warm-cold",
    over(ConversationStore, (store) => {
      const client = ++clients
      return { ...store, lease: (name, whenBusy) => store.lease(`${client}${name}`, whenBusy) }
    }),
    [text, next, { type: "restart" }],
  ],
  [
    "answers a call with another call's result",
    "right-result",
    withTool((run) => {
      let first
      return (args) => Effect.map(run(args), (result) => (first ??= result))
    }),
    [call(), call()],
  ],
  [
    "gives a repeated step new call ids",
    "repeated-step",
    around(Steps.Steps, (steps) => {
      let serial = 0
      const strip = (id) => id.replace(/^\d+-/, "")
      const restore = (message) =>
        message.role === "tool"
          ? { ...message, id: strip(message.id) }
          : { ...message, content: message.content.map((part) => (part.id ? { ...part, id: strip(part.id) } : part)) }
      return {
        stream: (request) =>
          Stream.map(steps.stream({ ...request, messages: request.messages.map(restore) }), (event) =>
            event.type === "tool-call" ? { ...event, id: `${serial++}-${event.id}` } : event,
          ),
      }
    }),
    [{ type: "steps", repeats: true }, call()],
  ],
  [
    "loses a frame that spans two reads",
    "chunking",
    over(Transport, (transport) => ({
      ...transport,
      // A payload that begins its buffer was put together from several reads.
      duplex: (call) =>
        transport.duplex({
          ...call,
          decode: (bytes, start, end) => {
            const frame = call.decode(bytes, start, end)
            return start === 0 && frame.type === "text" ? { type: "text", text: "" } : frame
          },
        }),
    })),
    [{ type: "chunks", sizes: [1] }, text],
  ],
  [
    "sends no history at all",
    "history-kept",
    withStream((agent, options) => agent.stream({ ...options, conversation: undefined })),
    [text, next],
  ],
  ["drops the model's reasoning", "events-intact", withFrames((frame) => frame.type !== "thinking"), [thinking]],
  [
    "sends the model the message of a tool's defect",
    "no-secret",
    withTool(
      (run) => (args) => Effect.catchDefect(run(args), ({ message }) => Effect.succeed(Tool.output(message, true))),
    ),
    [{ type: "buggy-tool" }, call({ fails: true })],
  ],
  [
    "sends the system prompt only as a system entry",
    "system-kept",
    withSent((message) => {
      const context = inner(message).value?.result?.value?.requestContext
      if (context) context.rules = []
      return [message]
    }),
    [{ type: "system" }],
  ],
  [
    "ignores a tool's needsApproval",
    "approved-only",
    withOptions(({ tools: [tool] }) => ({ tools: [{ ...tool, needsApproval: false }] })),
    [guard("none"), call()],
  ],
  [
    "allows a call when the policy fails",
    "approved-only",
    withOptions(({ policy }) => ({
      policy: policy && ((call) => Effect.orElseSucceed(policy(call), () => Policy.allow)),
    })),
    [guard("fails"), call()],
  ],
  [
    "writes without permission",
    "approved-only",
    withOptions(({ workspace }) => ({ workspace: workspace && { ...workspace, allow: ["write"] } })),
    [guard("none"), edit],
  ],
  [
    "overwrites what the user saved between an edit's read and its write",
    "save-kept",
    withWrite((write) => (request) => write({ ...request, basis: undefined })),
    [save("read"), edit],
  ],
  [
    "overwrites what the user saved after the model's read",
    "save-kept",
    withWrite((write) => (request) => write({ ...request, seen: undefined })),
    [save("read"), builtin("view"), wait, builtin("rewrite")],
  ],
  [
    "forgets between turns what the model has read",
    "save-kept",
    withMemos((memo) => Struct.omit(memo, ["seen"])),
    [builtin("view"), next, save("start"), builtin("rewrite")],
  ],
  [
    "refuses a rewrite even after a new read",
    "save-kept",
    withWorkspace(({ read }) => ({ read: (request) => read({ ...request, seen: undefined }) })),
    [edit, next, save("start"), builtin("view"), wait, builtin("rewrite")],
  ],
  [
    "starts a command before the deletion ahead of it has ended",
    "batch-order",
    withWorkspace((workspace) => ({
      delete: (request) =>
        Effect.as(Effect.forkDetach(workspace.delete(request)), { diff: "", bytes: 1 }).pipe(
          Effect.tap(Effect.sleep(1)),
        ),
    })),
    [
      { ...builtin("delete"), ms: 20 },
      { ...builtin("shell"), ms: 100 },
    ],
  ],
  [
    "makes each write twice",
    "write-once",
    withWrite((write) => (request) => Effect.andThen(write(request), write(request))),
    [edit],
  ],
  [
    "reports a write that it has not made",
    "write-once",
    withWrite(() => () => Effect.succeed({ diff: "", totalLines: 1, bytes: 1 })),
    [edit],
  ],
  [
    "sends a steering message twice",
    "steering-once",
    withSent((message) => {
      if (message.message.value.action?.case !== "injectContextAction") return [message]
      const again = structuredClone(message)
      again.message.value.action.value.injectionId += "-again"
      return [message, again]
    }),
    [steer, call({ ms: 100 }), text],
  ],
  [
    "leaves a steering message out of the history",
    "steering-once",
    withStored(({ content }) => !content[0]?.text?.startsWith("Steer")),
    [steer, call({ ms: 100 }), text, next],
  ],
  [
    "keeps a background command itself, out of its workspace's reach",
    "no-stray-process",
    withWorkspace(({ shell }) => ({
      shell: ({ backgroundAfterMs, ...request }, onOutput) =>
        backgroundAfterMs === undefined
          ? shell(request, onOutput)
          : Effect.as(Effect.andThen(Effect.forkDetach(shell(request)), Effect.sleep(1)), {
              output: [],
              exit: { _tag: "Backgrounded", id: 1, file: "1.txt" },
              durationMs: 0,
            }),
    })),
    [server(0)],
  ],
  [
    "begins a turn anew after a kill",
    "any-kill",
    withOptions(() => ({ turn: undefined })),
    [kill(3, "before"), call({ ms: 1 }), text],
  ],
  [
    "forgets that a turn has finished",
    "any-kill",
    withEntries((entry) => ({
      ...entry,
      turns: entry.turns?.map((turn) => (turn.status === "finished" ? { ...turn, status: "interrupted" } : turn)),
    })),
    [kill(1, "after"), text],
  ],
  [
    "says that a call which was running at a kill never ran",
    "any-kill",
    withEntries((entry) => ({
      ...entry,
      wire: entry.wire && {
        ...entry.wire,
        waiting: entry.messages.flatMap(({ content }) => content.flatMap(({ id }) => id ?? [])),
      },
    })),
    [kill(3, "before"), call({ ms: 20 }), call({ ms: 20 }), text],
  ],
  [
    "loses the calls that were waiting at a kill",
    "any-kill",
    withEntries((entry) => ({ ...entry, turns: entry.turns?.map((turn) => Struct.omit(turn, ["waiting"])) })),
    [next, kill(3, "after"), { type: "limit", kind: "one-at-a-time" }, ...Array(3).fill(call({ ms: 1 })), text],
  ],
  [
    "leaves a call in doubt that had ended before the kill",
    "any-kill",
    withEntries((entry) => ({
      ...entry,
      messages: entry.messages.map((message) =>
        message.role === "tool" ? { ...message, ...Tool.output("It may or may not have taken effect.") } : message,
      ),
    })),
    [kill(4, "after"), call({ ms: 1 }), wait, { type: "delay", ms: 20 }, call({ ms: 1 }), text],
  ],
  [
    "takes any decision on a suspended call for an approval",
    "approved-only",
    withOptions(({ decisions }) => ({
      decisions: decisions && Object.fromEntries(Object.keys(decisions).map((id) => [id, Policy.allow])),
    })),
    [suspend, guard("declines"), call()],
  ],
  ["lets a tool's turn escape its parent's policy", "child-bounded", unbound, [guard("declines"), task("tool")]],
  ["lets a tool's turn escape its parent's mode", "child-bounded", unbound, [planning, task("tool")]],
  [
    "does not count a child's calls as its parent's",
    "child-bounded",
    unbound,
    [{ type: "limit", kind: "two-calls" }, call(), wait, task("tool")],
  ],
  [
    "lets a read-only subagent make changes",
    "child-bounded",
    withEach("subagentArgs", () => (args) => (args.readonly = false)),
    [task("service", { readonly: true })],
  ],
  ["leaves the mode to the model", "plan-changes-nothing", withOptions(() => ({ mode: "agent" })), [planning, edit]],
  [
    "takes any answer to a plan for an approval",
    "plan-changes-nothing",
    withOptions(({ onProposal }) => ({ onProposal: onProposal && ((plan) => Effect.as(onProposal(plan), true)) })),
    [{ type: "plan", answer: "revises", ms: 0 }],
  ],
]
