/**
 * A workspace beside an editor. Reads give the editor's unsaved text. A change first saves that text, so that the change,
 * its merge and its undo all start from it, and then hands the result to the editor.
 */
import { reconcile } from "@caretwire/agent/shared/Merge"
import type { Change, Service, WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { check, type Guard } from "../permissions/assess.ts"
import { TICK_MS } from "../undo/disk.ts"
import { failure } from "./errors.ts"
import { locate } from "./Folder.ts"
import { respelt } from "./spelling.ts"
import { BOM, decode, withCrlf, withoutBom } from "./text.ts"
import { apply, preview } from "./tools/change.ts"
import { find, read } from "./tools/read.ts"

/** An editor whose buffers may hold text that is not saved. It is asked only about files that the model may read. */
export interface Editor {
  /** The editor's text of a file, or nothing if it has none. `path` is relative to the folder, and has no link in it. */
  readonly read: (path: string) => Effect.Effect<string | undefined>
  /** Replaces the editor's text. Without it, a file with unsaved text cannot be changed. */
  readonly write?: ((path: string, text: string) => Effect.Effect<void>) | undefined
}

interface OnDisk {
  readonly path: string
  /** `null` if there is no such file yet. */
  readonly saved: string | null
  /** Whether it was last changed while a command ran. */
  readonly isByCommand: boolean
}

/** A file that the editor has too. */
interface Open extends OnDisk {
  /** The editor's text, with the file's byte order mark and line ends. */
  readonly buffer: string
  /** `behind`: the editor has not yet loaded a change on disk. `clashing`: each has a change that the other may lack. */
  readonly state: "same" | "unsaved" | "behind" | "clashing"
}

const plain = (text: string): string => withoutBom(text).replaceAll("\r\n", "\n")

/** The text with the byte order mark and the line ends of `model`. Many editors hold a file with no mark, and with LF. */
const inFormOf = (model: string, text: string): string => {
  const [hasLf, hasCrlf] = [/(?<!\r)\n/.test(model), model.includes("\r\n")]
  const body = hasLf === hasCrlf ? withoutBom(text) : hasCrlf ? withCrlf(plain(text)) : plain(text)
  return model.startsWith(BOM) ? BOM + body : body
}

const mustBeSaved = (path: string, why: string): WorkspaceError =>
  failure(
    "Conflict",
    `${path} has unsaved text in the user's editor, ${why}. Nothing was done. Ask the user to save it.`,
  )

type Around = <A>(change: Change, run: Effect.Effect<A, WorkspaceError>) => Effect.Effect<A, WorkspaceError>

const withChanges = (service: Service, around: Around): Service => ({
  ...service,
  write: (request) => around({ ...request, _tag: "Write" }, service.write(request)),
  edit: (request) => around({ ...request, _tag: "Edit" }, service.edit(request)),
  delete: (request) => around({ ...request, _tag: "Delete" }, service.delete(request)),
})

export const withBuffers = (service: Service, guard: Guard, editor: Editor): Service => {
  const { folder } = guard
  /** For each file, the saved text that the editor is taken to have loaded. */
  const loaded = new Map<string, string>()
  /** When each command ran. The clock that dates files lags by up to a tick. */
  const commands: Array<{ readonly start: number; end: number }> = []

  /** The text on disk. A path that is refused, or holds no text, has none: the request itself will say why. */
  const onDisk = Effect.fnUntraced(
    function* (given: string, lastLink: "follow" | "keep") {
      const place = yield* locate(folder, given, lastLink)
      if (place.verdict.access === "readable") return undefined
      const { info, data } = yield* find(folder, place)
      const saved = info === undefined ? null : data && decode(data)
      const changedAt = (info && Option.getOrUndefined(info.mtime)?.getTime()) ?? 0
      const isByCommand = commands.some(({ start, end }) => start <= changedAt && changedAt <= end)
      return saved === undefined ? undefined : { path: place.relative, saved, isByCommand }
    },
    Effect.orElseSucceed(() => undefined),
  )

  const stateOf = ({ path, saved, isByCommand }: OnDisk, buffer: string): Open["state"] => {
    const [known, stored, shown] = [loaded.get(path), plain(saved ?? ""), plain(buffer)]
    if (stored !== shown && stored !== known) {
      if (shown === known) return "behind"
      // If the user saved and typed on, the buffer has all that changed on disk.
      if (known === undefined ? isByCommand : reconcile({ content: shown, basis: known }, stored) !== shown)
        return "clashing"
    }
    loaded.set(path, stored)
    return stored === shown ? "same" : "unsaved"
  }

  const look = Effect.fnUntraced(function* (
    given: string,
    lastLink: "follow" | "keep",
  ): Effect.fn.Return<Open | undefined> {
    const file = yield* onDisk(given, lastLink)
    const text = file && (yield* editor.read(file.path))
    if (file === undefined || text === undefined) return undefined
    return { ...file, buffer: inFormOf(file.saved ?? text, text), state: stateOf(file, text) }
  })

  const lookAt = ({ _tag, path }: Change): Effect.Effect<Open | undefined> =>
    look(path, _tag === "Delete" ? "keep" : "follow")

  const unsavedIn = (open: Open | undefined): Uint8Array | undefined =>
    open?.state === "unsaved" || open?.state === "clashing" ? Buffer.from(open.buffer) : undefined

  /** Nothing is saved for a change that would fail. */
  const save = Effect.fnUntraced(function* (change: Change): Effect.fn.Return<Open | undefined, WorkspaceError> {
    const open = yield* lookAt(change)
    const unsaved = unsavedIn(open)
    if (open === undefined || unsaved === undefined) return open
    yield* check(guard, change)
    if (open.state === "clashing") return yield* mustBeSaved(change.path, "and has also changed on disk")
    if (editor.write === undefined) return yield* mustBeSaved(change.path, "which takes no changes")
    yield* preview(folder, change, unsaved)
    yield* apply(folder, { _tag: "Write", path: open.path, content: open.buffer, basis: open.saved })
    loaded.set(open.path, plain(open.buffer))
    return open
  })

  /** What was typed meanwhile is merged. If that fails, the buffer stays as it is, and the editor shows the conflict. */
  const show = Effect.fnUntraced(function* ({ path, buffer, state }: Open) {
    if (editor.write === undefined || state === "behind") return
    const [saved, now] = [(yield* onDisk(path, "keep"))?.saved, yield* editor.read(path)]
    if (typeof saved !== "string" || now === undefined) return
    const merged = reconcile({ content: plain(saved), basis: plain(buffer) }, plain(now))
    if (typeof merged !== "string") return
    if (merged !== plain(now)) yield* editor.write(path, inFormOf(now, merged))
    loaded.set(path, plain(saved))
  })

  const { openTurn } = service
  return {
    ...withChanges(service, (change, run) =>
      Effect.flatMap(save(change), (open) => Effect.tap(run, open ? show(open) : Effect.void)),
    ),
    read: Effect.fnUntraced(function* (request) {
      const unsaved = unsavedIn(yield* look(yield* respelt(folder, request.path), "follow"))
      return yield* unsaved ? read(folder, request, unsaved) : service.read(request)
    }),
    preview: (change) => Effect.flatMap(lookAt(change), (open) => preview(folder, change, unsavedIn(open))),
    shell: (request, onOutput) =>
      Effect.suspend(() => {
        const command = { start: Date.now() - TICK_MS, end: Infinity }
        commands.push(command)
        return Effect.ensuring(
          service.shell(request, onOutput),
          Effect.sync(() => (command.end = Date.now())),
        )
      }),
    // The text is saved before undo looks at the file, so that undo brings it back.
    openTurn:
      openTurn &&
      ((turn, workspace) =>
        Effect.map(openTurn(turn, workspace), (open) => ({
          ...open,
          workspace: withChanges(open.workspace, (change, run) => Effect.andThen(save(change), run)),
        }))),
  }
}
