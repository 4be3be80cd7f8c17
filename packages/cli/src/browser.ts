import * as Effect from "effect/Effect"
import type { Invocation } from "./Command.ts"
import { print } from "./output/print.ts"

/** The link is on the screen, so a browser that fails to open costs nothing. */
export const offerLink = Effect.fnUntraced(function* (args: Invocation, url: string): Effect.fn.Return<void> {
  yield* print(url)
  if (!args.has("no-browser") && process.stdout.isTTY)
    yield* Effect.ignore(Effect.tryPromise(async () => (await import("open")).default(url)))
})
