/** A workspace in memory, whose calls are named by their tags and written down in the turn's ledger. */
import { reconcile } from "@caretwire/agent/shared/Merge"
import * as Seen from "@caretwire/agent/shared/Seen"
import * as Workspace from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import type { TurnPlan } from "../Trace.ts"
import { type MoveOf, readsEmptyFile } from "./moves.ts"
import { FOLDER, markOf, NEW, NOTES, withLine } from "./notes.ts"
import { moveOf, tagIn, tagOf, tagsIn, turnOf } from "./tags.ts"
import type { Work } from "./work.ts"

const failure = (_tag: "NotFound" | "InvalidRequest" | "Conflict", message: string): Workspace.WorkspaceError =>
  new Workspace.WorkspaceError({ reason: { _tag }, message })

const missing = Effect.fail(failure("NotFound", "There is no such file."))
const unused = Effect.fail(failure("InvalidRequest", "No move asks for this."))
const conflict = Effect.fail(failure("Conflict", "The file has changed. Read it again."))

const sizeOf = (text: string): { totalLines: number; bytes: number } => ({
  totalLines: text.split("\n").length,
  bytes: Buffer.byteLength(text),
})

const readResult = (text: string): Workspace.ReadResult => ({ content: { type: "text", text }, ...sizeOf(text) })

/** The tags that `text` has more often than `other`. */
const beyond = (text: string, other: string): Array<string> => {
  const rest = tagsIn(other)
  return tagsIn(text).filter((tag) => !rest.includes(tag) || rest.splice(rest.indexOf(tag), 1).length === 0)
}

type Outcome<A> = Effect.Effect<A, Workspace.WorkspaceError>

export class MemoryWorkspace {
  readonly #files: Map<string, string>
  readonly #plan: TurnPlan
  readonly #work: Work
  readonly #msOf: (tag: string) => number
  readonly #uses = { start: 0, read: 0, write: 0 }

  /** `files` lasts from turn to turn. */
  constructor(files: Map<string, string>, plan: TurnPlan, work: Work, msOf: (tag: string) => number) {
    this.#files = files
    this.#plan = plan
    this.#work = work
    this.#msOf = msOf
    this.#letUserSave("start")
  }

  #letUserSave(after: MoveOf<"save">["after"]): void {
    const count = ++this.#uses[after]
    for (const [index, move] of this.#plan.moves.entries()) {
      if (move.type !== "save" || move.after !== after || (after !== "start" && move.count !== count)) continue
      const tag = tagOf(turnOf(this.#plan.prompt), index)
      this.#files.set(NOTES, withLine(this.#files.get(NOTES) ?? "", markOf(index), tag))
      this.#work.ledger.push({ type: "saved", tag })
    }
  }

  #call<A>(subject: string, finish: (result: string, tag: string) => Outcome<A>): Outcome<A> {
    const tag = tagIn(subject)
    if (tag === undefined) return unused
    return Effect.flatten(this.#work.perform(tag, this.#msOf(tag), (result) => finish(result, tag)))
  }

  #change<A>(subject: string, finish: (result: string) => A): Outcome<A> {
    return this.#call(subject, (result, tag) => {
      this.#work.ledger.push({ type: "changed", tag })
      return Effect.succeed(finish(result))
    })
  }

  #read({ path, seen }: Workspace.ReadRequest): Outcome<Workspace.ReadResult> {
    return Effect.suspend(() => {
      if (this.#work.pulse.isDead && path === NOTES) return Effect.interruptible(Effect.never)
      const text = this.#files.get(path)
      if (text !== undefined || path.startsWith(NEW))
        seen?.set(path, Seen.afterRead(seen.get(path), Seen.viewOf(text ?? null)))
      if (path === NOTES) this.#letUserSave("read")
      if (text !== undefined) return Effect.succeed(readResult(text))
      if (path.startsWith(NEW)) return missing
      return this.#call(path, (result, tag) =>
        Effect.succeed(readResult(readsEmptyFile(moveOf(this.#plan, tag)) ? "" : result)),
      )
    })
  }

  #put(
    { path, seen, basis }: Omit<Workspace.WriteRequest, "content">,
    tag: string,
    text: string,
  ): Workspace.WriteResult {
    const { ledger } = this.#work
    const present = this.#files.get(path) ?? null
    const known = seen?.get(path) ?? (typeof basis === "string" ? Seen.viewOf(basis) : undefined)
    seen?.set(path, Seen.afterWrite(known, Seen.viewOf(present), Seen.viewOf(text)))
    for (const lost of beyond(present ?? "", text)) ledger.push({ type: "discarded", tag: lost, by: tag })
    if (tagsIn(text).includes(tag)) ledger.push({ type: "changed", tag })
    this.#files.set(path, text)
    if (path === NOTES) this.#letUserSave("write")
    return { ...sizeOf(text), diff: `+${tag}`, text }
  }

  /** What is merged and what conflicts is decided by the rules that the workspace on disk uses. */
  #write(request: Workspace.WriteRequest): Outcome<Workspace.WriteResult> {
    return Effect.suspend(() => {
      const { path, basis, seen } = request
      const content = String(request.content)
      // A write that changes nothing has no line of its own to be named by.
      if (content === basis) return Effect.succeed({ ...sizeOf(content), diff: "" })
      const [added = content] = beyond(content, basis ?? this.#files.get(path) ?? "")
      return this.#call(added, (_, tag) => {
        const present = this.#files.get(path) ?? null
        const text = reconcile(request, present)
        if (typeof text !== "string" || Seen.discarded(seen?.get(path), Seen.viewOf(present), Seen.viewOf(text)))
          return conflict
        return Effect.succeed({ ...this.#put(request, tag, text), ...(text === content && { text: undefined }) })
      })
    })
  }

  #edit({ path, edits, seen }: Workspace.EditRequest): Outcome<Workspace.WriteResult> {
    return this.#call(JSON.stringify(edits), (_, tag) => {
      const before = this.#files.get(path) ?? ""
      const text = edits.reduce((whole, { oldText, newText }) => whole.replace(oldText, newText), before)
      return Effect.succeed(this.#put({ path, seen }, tag, text))
    })
  }

  service(allow: ReadonlyArray<Workspace.Permission>): Workspace.Service {
    return {
      environment: { folder: FOLDER, os: "linux", shell: "sh", timeZone: "UTC" },
      allow,
      rules: Effect.succeed([]),
      read: (request) => this.#read(request),
      list: () => unused,
      glob: ({ glob }) => this.#call(glob, (result) => Effect.succeed({ files: [result], isTruncated: false })),
      grep: () => unused,
      write: (request) => this.#write(request),
      edit: (request) => this.#edit(request),
      delete: ({ path }) => this.#change(path, () => ({ diff: `-${path}`, bytes: 1 })),
      shell: ({ command }, onOutput = () => Effect.void) =>
        Effect.flatMap(
          this.#change(command, (text) => ({ stream: "stdout", text }) as const),
          (piece) =>
            Effect.as(onOutput(piece), {
              output: [piece],
              exit: { _tag: "Exited", code: 0 },
              durationMs: 1,
              hasChangedFiles: true,
            }),
        ),
    }
  }
}
