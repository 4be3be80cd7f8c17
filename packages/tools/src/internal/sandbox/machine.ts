/** Chooses this machine's sandbox, and proves that it works. */
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import * as Stream from "effect/Stream"
import { type Command, Sandbox, type Service, type Status } from "../../Sandbox.ts"
import type { Backend } from "./Backend.ts"
import { bubblewrap } from "./bubblewrap.ts"
import { findProgram, look, onHost, orNothing, sandboxError } from "./host.ts"
import { seatbelt } from "./seatbelt.ts"

const PROBE_MS = 15_000
const INSTALL =
  "Install the package bubblewrap, as with `apt install bubblewrap`, `dnf install bubblewrap` or `conda install -c conda-forge bubblewrap`."
const PERMIT =
  "bubblewrap needs user namespaces. A container must allow them, and Ubuntu 24.04 needs an AppArmor profile for bwrap."

interface Candidate extends Backend {
  readonly _tag: "Candidate"
  readonly name: string
  readonly advice: string
}
type Unavailable = Extract<Status, { _tag: "Unavailable" }>

const unavailable = (reason: string, advice: string): Unavailable => ({ _tag: "Unavailable", reason, advice })

const choose = (
  spawner: ChildProcessSpawner["Service"],
  distrusted: ReadonlyArray<string>,
): Candidate | Unavailable => {
  if (process.platform === "darwin")
    return {
      _tag: "Candidate",
      name: "Seatbelt",
      advice: "It cannot start inside another sandbox.",
      ...seatbelt(spawner),
    }
  if (process.platform !== "linux")
    return unavailable(`caretwire has no sandbox for ${process.platform}.`, "On Windows, run it under WSL 2.")
  const bwrap = findProgram("bwrap", distrusted)
  if (bwrap === undefined) return unavailable("bubblewrap (bwrap) is not on the PATH.", INSTALL)
  const nsenter = findProgram("nsenter", distrusted, "/usr/bin")
  if (nsenter === undefined) return unavailable("nsenter is not on the PATH.", "Install the package util-linux.")
  return { _tag: "Candidate", name: "bubblewrap", advice: PERMIT, ...bubblewrap(spawner, { bwrap, nsenter }) }
}

/** Runs one command that writes inside its folder, writes outside it and reads a hidden file. It gives what is wrong. */
const probe = Effect.fnUntraced(function* ({ spawn, close }: Backend) {
  const base = yield* Effect.acquireRelease(
    onHost(() => realpathSync(mkdtempSync(join(tmpdir(), "caretwire-probe-")))),
    (made) => Effect.sync(() => orNothing(() => rmSync(made, { recursive: true, force: true }))),
  )
  yield* Effect.addFinalizer(() => close)
  const folder = join(base, "folder")
  const secret = join(folder, "secret")
  yield* onHost(() => (mkdirSync(folder), writeFileSync(secret, "leaked\n")))
  const running = yield* spawn({
    shell: "/bin/sh",
    line: 'echo >../outside; read -r text <secret; echo "$text"; echo >inside',
    cwd: folder,
    env: {},
    profile: {
      folder,
      writable: [folder],
      readable: [base],
      protected: [],
      hidden: [{ path: secret, isFolder: false }],
      scratch: join(base, "scratch"),
      network: false,
    },
  })
  const output = yield* Stream.mkString(Stream.decodeText(Stream.merge(running.stdout, running.stderr)))
  yield* running.exitStatus
  if (look(join(base, "outside")) !== undefined) return "it did not block a write"
  if (output.includes("leaked")) return "it did not block a read"
  return look(join(folder, "inside")) === undefined ? output.trim().slice(0, 300) || "it ran no command" : undefined
}, Effect.scoped)

const statusOf = (candidate: Candidate): Effect.Effect<Status> =>
  probe(candidate).pipe(
    Effect.catch(({ cause, message }) => Effect.succeed(cause instanceof Error ? cause.message : message)),
    Effect.timeoutOrElse({ duration: PROBE_MS, orElse: () => Effect.succeed("it did not answer") }),
    Effect.map((fault) =>
      fault === undefined
        ? { _tag: "Working", name: candidate.name }
        : unavailable(`${candidate.name} does not work here: ${fault.replace(/\.?$/, ".")}`, candidate.advice),
    ),
  )

export const ofThisMachine = Effect.fnUntraced(function* (
  distrusted: ReadonlyArray<string>,
): Effect.fn.Return<Service & Pick<Backend, "close">, never, ChildProcessSpawner> {
  const spawner = yield* ChildProcessSpawner
  const chosen = yield* Effect.cached(Effect.sync(() => choose(spawner, distrusted)))
  const cached = yield* Effect.cached(
    Effect.flatMap(chosen, (found) => (found._tag === "Candidate" ? statusOf(found) : Effect.succeed(found))),
  )
  // A cancelled turn must not leave its interruption as the answer for the next.
  const status = Effect.uninterruptible(cached)
  return {
    status,
    close: Effect.flatMap(chosen, (found) => (found._tag === "Candidate" ? found.close : Effect.void)),
    spawn: Effect.fnUntraced(function* (command) {
      const proved = yield* status
      const found = proved._tag === "Working" ? yield* chosen : proved
      return yield* found._tag === "Candidate"
        ? found.spawn(command)
        : Effect.fail(sandboxError(new Error(found.reason)))
    }),
  }
})

/** The `Sandbox` that was provided, or else this machine's, whose programs are never taken from inside `folder`. */
export const sandboxFor = (
  folder: string,
): Effect.Effect<Service & Pick<Backend, "close">, never, ChildProcessSpawner> =>
  Effect.flatMap(
    Effect.serviceOption(Sandbox),
    Option.match({
      // Other workspaces may be using it.
      onSome: (given) =>
        Effect.succeed({ status: given.status, spawn: (command: Command) => given.spawn(command), close: Effect.void }),
      onNone: () => ofThisMachine([folder]),
    }),
  )
