/** What a turn knows of background commands: when their tools are offered, which reads wait for one, and which have ended. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { type Message, textOf, type UserMessage } from "../../Message.ts"
import { type Background, type BackgroundCommand, type Request, WorkspaceError } from "../../Workspace.ts"
import { is, type Offering, type Tagged } from "./Builtin.ts"

export const offersBackground = ({ workspace }: Offering): boolean =>
  workspace?.hasBackground === true && workspace.possible.includes("shell")

export const noBackground = (): Effect.Effect<never, WorkspaceError> =>
  Effect.fail(
    new WorkspaceError({ reason: { _tag: "Denied" }, message: "This workspace runs no command in the background." }),
  )

/** The service waits for a command by reading its file again and again. */
export const readsTerminal = (request: Tagged, folder: string | undefined): boolean =>
  is<Extract<Request, { _tag: "Read" }>>(request, "Read") &&
  Boolean(folder) &&
  request.path.replace(/[/\\]\d+\.txt$/, "") === folder &&
  request.path !== folder

const isMoved = Schema.is(
  Schema.Struct({ result: Schema.Struct({ exit: Schema.TaggedStruct("Backgrounded", { id: Schema.Number }) }) }),
)

const NOTE = "\n\n<system_notification>\n"
const TOLD = /^Background command (\d+) has ended/gm

/** The commands that went to the background in this history, and whose end it does not tell of. */
const believedRunning = (history: ReadonlyArray<Message>): Set<number> => {
  const ids = new Set<number>()
  for (const message of history) {
    if (message.role === "tool" && message.name === "bash") {
      const exact = message.memo?.exact
      if (isMoved(exact)) ids.add(exact.result.exit.id)
    } else if (message.role === "user" && ids.size > 0)
      for (const [, id] of textOf(message).matchAll(TOLD)) ids.delete(Number(id))
  }
  return ids
}

const NAMED_CHARS = 200

const lineOf = (id: number, known: BackgroundCommand | undefined): string => {
  const ended = `Background command ${id} has ended`
  if (known === undefined) return `${ended}, at the latest when its workspace closed. Its output is no longer kept.`
  const how = known.status === "aborted" ? "was stopped" : `exited with code ${known.exitCode}`
  return `${ended}: ${JSON.stringify(known.command.slice(0, NAMED_CHARS))} ${how}. Its output is in ${known.file}.`
}

/** Adds to a prompt which commands have ended. It goes by the history, so a failed turn or a restart loses no news. */
export const withEndedCommands = (
  prompt: UserMessage,
  history: ReadonlyArray<Message>,
  background: Background,
): Effect.Effect<UserMessage> =>
  Effect.map(background.list, (commands) => {
    const lines = [...believedRunning(history)].flatMap((id) => {
      const known = commands.find((command) => command.id === id)
      return known?.status === "running" ? [] : [lineOf(id, known)]
    })
    const text = `${NOTE}${lines.join("\n")}\n</system_notification>`
    return lines.length === 0 ? prompt : { ...prompt, content: [...prompt.content, { type: "text", text }] }
  })
