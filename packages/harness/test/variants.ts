/** Clients that are broken on purpose, each in a way that a real client was. They wrap the product and never alter it. */
import * as Agent from "@caretwire/agent/Agent"
import { AgentError } from "@caretwire/agent/AgentError"
import { ConversationStore } from "@caretwire/agent/ConversationStore"
import * as Steps from "@caretwire/agent/Steps"
import * as TurnMachine from "@caretwire/agent/shared/TurnMachine"
import { Transport } from "@caretwire/transport/Transport"
import { Effect, HashMap, Layer, Redacted, Scope, Stream } from "effect"
import { Target } from "../src/index.ts"

const { transition } = TurnMachine

const withTransition = (broken) => Layer.merge(Target.caretwire, Layer.succeed(TurnMachine.Transition, broken))
const over = (service, change) => Layer.provide(Target.caretwire, Layer.effect(service, service.useSync(change)))
const around = (service, change) => Layer.provideMerge(Layer.effect(service, service.useSync(change)), Target.caretwire)

const withCommands = (change) =>
  withTransition((state, input, now) => {
    const step = transition(state, input, now)
    return { ...step, commands: step.commands.flatMap(change) }
  })

const withFrames = (keep) =>
  withTransition((state, input, now) =>
    transition(state, input._tag === "Received" ? { ...input, frames: input.frames.filter(keep) } : input, now),
  )

const withTurn = (change) =>
  withTransition((state, input, now) => transition({ ...state, turn: { ...state.turn, ...change(input) } }, input, now))

const withDuplex = (change) =>
  over(Transport, (transport) => ({ ...transport, duplex: (call) => change(transport.duplex(call), call) }))

const withMessages = (change) =>
  withDuplex((open, call) => Effect.map(open, (duplex) => ({ ...duplex, messages: change(duplex.messages, call) })))

const withStream = (change) =>
  around(Agent.Agent, (agent) => ({ ...agent, stream: (options) => change(agent, options) }))

const kindOf = (frame) => frame.message?.message.case
const isCall = (frame) => frame.message?.message.value?.message?.case === "mcpArgs"

/** Each entry: what it does wrong, the property that must catch it, and the client. */
export const variants = [
  ["never answers a query", "answered-once", withFrames((frame) => kindOf(frame) !== "interactionQuery")],
  [
    "ignores an exec of an unknown kind",
    "unknown-input",
    withFrames((frame) => kindOf(frame) !== "execServerMessage" || frame.message.message.value.message.case),
  ],
  [
    "refuses an unfamiliar exec twice",
    "answered-once",
    withCommands((command) => (command.message?.value?.message?.case === "throw" ? [command, command] : [command])),
  ],
  [
    "keeps only the first of parallel calls",
    "answered-once",
    withTransition((state, input, now) =>
      input._tag === "Received" && state._tag === "Answering"
        ? transition(state, { ...input, frames: input.frames.filter((frame) => !isCall(frame)) }, now)
        : transition(state, input, now),
    ),
  ],
  [
    "forgets the blobs that the service wrote",
    "answered-once",
    withCommands((command) => (command._tag === "KeepBlob" ? [] : [command])),
  ],
  ["runs a repeated call again", "tool-once", withTurn(() => ({ results: HashMap.empty() }))],
  [
    "replays a turn after its text was delivered",
    "text-intact",
    withTurn((input) => input._tag === "Broke" && { isMidText: false }),
  ],
  [
    "counts heartbeats as progress",
    "one-ending",
    withTransition((state, input, now) =>
      transition(
        input._tag === "Received" && state.link ? { ...state, link: { ...state.link, progressAt: now } } : state,
        input,
        now,
      ),
    ),
  ],
  [
    "waits for good after turn_ended",
    "one-ending",
    withTransition((state, input, now) =>
      transition(
        state._tag === "Draining" ? { ...state, link: { ...state.link, drainUntil: Infinity } } : state,
        input,
        now,
      ),
    ),
  ],
  [
    "takes a clean end without turn_ended for success",
    "truncation",
    withTransition((state, input, now) =>
      transition(input._tag === "Closed" && state.link ? { ...state, _tag: "Draining" } : state, input, now),
    ),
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
  ],
  ["leaves an abandoned stream open", "no-leak", withDuplex((open) => Scope.provide(open, Scope.makeUnsafe()))],
  ["leaves its tools running", "no-leak", withCommands((command) => (command._tag === "StopTool" ? [] : [command]))],
  [
    "puts the token in its errors",
    "no-secret",
    withMessages((messages, call) =>
      Stream.mapError(messages, (error) =>
        Object.assign(error, { message: `${error.message} (${Redacted.value(call.token)})` }),
      ),
    ),
  ],
  [
    "gives up at the first passing fault",
    "recovery",
    withStream((agent, options) => agent.stream({ ...options, retries: 0 })),
  ],
  [
    "keys conversations so that they collide",
    "apart",
    withStream((agent, options) => agent.stream({ ...options, conversation: "hi" })),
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
  ],
  [
    "forgets the model's earlier answers",
    "history-kept",
    withCommands((command) =>
      command._tag === "Record" && command.message.content[0]?.type === "text" && command.message.role === "assistant"
        ? []
        : [command],
    ),
  ],
  [
    "keeps its history in the process alone",
    "warm-cold",
    over(ConversationStore, (store) => {
      const client = Math.random()
      return { ...store, lease: (name, whenBusy) => store.lease(`${client}${name}`, whenBusy) }
    }),
  ],
  [
    "answers a call with another call's result",
    "right-result",
    withTransition((state, input, now) =>
      transition(
        state,
        input._tag === "ToolSettled" ? { ...input, id: [...HashMap.keys(state.turn.running)].sort()[0] } : input,
        now,
      ),
    ),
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
  ],
  [
    "sends no history at all",
    "history-kept",
    withStream((agent, options) => agent.stream({ ...options, conversation: undefined })),
  ],
  ["drops the model's reasoning", "events-intact", withFrames((frame) => frame.type !== "thinking")],
]
