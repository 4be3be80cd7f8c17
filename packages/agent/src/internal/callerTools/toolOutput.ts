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

/** Where a running tool's preliminary results go. */
export const Reporter = Context.Reference<(text: string) => Effect.Effect<void>>("caretwire/agent/Tool/Reporter", {
  defaultValue: () => () => Effect.void,
})

/** That of the running tool's call. */
export const IdempotencyKey = Context.Reference<string | undefined>("caretwire/agent/Tool/IdempotencyKey", {
  defaultValue: () => undefined,
})

/** An untyped callback may return a plain value or a Promise. */
export const asEffect = <A>(returned: Effect.Effect<A, unknown>): Effect.Effect<A, unknown> =>
  Effect.isEffect(returned) ? returned : Effect.promise(async (): Promise<A> => returned)
