/**
 * A workspace's background commands, and the file by which the model follows each. The read tool is answered from memory.
 * A copy on disk, in a private folder for each conversation, serves commands such as `tail`.
 */
import { createHash, randomInt } from "node:crypto"
import { mkdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs"
import { constants, tmpdir } from "node:os"
import { dirname, join } from "node:path"
import type {
  BackgroundCommand,
  Caller,
  Need,
  ReadRequest,
  ReadResult,
  ShellRequest,
  ShellResult,
  WorkspaceError,
} from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import { look, orNothing, resolved } from "../../sandbox/host.ts"
import { failure } from "../errors.ts"
import type { Folder } from "../Folder.ts"
import type { Output } from "./Output.ts"

/** So many ended commands keep their files. */
const KEPT_ENDED = 32
const COPY_AFTER_MS = 200

/** How a command ended. `Stopped` is by us. */
export type Exit = Exclude<ShellResult["exit"], { _tag: "Backgrounded" }> | { readonly _tag: "Stopped" }

/** A command that has started. */
export interface Running {
  readonly request: ShellRequest
  readonly caller: Caller
  readonly cwd: string
  readonly pid: number | undefined
  readonly startedAt: number
  readonly output: Output
  /** Which of `network` and `unconfined` it runs with. */
  readonly powers: ReadonlyArray<Need>
  /** Absent if its input is closed. */
  readonly type: ((text: string) => void) | undefined
  /** Ends it, and waits for that. The reason goes into its output. */
  readonly stop: (why: string) => Effect.Effect<void>
  /** Set once all its processes are gone and its output is complete. */
  ending?: { readonly exit: Exit; readonly at: number }
  onChange?: () => void
}

export interface Terminal {
  readonly id: number
  readonly file: string
  readonly command: Running
  /** All that has been typed into it. */
  typed: string
  /** Set while the copy on disk is out of date. */
  copying: NodeJS.Timeout | undefined
}

/** As a shell reports it. */
const codeOf = (exit: Exit): number => {
  if (exit._tag === "Exited") return exit.code
  const signal = exit._tag === "Signaled" ? exit.signal : "SIGTERM"
  return 128 + (Object.entries(constants.signals).find(([name]) => name === signal)?.[1] ?? 0)
}

const statusOf = (exit: Exit | undefined): BackgroundCommand["status"] => {
  if (exit === undefined) return "running"
  if (exit._tag === "TimedOut" || exit._tag === "Stopped") return "aborted"
  return codeOf(exit) === 0 ? "succeeded" : "failed"
}

const block = (fields: Record<string, string | number | undefined>): string =>
  `---\n${Object.entries(fields)
    .map(([name, value]) => (value === undefined ? "" : `${name}: ${value}\n`))
    .join("")}---\n`

const MAX_HEADER_CHARS = 2_000
const quoted = (text: string | undefined): string | undefined => text && JSON.stringify(text.slice(0, MAX_HEADER_CHARS))

/** The form in which the service expects it. */
const fileText = ({ request, caller, cwd, pid, startedAt, output, ending }: Running): string => {
  const elapsed = (ending?.at ?? Date.now()) - startedAt
  const header = block({
    pid,
    cwd: quoted(cwd),
    command: quoted(request.command),
    title: quoted(request.title),
    status: statusOf(ending?.exit),
    started_at: new Date(startedAt).toISOString(),
    running_for_ms: elapsed,
  })
  const footer =
    ending &&
    `\n${block({ exit_code: codeOf(ending.exit), elapsed_ms: elapsed, ended_at: new Date(ending.at).toISOString() })}`
  return caller.conceal(header + output.text + (footer ?? ""))
}

/** Its name can be foreseen, so another user may have made it. */
const isPrivate = (folder: string): boolean => {
  const info = look(folder)
  if (!info?.isDirectory()) return false
  return process.getuid === undefined || (info.uid === process.getuid() && (info.mode & 0o077) === 0)
}

/** A full disk costs only the copy. */
const copyToDisk = (terminal: Terminal): void => {
  const { file, command } = terminal
  clearTimeout(terminal.copying)
  terminal.copying = undefined
  orNothing(() => mkdirSync(dirname(file), { mode: 0o700 }))
  if (!isPrivate(dirname(file))) return
  orNothing(() => (writeFileSync(`${file}.new`, fileText(command), { mode: 0o600 }), renameSync(`${file}.new`, file)))
}

export class Terminals {
  readonly #folder: Folder
  readonly #all = new Map<number, Terminal>()
  /** A history may name the commands of an earlier process, so the numbers do not start at 1. */
  #lastId = randomInt(100_000, 900_000)
  #isClosed = false

  constructor(folder: Folder) {
    this.#folder = folder
  }

  /** The same in every process, since it is part of the request context. */
  readonly folderOf = (conversation: string | undefined): string => {
    const name = createHash("sha256").update(JSON.stringify([process.getuid?.(), this.#folder.root, conversation]))
    return join(resolved(tmpdir()) ?? tmpdir(), `caretwire-terminals-${name.digest("hex").slice(0, 16)}`)
  }

  get running(): Array<Terminal> {
    return [...this.#all.values()].filter(({ command }) => command.ending === undefined)
  }

  /** Why no further command can go to the background. */
  get obstacle(): string | undefined {
    if (this.#isClosed) return "The workspace has been closed, so nothing can run in the background."
    const { running } = this
    if (running.length < this.#folder.limits.backgroundCommands) return undefined
    const pids = running.flatMap(({ command }) => command.pid ?? [])
    return `The limit of ${running.length} background commands is reached. Kill one first. Their pids are ${pids.join(", ")}.`
  }

  adopt(command: Running): Terminal {
    const id = ++this.#lastId
    const file = join(this.folderOf(command.caller.conversation), `${id}.txt`)
    const terminal: Terminal = { id, file, command, typed: "", copying: undefined }
    const ended = [...this.#all.values()].filter((other) => other.command.ending !== undefined)
    for (const old of ended.slice(0, -KEPT_ENDED)) this.#forget(old)
    this.#all.set(id, terminal)
    command.onChange = () => void (terminal.copying ??= setTimeout(copyToDisk, COPY_AFTER_MS, terminal).unref())
    copyToDisk(terminal)
    return terminal
  }

  #forget({ id, file, command, copying }: Terminal): void {
    clearTimeout(copying)
    delete command.onChange
    this.#all.delete(id)
    if (isPrivate(dirname(file))) orNothing(() => (rmSync(file, { force: true }), rmdirSync(dirname(file))))
  }

  find(id: number, { conversation }: Caller): Terminal | undefined {
    const terminal = this.#all.get(id)
    return terminal?.command.caller.conversation === conversation ? terminal : undefined
  }

  /** Brings a conversation's folder up to date, and gives it if it has files. */
  onDisk({ conversation }: Caller): Array<string> {
    const own = [...this.#all.values()].filter(({ command }) => command.caller.conversation === conversation)
    for (const terminal of own) if (terminal.copying !== undefined) copyToDisk(terminal)
    return own
      .slice(0, 1)
      .map(({ file }) => dirname(file))
      .filter(isPrivate)
  }

  /** Nothing, if the path is not in the caller's folder. */
  read(
    { path, offset = 1, limit }: ReadRequest,
    caller: Caller,
  ): Effect.Effect<ReadResult, WorkspaceError> | undefined {
    const [, folder, id] = /^(.*)[/\\](\d+)\.txt$/s.exec(path) ?? []
    if (folder === undefined || folder !== this.folderOf(caller.conversation)) return undefined
    const terminal = this.find(Number(id), caller)
    if (terminal === undefined) return Effect.fail(failure("NotFound", `There is no background command ${id}.`))
    const whole = fileText(terminal.command)
    const lines = whole.split(/(?<=\n)/)
    const text = lines
      .slice(offset < 0 ? offset : Math.max(0, offset - 1))
      .slice(0, limit)
      .join("")
    return Effect.succeed({
      content: { type: "text", text },
      totalLines: lines.length,
      bytes: Buffer.byteLength(whole),
    })
  }

  readonly list: Effect.Effect<Array<BackgroundCommand>> = Effect.sync(() =>
    Array.from(this.#all.values(), ({ id, file, command: { request, caller, cwd, pid, startedAt, ending } }) => ({
      id,
      pid,
      command: request.command,
      title: request.title,
      cwd,
      conversation: caller.conversation,
      file,
      startedAt,
      status: statusOf(ending?.exit),
      exitCode: ending && codeOf(ending.exit),
    })),
  )

  readonly stop = (id: number): Effect.Effect<void> =>
    Effect.suspend(() => this.#all.get(id)?.command.stop("The user stopped the command.") ?? Effect.void)

  readonly close: Effect.Effect<void> = Effect.suspend(() => {
    this.#isClosed = true
    const stops = this.running.map(({ command }) => command.stop("The workspace was closed."))
    return Effect.map(Effect.all(stops, { concurrency: "unbounded" }), () =>
      this.#all.forEach((terminal) => this.#forget(terminal)),
    )
  }).pipe(Effect.uninterruptible)
}
