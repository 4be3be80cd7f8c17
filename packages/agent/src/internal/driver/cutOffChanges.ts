/**
 * What the model knows of a file whose change was cut off, as by a kill. Such a change leaves no note. It may have been
 * made, so the file is no longer one that the next write may replace blindly.
 */
import { isAbsolute, join, normalize } from "node:path"
import * as Effect from "effect/Effect"
import type { Message, ToolCallPart } from "../../Message.ts"
import * as Seen from "../../shared/Seen.ts"
import type * as Workspace from "../../Workspace.ts"
import { isPrompt } from "../history/repair.ts"
import type { Basis } from "../machine/callTypes.ts"
import { recordedIn } from "../machine/records.ts"
import { unfinishedIn } from "../machine/repeats.ts"

export interface CutOff {
  readonly call: ToolCallPart
  readonly basis: Basis
}

const CHANGES_ITS_PATH = new Set(["edit", "write", "delete", "download_mcp_resource"])

/**
 * The earliest first. A call has no result if its process died and its turn was never resumed, or if it is still `open`.
 * Each turn is paired by itself, since ids and batch numbers begin again.
 */
export const cutOffsIn = (transcript: ReadonlyArray<Message>, open: ReadonlyArray<ToolCallPart>): Array<CutOff> => {
  const openIds = new Set(open.flatMap(({ id, name }) => (CHANGES_ITS_PATH.has(name) ? [id] : [])))
  const turns: Array<Array<CutOff>> = []
  let changes: Array<Message> = []
  let unfinished = 0
  for (let at = transcript.length - 1; at >= -1; at--) {
    const message = transcript[at]
    if (message === undefined || isPrompt(message)) {
      if (unfinished > 0) turns.push(unfinishedIn(recordedIn(changes.reverse())))
      changes = []
      unfinished = 0
    } else if (message.role === "tool" && CHANGES_ITS_PATH.has(message.name)) {
      changes.push(message)
      if (!message.isInterrupted) unfinished--
    } else if (message.role === "assistant") {
      const content = message.content.filter(
        (part) => part.type === "tool-call" && CHANGES_ITS_PATH.has(part.name) && !openIds.delete(part.id),
      )
      if (content.length > 0) changes.push({ role: "assistant", content })
      unfinished += content.length
    }
  }
  return turns.reverse().flatMap((turn) => turn.filter(({ call }) => call.memo?.kind === "builtin"))
}

/** What the change had read, or else what it would have left. If neither is known, any write needs a new read. */
const viewOf = ({ call: { name, args }, basis }: CutOff): Seen.View => {
  if (basis !== undefined) return Seen.viewOf(basis)
  if (name === "delete") return Seen.viewOf(null)
  return Seen.viewOf(typeof args["content"] === "string" ? args["content"] : { identity: "unknown" })
}

/** The same for every spelling of a file's path. Only a workspace that assesses changes tells where a link leads. */
const nameOf = Effect.fnUntraced(function* (workspace: Workspace.Service, path: string) {
  const assessment = workspace.assess && (yield* workspace.assess({ _tag: "Write", path, content: "" }))
  return assessment?.path ?? (isAbsolute(path) ? normalize(path) : join(workspace.environment.folder, path))
})

/** The first change counts, because a later one may have read what the user had saved in between. */
export const viewAtCutOff = Effect.fnUntraced(function* (
  workspace: Workspace.Service,
  cutOffs: ReadonlyArray<CutOff>,
  path: string,
): Effect.fn.Return<Seen.View | undefined> {
  const name = yield* nameOf(workspace, path)
  for (const cutOff of cutOffs) {
    const other = cutOff.call.args["path"]
    if (typeof other === "string" && (other === path || (yield* nameOf(workspace, other)) === name))
      return viewOf(cutOff)
  }
  return undefined
})
