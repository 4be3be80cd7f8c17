/**
 * The `tool_call_*` updates are for display, and never start a tool. They are kept until the exec comes, because
 * arguments sometimes arrive only there.
 */
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as HashMap from "effect/HashMap"
import * as Option from "effect/Option"
import { safeCallId } from "../history.ts"
import type { LinkedDraft } from "./draft.ts"
import type { Announcement } from "./types.ts"

type Update = AgentV1.PartialToolCallUpdate | AgentV1.ToolCallStartedUpdate | AgentV1.ToolCallCompletedUpdate

const NOTHING: Announcement = { argsText: "", args: {} }

export const announce = (draft: LinkedDraft, update: Update): void => {
  const { link, turn } = draft
  const call = update.toolCall?.tool.case === "mcpToolCall" ? update.toolCall.tool.value.args : undefined
  const alias = Option.getOrUndefined(HashMap.get(link.aliases, update.callId))
  const id = call?.toolCallId || update.toolCall?.toolCallId || alias || update.callId
  if (id === "" || HashMap.has(turn.running, safeCallId(id)) || HashMap.has(turn.results, safeCallId(id))) return
  const known = takeAnnouncement(draft, HashMap.has(link.announced, id) ? id : update.callId)
  const piece = "argsTextDelta" in update ? update.argsTextDelta : ""
  // Some models send all the text so far, and others the next fragment.
  const argsText = piece.startsWith(known.argsText) ? piece : known.argsText + piece
  link.announced = HashMap.set(link.announced, id, { argsText, args: { ...known.args, ...call?.args } })
  if (update.callId !== "" && id !== update.callId) link.aliases = HashMap.set(link.aliases, update.callId, id)
}

/** What was announced for a call, which is then forgotten. */
export const takeAnnouncement = ({ link }: LinkedDraft, id: string): Announcement => {
  const found = HashMap.get(link.announced, id)
  if (Option.isNone(found)) return NOTHING
  link.announced = HashMap.remove(link.announced, id)
  return found.value
}
