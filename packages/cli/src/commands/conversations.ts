import * as Agent from "@caretwire/agent/Agent"
import * as ConversationFile from "@caretwire/agent/ConversationFile"
import * as ConversationFork from "@caretwire/agent/ConversationFork"
import { ConversationStore } from "@caretwire/agent/ConversationStore"
import { type Message, textOf } from "@caretwire/agent/Message"
import * as TurnRecord from "@caretwire/agent/TurnRecord"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { forget } from "../chat/history.ts"
import type { Command, Invocation } from "../Command.ts"
import { waitingLines } from "../durable.ts"
import { type Failure, misuse } from "../failures.ts"
import { checkIsFree, readChunks, writeText } from "../files.ts"
import { count } from "../output/describe.ts"
import { revealLine } from "../output/clean.ts"
import { print, printJson, writeJson } from "../output/print.ts"
import { table } from "../output/table.ts"
import { withServices } from "../services.ts"
import { copySession, forgetSession } from "../sessions.ts"

type Action = Effect.Effect<void, Failure, ConversationStore | Agent.Agent>

const notFound = (name: string): Action =>
  Effect.fail(misuse(`There is no conversation ${JSON.stringify(name)}. See \`caretwire conversations list\`.`))

const toText = (message: Message): string => {
  const parts = message.content.map((part) => {
    if (part.type === "image") return `[${part.mediaType}, ${part.data.length} bytes]`
    if (part.type === "tool-call") return `→ ${part.name} ${JSON.stringify(part.args)}`
    return part.type === "thinking" ? `(thinking) ${part.text}` : part.text
  })
  const label = message.role === "tool" ? `tool ${message.name}${message.isError ? " (failed)" : ""}` : message.role
  return `${label}:\n${parts.join("\n").replace(/^/gm, "  ")}`
}

const list = (args: Invocation): Action =>
  Effect.flatMap(
    ConversationStore.use((store) => store.list),
    (summaries) => {
      if (args.has("json")) return printJson({ conversations: summaries })
      if (summaries.length === 0) return print("There are no stored conversations.")
      return print(table(summaries.map(({ name, updatedAt }) => [new Date(updatedAt).toISOString(), name])))
    },
  )

const turnLines = (record: TurnRecord.TurnRecord): Array<string> => {
  const { id, status, error } = record
  const why = status === "failed" && error ? ` (${error.reason._tag})` : ""
  return [revealLine(`turn ${id}: ${status}${why}`), ...waitingLines(TurnRecord.undecided(record))]
}

const show = (name: string): Action =>
  Effect.gen(function* () {
    const store = yield* ConversationStore
    const found = yield* store.read(name)
    if (found === undefined) return yield* notFound(name)
    for (const [index, message] of found.messages.entries())
      yield* print(`${index === 0 ? "" : "\n"}${toText(message)}`)
    if (found.messages.length > 0 && found.turns.size > 0) yield* print("")
    for (const record of found.turns.values()) {
      // Only this knows whether a running turn's process is still there.
      const now = record.status === "running" ? yield* store.turn(name, record.id) : undefined
      yield* print(turnLines(now ?? record).join("\n"))
    }
  })

/** Without an id, the latest turn that has not ended. */
const cancel = (args: Invocation, name: string, id: string | undefined): Action =>
  Effect.gen(function* () {
    const found = yield* ConversationStore.use((store) => store.read(name))
    if (found === undefined) return yield* notFound(name)
    const turn = id ?? [...found.turns.values()].findLast(({ status }) => TurnRecord.isUnfinished(status))?.id
    if (turn === undefined) return yield* misuse(`The conversation ${JSON.stringify(name)} has no unfinished turn.`)
    const { status } = yield* Agent.cancel({ conversation: name, turn })
    if (status !== "cancelled") return yield* misuse(`The turn ${JSON.stringify(turn)} has ${status} already.`)
    return yield* args.has("json") ? printJson({ cancelled: turn }) : print(`Cancelled ${revealLine(turn)}.`)
  })

const exportTo = (name: string, file = "-", isForced = false): Action => {
  const chunks = ConversationFile.exportStream(name)
  if (file === "-") return Stream.runForEach(chunks, writeJson)
  return checkIsFree(file, isForced).pipe(
    Effect.andThen(Stream.toAsyncIterableEffect(chunks)),
    Effect.flatMap((text) => writeText(file, text)),
  )
}

const importFrom = (args: Invocation, file: string): Action =>
  Effect.flatMap(
    ConversationFile.importStream(readChunks(file), { file, name: args.text("name"), replace: args.has("force") }),
    (name) =>
      Effect.andThen(
        forgetSession(args, name),
        args.has("json") ? printJson({ imported: name }) : print(`Imported ${name}.`),
      ),
  )

/** A job's id may be a number, so an id goes before a turn's number. */
const fork = (args: Invocation, original: string, name: string, turn: string | undefined): Action =>
  Effect.gen(function* () {
    const store = yield* ConversationStore
    const isNumber = turn !== undefined && /^-?\d+$/.test(turn) && (yield* store.turn(original, turn)) === undefined
    const turns = yield* ConversationFork.fork(original, { name, upTo: isNumber ? Number(turn) : turn })
    yield* copySession(args, original, name)
    yield* args.has("json") ? printJson({ forked: name, turns }) : print(`Copied ${count(turns, "turn")} to ${name}.`)
  })

const remove = (args: Invocation, name: string): Action =>
  Effect.gen(function* () {
    const store = yield* ConversationStore
    // A damaged conversation can be deleted too.
    const messages = (yield* Effect.orElseSucceed(store.read(name), () => undefined))?.messages ?? []
    const wasThere = yield* store.remove(name)
    yield* forgetSession(args, name)
    const hadLines = yield* forget(name, messages.filter(({ role }) => role === "user").map(textOf))
    const Undo = yield* Effect.promise(() => import("@caretwire/tools/Undo"))
    const turns = yield* Effect.mapError(Undo.forget(name), (error) =>
      misuse(`The conversation is gone, but its prompts may still be in undo's store. ${error.message}`, error),
    )
    if (!wasThere && !hadLines && turns === 0) return yield* notFound(name)
    return yield* args.has("json") ? printJson({ deleted: name }) : print(`Deleted ${name}.`)
  })

export const conversations: Command = withServices((args) => {
  const [action = "list", subject, file, turn] = args.operands
  if (action === "fork" && subject !== undefined && file !== undefined) return fork(args, subject, file, turn)
  if (action === "list" && subject === undefined) return list(args)
  if (action === "export" && subject !== undefined && turn === undefined)
    return exportTo(subject, file, args.has("force"))
  if (action === "cancel" && subject !== undefined) return cancel(args, subject, file)
  if (subject !== undefined && file === undefined) {
    if (action === "show") return args.has("json") ? exportTo(subject) : show(subject)
    if (action === "import") return importFrom(args, subject)
    if (action === "delete") return remove(args, subject)
  }
  return Effect.fail(misuse(`conversations takes ${args.synopsis}.`))
})
