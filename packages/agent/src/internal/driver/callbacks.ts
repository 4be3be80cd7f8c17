/** Guards around the caller's own functions. */
import type * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"

/** The transcript holds the arguments too, so a callback that changes its own must not change those. */
export const copyOf = (args: Schema.JsonObject): Schema.JsonObject =>
  Object.values(args).some((value) => typeof value === "object") ? structuredClone(args) : { ...args }

/** An untyped callback may return a plain value or a Promise. */
export const asEffect = <A>(returned: Effect.Effect<A, unknown>): Effect.Effect<A, unknown> =>
  Effect.isEffect(returned) ? returned : Effect.promise(async (): Promise<A> => returned)

/** Like `catchCause`, but also for a finalizer that throws after an interruption, which would pass for a defect of ours. */
export const recover =
  <B>(handle: (cause: Cause.Cause<unknown>) => Effect.Effect<B>) =>
  <A>(effect: Effect.Effect<A, unknown>): Effect.Effect<A | B> =>
    Effect.uninterruptibleMask((restore) => Effect.catchCause(restore(effect), handle))
