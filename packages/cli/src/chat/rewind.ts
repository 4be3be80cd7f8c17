/** A chat's `/rewind`: it undoes the last turns' changes to files, and goes on in a copy of the history without them. */
import type { AgentError } from "@caretwire/agent/AgentError"
import { fork, type Place, turnsOf } from "@caretwire/agent/ConversationFork"
import { ConversationStore } from "@caretwire/agent/ConversationStore"
import { type Message, textOf } from "@caretwire/agent/Message"
import * as Undo from "@caretwire/tools/Undo"
import { withoutAttachments } from "@caretwire/tools/shared/Attachments"
import * as Effect from "effect/Effect"
import { misuse } from "../failures.ts"
import { count } from "../output/describe.ts"
import type { Screen } from "../output/Screen.ts"
import type { Input } from "./input.ts"
import { undoInChat } from "./undo.ts"

export interface Rewind {
  readonly conversation: string
  /** The name of the copy. */
  readonly name: string
  readonly turns: number
  /** The workspace's folder, if the chat has one. */
  readonly root: string | undefined
}

/** Sending it again attaches its files again. */
const asTyped = (prompt: Message | undefined): string => {
  const part = prompt?.role === "user" ? prompt.content[0] : undefined
  return part?.type === "text" ? withoutAttachments(part.text) : ""
}

/** A turn that was copied from another conversation made its changes under that one's name, so its prompt tells. */
const isWorkOf = (change: Undo.Turn, { record }: Place, prompt: Message | undefined, conversation: string): boolean =>
  record !== undefined &&
  change.startedAt >= record.startedAt &&
  change.startedAt <= record.updatedAt &&
  (change.conversation === conversation || Boolean(change.prompt && prompt && textOf(prompt).startsWith(change.prompt)))

/** Gives the first prompt that was taken back, or undefined if nothing was. */
export const rewind = Effect.fnUntraced(function* (
  { conversation, name, turns, root }: Rewind,
  screen: Screen,
  input: Input,
): Effect.fn.Return<string | undefined, AgentError, ConversationStore> {
  const source = yield* ConversationStore.use((store) => store.read(conversation))
  const all = source ? turnsOf(source) : []
  if (source === undefined || all.length < turns)
    return void screen.tell(`This conversation has ${count(all.length, "turn")}, so nothing was rewound.`)
  const dropped = all.slice(-turns)
  const prompts = dropped.map(({ from }) => source.messages[from])
  if (root !== undefined) {
    const changes = yield* Effect.mapError(Undo.list({ root }), (error) => misuse(error.message, error))
    for (const change of changes)
      if (change.status !== "undone" && dropped.some((place, at) => isWorkOf(change, place, prompts[at], conversation)))
        yield* undoInChat("undo", { root, turn: change.id }, screen, input)
    if (dropped.some(({ record }) => record === undefined))
      screen.tell("It is not known which files an imported or older turn changed. /undo takes changes back.")
  }
  yield* fork(conversation, { name, upTo: all.length - turns })
  screen.tell(`Rewound ${count(turns, "turn")}. This is now conversation ${name}, and ${conversation} stays as it was.`)
  return asTyped(prompts[0])
})
