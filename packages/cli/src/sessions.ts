/**
 * What the command line keeps beside a stored conversation: its title, its model and its workspace. It is one small file
 * on this machine, and no part of an export, so a conversation from elsewhere can never choose a folder to read.
 */
import { hash } from "node:crypto"
import { readFile } from "node:fs/promises"
import { join, resolve } from "node:path"
import { isDeepStrictEqual } from "node:util"
import type { AgentError } from "@caretwire/agent/AgentError"
import { ConversationStore } from "@caretwire/agent/ConversationStore"
import type { Message } from "@caretwire/agent/Message"
import * as PrivateFile from "@caretwire/auth/shared/PrivateFile"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import type { Invocation } from "./Command.ts"
import { misuse } from "./failures.ts"
import { cleanLine } from "./output/clean.ts"
import { preview } from "./output/describe.ts"
import { databaseUrlOf, modelOf } from "./services.ts"
import { type FlagName, flags } from "./usage/flags.ts"
import { invocation } from "./usage/parse.ts"

const VERSION = 1
const MODEL_FLAGS = ["model", "effort", "fast", "max-mode", "context"] as const

/**
 * The flags that are kept. Giving the first of a group drops the whole kept group. No permission is among them, but a
 * workspace never comes back without what narrowed it.
 */
const KEPT: ReadonlyArray<readonly [FlagName, ...Array<FlagName>]> = [
  MODEL_FLAGS,
  ["workspace", "deny", "send", "no-mcp", "no-hooks", "no-undo"],
]

const Session = Schema.Struct({
  title: Schema.String,
  /** Where the command was run. */
  directory: Schema.String,
  flags: Schema.Record(Schema.String, Schema.Array(Schema.String)),
  /** The mode in which an editor left it. */
  mode: Schema.optional(Schema.String),
})
export type Session = typeof Session.Type

const decodeVersion = Schema.decodeUnknownOption(Schema.fromJsonString(Schema.Struct({ version: Schema.Number })))
const decodeSession = Schema.decodeUnknownOption(Schema.fromJsonString(Session))

/** Two stores may each have a conversation of one name. */
const pathOf = (args: Invocation, name: string): Effect.Effect<string, PrivateFile.FileError> => {
  const database = URL.parse(databaseUrlOf(args) ?? "")
  const key = JSON.stringify([database ? database.host + database.pathname : "", name])
  return Effect.map(PrivateFile.userDirectory("data"), (data) => join(data, "sessions", `${hash("sha256", key)}.json`))
}

/** One that is missing or damaged keeps nothing. */
export const readSession = Effect.fnUntraced(function* (
  args: Invocation,
  name: string,
): Effect.fn.Return<Session | undefined, AgentError> {
  const [path, text] = yield* pathOf(args, name).pipe(
    Effect.flatMap((file) => PrivateFile.attempt(async () => [file, (await readFile(file, "utf8")).trim()])),
    Effect.orElseSucceed(() => []),
  )
  if (Option.exists(decodeVersion(text), ({ version }) => version > VERSION))
    return yield* misuse(`${path} is from a newer version of caretwire.`)
  return Option.getOrUndefined(decodeSession(text))
})

export const forgetSession = (args: Invocation, name: string): Effect.Effect<void, AgentError> =>
  Effect.flatMap(pathOf(args, name), PrivateFile.remove).pipe(
    Effect.mapError((error) =>
      misuse(`The conversation's title and settings were not removed. ${error.message}`, error),
    ),
    Effect.asVoid,
  )

const writeSession = (args: Invocation, name: string, session: Session): Effect.Effect<void, PrivateFile.FileError> =>
  Effect.flatMap(pathOf(args, name), (path) =>
    PrivateFile.write(path, `${JSON.stringify({ version: VERSION, ...session })}\n`),
  )

/** A fork goes on with the model and the workspace of its original. */
export const copySession = Effect.fnUntraced(function* (
  args: Invocation,
  from: string,
  to: string,
): Effect.fn.Return<void, AgentError> {
  const session = yield* readSession(args, from)
  if (session === undefined) return yield* forgetSession(args, to)
  yield* Effect.mapError(writeSession(args, to, session), (error) =>
    misuse(`The conversation was copied, but its model and workspace were not. ${error.message}`, error),
  )
})

const titleOf = (prompt: string): string => preview(cleanLine(prompt.trim().split("\n", 1)[0] ?? ""))

/** A prompt's first line, which is the user's own: what is attached or added comes after it. */
export const firstLine = ({ content: [part] }: Message): string => titleOf(part?.type === "text" ? part.text : "")

export const firstTitle = (messages: ReadonlyArray<Message>): string | undefined => {
  const first = messages.find(({ role }) => role === "user")
  return first && firstLine(first)
}

