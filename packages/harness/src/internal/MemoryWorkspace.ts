/** A workspace in memory, whose calls are named by their tags and written down in the turn's ledger. */
import * as Workspace from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import { tagIn } from "./tags.ts"
import { resultOf, type Work } from "./work.ts"

/** Every edit adds its tag to this one file, above its last line, so that edits in parallel can undo each other. */
export const NOTES = "notes.txt"
export const LAST_LINE = "END"
/** The service reads a file before it creates it. That read has this prefix, and is not a call of its own. */
export const NEW = "new-"

const missing = new Workspace.WorkspaceError({ reason: { _tag: "NotFound" }, message: "There is no such file." })
const unused = Effect.fail(
  new Workspace.WorkspaceError({ reason: { _tag: "InvalidRequest" }, message: "No move asks for this." }),
)

export const withLine = (text: string, tag: string): string => text.replace(LAST_LINE, `${tag}\n${LAST_LINE}`)

const readResult = (text: string): Workspace.ReadResult => ({
  content: { type: "text", text },
  totalLines: text.split("\n").length,
  bytes: text.length,
})

export class MemoryWorkspace {
  readonly files = new Map([[NOTES, LAST_LINE]])

  readonly #work: Work
  readonly #msOf: (tag: string) => number

  constructor(work: Work, msOf: (tag: string) => number) {
    this.#work = work
    this.#msOf = msOf
  }

  #call<A>(subject: string, finish: (tag: string) => A): Effect.Effect<A, Workspace.WorkspaceError> {
    const tag = tagIn(subject)
    return tag === undefined ? unused : this.#work.perform(tag, this.#msOf(tag), () => finish(tag))
  }

  #change<A>(subject: string, apply: (tag: string) => A): Effect.Effect<A, Workspace.WorkspaceError> {
    return this.#call(subject, (tag) => {
      this.#work.ledger.push({ type: "changed", tag })
      return apply(tag)
    })
  }

  #read({ path }: Workspace.ReadRequest): Effect.Effect<Workspace.ReadResult, Workspace.WorkspaceError> {
    return Effect.suspend(() => {
      const text = this.files.get(path)
      if (text !== undefined) return Effect.succeed(readResult(text))
      return path.startsWith(NEW) ? Effect.fail(missing) : this.#call(path, (tag) => readResult(resultOf(tag)))
    })
  }

  #write({
    path,
    content,
    basis,
  }: Workspace.WriteRequest): Effect.Effect<Workspace.WriteResult, Workspace.WorkspaceError> {
    return this.#change(String(content), (tag) => {
      const present = this.files.get(path)
      // As a real workspace does, it merges a change that was made from an older text.
      const text = present !== undefined && typeof basis === "string" ? withLine(present, tag) : String(content)
      this.files.set(path, text)
      const { totalLines, bytes } = readResult(String(content))
      return { totalLines, bytes, diff: `+${tag}` }
    })
  }

  service(allow: ReadonlyArray<Workspace.Permission>): Workspace.Service {
    return {
      environment: { folder: "/project", os: "linux", shell: "sh", timeZone: "UTC" },
      allow,
      rules: Effect.succeed([]),
      read: (request) => this.#read(request),
      list: () => unused,
      glob: ({ glob }) => this.#call(glob, (tag) => ({ files: [resultOf(tag)], isTruncated: false })),
      grep: () => unused,
      write: (request) => this.#write(request),
      edit: () => unused,
      delete: ({ path }) => this.#change(path, (tag) => ({ diff: `-${tag}`, bytes: 1 })),
      shell: ({ command }, onOutput = () => Effect.void) =>
        Effect.flatMap(
          this.#change(command, (tag) => ({ stream: "stdout", text: resultOf(tag) }) as const),
          (piece) => Effect.as(onOutput(piece), { output: [piece], exit: { _tag: "Exited", code: 0 }, durationMs: 1 }),
        ),
    }
  }
}
