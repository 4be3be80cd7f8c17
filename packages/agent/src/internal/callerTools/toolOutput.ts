/** What a tool gives back, at its end and on the way. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Content } from "../../Message.ts"

/** A result in full: text and images, and whether it is a failure. */
export interface Output {
  readonly content: Content
  readonly isError?: boolean | undefined
}

export const asText = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""))

/** Text stays text, and any other value becomes its JSON. */
export const output = (value: unknown, isError = false): Output => ({
  content: [{ type: "text", text: asText(value) }],
  isError,
})

/** What a running tool can reach of its call. */
export const CurrentCall = Context.Reference<
  { readonly report: (text: string) => Effect.Effect<void>; readonly idempotencyKey: () => string } | undefined
>("caretwire/agent/Tool/CurrentCall", { defaultValue: () => undefined })

/** Gives a preliminary result. Outside a tool it does nothing. */
export const report = (text: string): Effect.Effect<void> =>
  Effect.flatMap(CurrentCall, (call) => call?.report(text) ?? Effect.void)

/** An untyped callback may return a plain value or a Promise. */
export const asEffect = <A>(returned: Effect.Effect<A, unknown>): Effect.Effect<A, unknown> =>
  Effect.isEffect(returned) ? returned : Effect.promise(async (): Promise<A> => returned)
