/** Spans and metrics, named by OpenTelemetry's GenAI conventions, version 1.41, where those have a name. No text of a turn goes in. */
import * as Cause from "effect/Cause"
import type * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Metric from "effect/Metric"
import * as Option from "effect/Option"
import * as Tracer from "effect/Tracer"
import type { AgentError } from "../../AgentError.ts"
import type { Usage } from "../../AgentEvent.ts"
import type { Answer } from "../../Policy.ts"

const provider = { "gen_ai.provider.name": "cursor" }

/** Effect's OTLP exporter takes a metric's unit from its `unit` attribute. */
const ofTurn = (unit: string): Record<string, string> => ({
  ...provider,
  "gen_ai.operation.name": "invoke_agent",
  unit,
})
const SECONDS = Metric.exponentialBoundaries({ start: 0.01, factor: 2, count: 15 })

export const firstToken = Metric.histogram("gen_ai.client.operation.time_to_first_chunk", {
  description: "Seconds from the start of a turn to the model's first output",
  attributes: ofTurn("s"),
  boundaries: SECONDS,
})

const duration = (errorType?: string): Metric.Histogram<number> =>
  Metric.histogram("gen_ai.client.operation.duration", {
    description: "Seconds from the start of a turn to its end",
    attributes: { ...ofTurn("s"), ...(errorType && { "error.type": errorType }) },
    boundaries: SECONDS,
  })
const durationOfSuccess = duration()

const TOKENS = Metric.exponentialBoundaries({ start: 1, factor: 4, count: 15 })

const tokens = (type: "input" | "output", model: string): Metric.Histogram<number> =>
  Metric.histogram("gen_ai.client.token.usage", {
    description: "Tokens used by a turn",
    attributes: { ...ofTurn("{token}"), "gen_ai.token.type": type, "gen_ai.request.model": model },
    boundaries: TOKENS,
  })

export const retries = Metric.counter("caretwire.retries", {
  description: "Attempts after a turn's first",
  incremental: true,
})
export const openStreams = Metric.gauge("caretwire.streams.open", { description: "Run streams that are open" })
export const parkedTurns = Metric.gauge("caretwire.turns.parked", {
  description: "Turns that wait for a host's tool results",
})

/** Undefined where no tracer is installed. */
export type Span = Tracer.Span | undefined

/** Nobody can read the spans of Effect's default tracer, so none is made. */
const makeSpan = (name: string, options: Tracer.SpanOptionsNoTrace): Effect.Effect<Span> =>
  Effect.flatMap(Effect.tracer, (tracer) =>
    tracer === Context.get(Context.empty(), Tracer.Tracer) ? Effect.undefined : Effect.makeSpan(name, options),
  )

const ofConversation = (name: string | undefined): Record<string, string> =>
  name === undefined ? {} : { "gen_ai.conversation.id": name }

export const turnSpan = (model: string, conversation: string | undefined): Effect.Effect<Span> =>
  makeSpan("invoke_agent", {
    attributes: {
      ...provider,
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.request.model": model,
      ...ofConversation(conversation),
    },
  })

export const attemptSpan = (
  model: string,
  conversation: string | undefined,
  attempt: number,
  requestId: string,
): Effect.Effect<Span> =>
  makeSpan(`chat ${model}`, {
    kind: "client",
    attributes: {
      ...provider,
      "gen_ai.operation.name": "chat",
      "gen_ai.request.model": model,
      ...ofConversation(conversation),
      "caretwire.attempt": attempt,
      "caretwire.request.id": requestId,
    },
  })

export const toolSpan = (name: string, id: string): Effect.Effect<Span> =>
  makeSpan(`execute_tool ${name}`, {
    attributes: { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, "gen_ai.tool.call.id": id },
  })

/** Covers the wait for a policy's decision on a call, which may be a person's. */
export const whileDeciding = <A extends Answer, E>(
  name: string,
  id: string,
  clock: Clock.Clock,
  deciding: Effect.Effect<A, E>,
): Effect.Effect<A, E> =>
  Effect.flatMap(
    makeSpan(`approve_tool ${name}`, { attributes: { "gen_ai.tool.name": name, "gen_ai.tool.call.id": id } }),
    (span) =>
      Effect.onExit(under(span)(deciding), (exit) =>
        Effect.sync(() => {
          if (Exit.isSuccess(exit)) span?.attribute("caretwire.decision", exit.value?._tag)
          endSpan(
            span,
            clock,
            Exit.isFailure(exit) && !Cause.hasInterruptsOnly(exit.cause) ? "policy_error" : undefined,
          )
        }),
      ),
  )

/** Makes `span` the parent of what an effect starts. A stack trace would only point here, and is costly to take. */
export const under =
  (span: Span) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    span === undefined ? effect : Effect.withParentSpan(effect, span, { captureStackTrace: false })

export const errorTypeOf = (exit: Exit.Exit<unknown, AgentError>): string | undefined => {
  if (Exit.isSuccess(exit)) return undefined
  return Cause.hasDies(exit.cause) ? "Defect" : Option.getOrUndefined(Cause.findErrorOption(exit.cause))?.reason._tag
}

/** A failure is recorded by its type alone, because its message may quote the prompt. */
export const endSpan = (span: Span, clock: Clock.Clock, errorType: string | undefined): void => {
  if (errorType !== undefined) span?.attribute("error.type", errorType)
  span?.end(clock.currentTimeNanosUnsafe(), errorType === undefined ? Exit.void : Exit.fail(errorType))
}

export const recordDuration = (seconds: number, errorType: string | undefined, context: Context.Context<never>): void =>
  (errorType === undefined ? durationOfSuccess : duration(errorType)).updateUnsafe(seconds, context)

export const recordUsage = (
  span: Span,
  usage: Usage,
  model: string,
  context: Context.Context<never> | undefined,
): void => {
  span?.attribute("gen_ai.usage.output_tokens", usage.outputTokens)
  if (context) tokens("output", model).updateUnsafe(usage.outputTokens, context)
  if (usage.inputTokens === undefined) return
  span?.attribute("gen_ai.usage.input_tokens", usage.inputTokens)
  if (context) tokens("input", model).updateUnsafe(usage.inputTokens, context)
}
