/** The small contract for a JavaScript module. One process runs turn after turn, until it crashes or hangs. */
import { existsSync } from "node:fs"
import { pathToFileURL } from "node:url"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import * as Scope from "effect/Scope"
import { Feature } from "../../Glue.ts"
import { HarnessError } from "../../HarnessError.ts"
import { OUTSIDE } from "../pace.ts"
import { type Contract, type Ending, plainEnding, type StartTurn } from "./Contract.ts"
import { stderrOf } from "./explain.ts"
import type { FromHost, ToHost } from "./hostMessages.ts"
import { Output } from "./Output.ts"
import { launch, type Program, scratchHome, script } from "./program.ts"

interface Host {
  readonly program: Program
  readonly supports: unknown
  readonly scope: Scope.Closeable
  /** Where its output and its messages go for the present. */
  readonly listener: { output: Output; onMessage: (message: FromHost) => void }
}

/** A module that reads the variable while it is imported would otherwise fall back on the real service. */
const NOWHERE = "http://127.0.0.1:9"

const badModule = (message: string): HarnessError => new HarnessError({ reason: { _tag: "BadTarget" }, message })

const startHost = Effect.fnUntraced(function* (
  file: string,
  home: string,
  parent: Scope.Scope,
): Effect.fn.Return<Host, HarnessError> {
  const scope = yield* Scope.fork(parent)
  const ready = Deferred.makeUnsafe<unknown>()
  const listener: Host["listener"] = {
    output: new Output(),
    onMessage: (message) => message.type === "ready" && Deferred.doneUnsafe(ready, Effect.succeed(message.supports)),
  }
  const program = yield* Scope.provide(
    launch({
      argv: [process.execPath, script("moduleHost"), pathToFileURL(file).href],
      home,
      variables: { CURSOR_BASE_URL: NOWHERE },
      hasChannel: true,
      onStdout: (chunk) => listener.output.readStdout(chunk, []),
      onStderr: (chunk) => listener.output.readStderr(chunk),
    }),
    scope,
  )
  program.child.on("message", (message: FromHost) => listener.onMessage(message))
  const fail = (why: string): Effect.Effect<never, HarnessError> =>
    Effect.fail(badModule(`${file} cannot be loaded: ${why}.${stderrOf(listener.output.stderrTail)}`))
  const supports = yield* Effect.raceAllFirst([
    Deferred.await(ready),
    Effect.flatMap(program.exited, (exit) => fail(`its process exited with ${exit}`)),
    Effect.flatMap(Effect.sleep(OUTSIDE.hangMs), () => fail(`importing it took over ${OUTSIDE.hangMs / 1000} s`)),
  ])
  return { program, supports, scope, listener }
})

const isFeatures = Schema.is(Schema.Array(Feature))

/** `declared` replaces what the module itself declares. */
export const moduleContract = Effect.fnUntraced(function* (
  file: string,
  declared: ReadonlyArray<Feature> | undefined,
): Effect.fn.Return<Contract, HarnessError, Scope.Scope> {
  if (!existsSync(file)) return yield* badModule(`${file} cannot be loaded: there is no such file.`)
  const start = startHost(file, yield* scratchHome, yield* Effect.scope)
  const first = yield* start
  const supports = declared ?? first.supports
  if (!isFeatures(supports))
    return yield* badModule(
      `${file} exports ${JSON.stringify(supports)} as \`supports\`. Give an array of these: ${Feature.literals.join(", ")}.`,
    )

  const idle = [first]
  const open = Effect.gen(function* () {
    // The turns of a case share a host, so that a client may keep its conversations in memory.
    const held = yield* Effect.acquireRelease(
      Effect.sync(() => ({ host: idle.pop() })),
      ({ host }) => Effect.sync(() => host && idle.push(host)),
    )
    const startTurn: StartTurn = Effect.fnUntraced(function* ({ request, endpoint, variables, output }) {
      const host = held.host?.program.child.connected ? held.host : yield* start
      const { program, listener } = host
      const send = (message: ToHost): void => void program.child.send(message, () => {})
      const settled = Deferred.makeUnsafe<Ending>()
      let isCancelled = false
      held.host = undefined
      yield* Effect.addFinalizer(() =>
        Deferred.isDoneUnsafe(settled) ? Effect.sync(() => (held.host = host)) : Scope.close(host.scope, Exit.void),
      )
      listener.output = output
      listener.onMessage = (message) => {
        if (message.type === "steered") return void output.steering.set(message.text, message)
        if (message.type !== "ended") return output.see(message)
        const { error } = message
        const ending = plainEnding(output, isCancelled, error === undefined)
        // What it printed before this message may be in a pipe that is read next.
        setImmediate(() => {
          if (error !== undefined) output.readStderr(`${error}\n`)
          Deferred.doneUnsafe(settled, Effect.succeed({ ending, reason: error?.split("\n")[0] }))
        })
      }
      send({ type: "turn", request, endpoint, variables })
      const crashed = Effect.map(program.exited, (exit): Ending => ({
        ending: "crash",
        exit,
        reason: `Its process exited with ${exit}.`,
      }))
      const cancel = (): void => {
        isCancelled = true
        send({ type: "cancel" })
      }
      const steer = (text: string): void => send({ type: "steer", text })
      return { cancel, steer, ended: Effect.raceFirst(Deferred.await(settled), crashed) }
    })
    return startTurn
  })
  return { supports, open }
})