/** The flags, with those that the session adds, and the added ones as a user would type them. */
export const withSession = (args: Invocation, session: Session | undefined): [Invocation, string] => {
  const added = new Map<FlagName, ReadonlyArray<string>>()
  for (const group of KEPT.filter(([first]) => !args.has(first)))
    for (const flag of group) {
      const values = (session?.flags[flag] ?? []).filter((value) => !args.texts(flag).includes(value))
      if (values.length > 0 && (flag === "deny" || !args.has(flag))) added.set(flag, values)
    }
  const words = [...added].flatMap(([flag, values]) =>
    values.map((value) => ("takes" in flags[flag] ? `--${flag} ${value}` : `--${flag}`)),
  )
  return [withFlags(args, (flag) => [...(added.get(flag) ?? []), ...args.texts(flag)]), words.join(" ")]
}

const withFlags = (args: Invocation, texts: Invocation["texts"]): Invocation =>
  invocation(args.operands, args.synopsis, texts)

/** The settings of one model do not go with another. */
export const withModel = (args: Invocation, model: string): Invocation =>
  withFlags(args, (flag) =>
    flag === "model" ? [model] : MODEL_FLAGS.some((one) => one === flag) ? [] : args.texts(flag),
  )

export const withWorkspace = (args: Invocation, folder: string): Invocation =>
  withFlags(args, (flag) => (flag === "workspace" ? [folder] : args.texts(flag)))

/** Gives the flags to go on with. What was kept for a conversation that is gone does not count. */
export const resume = Effect.fnUntraced(function* (
  args: Invocation,
  name: string | undefined,
  tell: (text: string) => void,
): Effect.fn.Return<Invocation, AgentError, ConversationStore> {
  const session = name === undefined ? undefined : yield* readSession(args, name)
  if (name === undefined || session === undefined) return args
  const stored = yield* ConversationStore.use((store) => store.read(name))
  // A first turn that was stopped early has only its prompt.
  if (!stored?.messages.length && ![...(stored?.turns.values() ?? [])].some(({ prompt }) => prompt)) return args
  const [resumed, added] = withSession(args, session)
  if (added !== "") tell(`Continuing with ${added}`)
  return resumed
})

const keptOf = (args: Invocation): Session["flags"] => {
  const { model } = modelOf(args)
  const workspace = args.text("workspace")
  return {
    ...Object.fromEntries(KEPT.flat().map((flag) => [flag, args.texts(flag)])),
    model: model ? [model] : [],
    workspace: workspace === undefined ? [] : [resolve(workspace)],
  }
}

/** Keeps an editor's mode and model. Before a conversation's first turn there is nothing to keep them with. */
export const keepChoices = (
  args: Invocation,
  name: string,
  mode: string,
  tell: (text: string) => void,
): Effect.Effect<void> =>
  Effect.gen(function* () {
    const earlier = yield* readSession(args, name)
    if (earlier === undefined) return
    const session = { ...earlier, flags: { ...earlier.flags, ...Struct.pick(keptOf(args), MODEL_FLAGS) }, mode }
    if (!isDeepStrictEqual(session, earlier)) yield* writeSession(args, name, session)
  }).pipe(Effect.catch(({ message }) => Effect.sync(() => tell(`The mode and the model were not kept. ${message}`))))

/** Comes before each turn of a stored conversation. It says if the turn will have to wait, and keeps the settings. */
export const beginTurn = Effect.fnUntraced(function* (
  args: Invocation,
  name: string,
  prompt: string,
  tell: (text: string) => void,
): Effect.fn.Return<void, AgentError, ConversationStore> {
  const store = yield* ConversationStore
  const messages = yield* Effect.scoped(store.lease(name, "fail")).pipe(
    Effect.map(({ conversation: { messages } }) => messages),
    // The turn reports any other failure.
    Effect.catch(({ reason }) => {
      if (reason._tag === "ConversationBusy")
        tell(`Waiting for the turn that another process is running in the conversation ${name}.`)
      return Effect.undefined
    }),
  )
  if (messages?.length === 0 && prompt === "") return
  const earlier = messages?.length === 0 ? undefined : yield* readSession(args, name)
  const title = earlier?.title ?? firstTitle(messages ?? []) ?? titleOf(prompt)
  const session: Session = { title, directory: process.cwd(), flags: keptOf(args), mode: earlier?.mode }
  yield* writeSession(args, name, session).pipe(
    Effect.catch(({ message }) => Effect.sync(() => tell(`The model and the workspace were not kept. ${message}`))),
  )
})

/** The conversation that the flags name. `--continue` never takes one from another folder. */
export const conversationOf = Effect.fnUntraced(function* (
  args: Invocation,
): Effect.fn.Return<string | undefined, AgentError, ConversationStore> {
  const [given, other] = (["conversation", "continue", "resume"] as const).filter(args.has)
  if (other !== undefined) return yield* misuse(`--${given} cannot go with --${other}.`)
  if (given !== "continue") return args.text("conversation")
  const here = resolve(args.text("workspace") ?? ".")
  for (const { name } of yield* ConversationStore.use((store) => store.list)) {
    const session = yield* Effect.orElseSucceed(readSession(args, name), () => undefined)
    if (session?.flags["workspace"]?.[0] === here || (!args.has("workspace") && session?.directory === here))
      return name
  }
  return yield* misuse(`No conversation was held in ${here}. \`caretwire chat --resume\` lists them all.`)
})
