/** Starts an outside client's process, away from the user's credentials, and ends it with all that it started. */
import { type ChildProcess, spawn, spawnSync } from "node:child_process"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { extname, join } from "node:path"
import { fileURLToPath } from "node:url"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { HarnessError } from "../../HarnessError.ts"

export interface Program {
  readonly child: ChildProcess
  /** Its exit code, or the signal that killed it. */
  readonly exited: Effect.Effect<number | string, HarnessError>
  /** Sends Ctrl-C. False if the program had already ended. */
  readonly interrupt: () => boolean
}

export interface Launch {
  readonly argv: ReadonlyArray<string>
  readonly home: string
  readonly variables?: Readonly<Record<string, string>>
  readonly input?: string
  readonly hasChannel?: boolean
  readonly onStdout: (chunk: string) => void
  readonly onStderr: (chunk: string) => void
}

/** Windows has no process groups, and its SIGINT kills a program outright. */
export const hasSignals = (): boolean => process.platform !== "win32"

/** The path of a script in this folder. */
export const script = (name: string): string =>
  fileURLToPath(new URL(`${name}${extname(import.meta.url)}`, import.meta.url))

export const scratchHome: Effect.Effect<string, never, Scope.Scope> = Effect.acquireRelease(
  Effect.sync(() => mkdtempSync(join(tmpdir(), "caretwire-check-"))),
  (folder) => Effect.sync(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 })),
)

/** Nothing of the user's reaches the program: no credentials, no stored files, no proxy and no other host. */
const environment = ({ home, variables }: Launch): NodeJS.ProcessEnv => ({
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(CURSOR_|CARETWIRE_|XDG_|OTEL_)|_PROXY$/i.test(name)),
  ),
  ...Object.fromEntries(["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"].map((name) => [name, home])),
  ...variables,
})

/** Signals the whole group, as a terminal does, since the program may be a wrapper around the client. */
const signalGroup = ({ pid }: ChildProcess, name: NodeJS.Signals): boolean => {
  try {
    return pid !== undefined && process.kill(-pid, name)
  } catch {
    return false
  }
}

const killTree = (child: ChildProcess): void => {
  if (hasSignals()) signalGroup(child, "SIGKILL")
  else if (child.pid !== undefined && child.exitCode === null)
    spawnSync("taskkill", ["/pid", String(child.pid), "/T", "/F"], { windowsHide: true })
  for (const stream of child.stdio) stream?.destroy()
}

export const launch = Effect.fnUntraced(function* (options: Launch): Effect.fn.Return<Program, never, Scope.Scope> {
  const [program = "", ...args] = options.argv
  const exited = Deferred.makeUnsafe<number | string, HarnessError>()
  const child = yield* Effect.acquireRelease(
    Effect.sync(() =>
      spawn(program, args, {
        env: environment(options),
        detached: hasSignals(),
        stdio: [options.input ? "pipe" : "ignore", "pipe", "pipe", options.hasChannel ? "ipc" : "ignore"],
      }),
    ),
    (started) => Effect.sync(() => killTree(started)),
  )
  child.on("close", (code, signal) => Deferred.doneUnsafe(exited, Effect.succeed(code ?? String(signal))))
  child.on("error", (cause) => {
    const message = `${program} cannot be started: ${cause.message}.`
    Deferred.doneUnsafe(exited, Effect.fail(new HarnessError({ reason: { _tag: "BadTarget" }, message, cause })))
  })
  child.stdout?.setEncoding("utf8").on("data", options.onStdout)
  child.stderr?.setEncoding("utf8").on("data", options.onStderr)
  // A program need not read its input.
  child.stdin?.on("error", () => {}).end(options.input)
  return { child, exited: Deferred.await(exited), interrupt: () => signalGroup(child, "SIGINT") }
})
