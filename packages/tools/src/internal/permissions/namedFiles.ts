/** The files that trusted commands name. They run without a question later, so a change to one needs approval. */
import { homedir } from "node:os"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { ExtraPattern } from "../workspace/findRules.ts"
import type { Disk } from "../workspace/links.ts"
import { readText } from "./files.ts"
import { GRANTING } from "./granting.ts"
import type { TrustedCommand } from "./TrustedCommand.ts"
import * as TrustStore from "./trustStore.ts"

const REASON = "a trusted MCP server or hook runs it"
/** Such a file is protected before it exists, as when it is yet to be built. */
const SCRIPT = /^[^@:*?]*\.([cm]?[jt]s|py|sh|rb|php|pl|jar)$/
/** What an interpreter adds to a name. */
const ENDINGS = ["", ".js", "/index.js", ".py", "/__main__.py"]

/** Shared by the whole process, because a workspace is opened without knowing which servers run beside it. */
const Running = Context.Reference<Set<TrustedCommand>>("caretwire/tools/RunningCommands", {
  defaultValue: () => new Set(),
})

export const protectWhileRunning = (command: TrustedCommand): Effect.Effect<void, never, Scope.Scope> =>
  Effect.flatMap(Running, (running) =>
    Effect.acquireRelease(
      Effect.sync(() => void running.add(command)),
      () => Effect.sync(() => running.delete(command)),
    ),
  )

const filesOf = Effect.fnUntraced(function* (
  { fs, path }: Disk,
  top: string,
  { words, cwd = ".", files }: TrustedCommand,
) {
  const realOf = (given: string): Effect.Effect<string> => Effect.orElseSucceed(fs.realPath(given), () => given)
  const folder = yield* realOf(path.resolve(cwd))
  const pieces = new Set(words.flatMap((word) => [word, ...word.split(/["']/), ...word.split(/[\s"'=;&|()<>]+/)]))
  const found = files.map((file) => path.resolve(file))
  for (const piece of pieces) {
    const named = yield* realOf(path.resolve(folder, piece))
    // A server is often given the project's folder, as the place to work in.
    if (named === folder || !named.startsWith(path.join(top, path.sep))) continue
    if (SCRIPT.test(piece) && !/[\s=]/.test(piece)) found.push(named)
    for (const ending of ENDINGS)
      if ((yield* Effect.orElseSucceed(fs.stat(named + ending), () => undefined))?.type === "File")
        found.push(path.normalize(named + ending))
  }
  return found
})

/** `folders` go from the workspace's folder up to the top of its project. The effect that this gives reads the files again. */
export const namedFiles = (
  disk: Disk,
  folders: readonly [string, ...Array<string>],
): Effect.Effect<ReadonlyArray<ExtraPattern>> => {
  const [root, top] = [folders[0], folders.at(-1) ?? folders[0]]
  const places = Object.entries(GRANTING).flatMap(([name, { commands }]) =>
    commands === undefined
      ? []
      : [
          { file: disk.path.join(homedir(), name), base: root, isOwn: true, commands },
          ...folders.map((base) => ({ file: disk.path.join(base, name), base, isOwn: false, commands })),
        ],
  )
  const commandsAt = Effect.fnUntraced(
    function* (place: (typeof places)[number]) {
      const text = yield* readText(disk, place.file)
      if (text === undefined) return []
      const counts = place.isOwn || (yield* TrustStore.trusted).get(place.file) === TrustStore.digestOf(text)
      return counts ? yield* place.commands(place, text) : []
    },
    // What cannot be read starts nothing.
    Effect.orElseSucceed((): Array<TrustedCommand> => []),
  )
  let last: { readonly key: string; readonly patterns: ReadonlyArray<ExtraPattern> } | undefined
  return Effect.gen(function* () {
    const saved = yield* Effect.forEach(places, commandsAt, { concurrency: "unbounded" })
    const commands = [...saved.flat(), ...(yield* Running)]
    const key = JSON.stringify(commands)
    if (last?.key === key) return last.patterns
    const files = yield* Effect.forEach(commands, (command) => filesOf(disk, top, command))
    last = { key, patterns: [...new Set(files.flat())].map((base) => ({ base, glob: "./.", reason: REASON })) }
    return last.patterns
  })
}
