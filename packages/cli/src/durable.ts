/** From `--turn`, `--suspend`, `--approve` and `--decline` to a turn's options, and from a suspension to the next command. */
import type { AgentError } from "@caretwire/agent/AgentError"
import { ConversationStore } from "@caretwire/agent/ConversationStore"
import { textOf } from "@caretwire/agent/Message"
import * as Policy from "@caretwire/agent/Policy"
import type * as Turn from "@caretwire/agent/Turn"
import type { Permissions } from "@caretwire/tools/Permissions"
import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import type { Invocation } from "./Command.ts"
import { misuse } from "./failures.ts"
import { reveal, revealLine } from "./output/clean.ts"
import { commandLine } from "./output/shellWords.ts"
import { type FlagName, flags } from "./usage/flags.ts"

export const durableOf = Effect.fnUntraced(function* (
  args: Invocation,
  conversation: string | undefined,
): Effect.fn.Return<Pick<Turn.Options, "turn" | "decisions">, AgentError> {
  const given = (["turn", "suspend", "approve", "decline"] as const).find(args.has)
  if (given !== undefined && conversation === undefined) return yield* misuse(`--${given} needs --conversation NAME.`)
  const [approved, declined] = [args.texts("approve"), args.texts("decline")]
  const both = approved.find((id) => declined.includes(id))
  if (both !== undefined) return yield* misuse(`The call ${both} cannot be both approved and declined.`)
  const decisions = [
    ...approved.map((id) => [id, Policy.allow] as const),
    ...declined.map((id) => [id, Policy.declineByPerson()] as const),
  ]
  return { turn: args.text("turn"), decisions: decisions.length > 0 ? Object.fromEntries(decisions) : undefined }
})

const later: Policy.Policy = (call) => Effect.succeed(call.needsApproval ? Policy.suspend : Policy.allow)

/** What the rules do not decide is left for later. */
export const suspending = (permissions: Permissions | undefined): Policy.Policy => permissions?.policy(later) ?? later

/** A file that a prompt mentions may have changed since its turn began, and the same command line must still resume it. */
export const withAttachments = Effect.fnUntraced(function* (
  { conversation, turn }: Pick<Turn.Options, "conversation" | "turn">,
  prompt: string,
  attachments: string,
): Effect.fn.Return<Pick<Turn.Options, "prompt" | "images">, AgentError, ConversationStore> {
  const whole = { prompt: prompt + attachments }
  if (conversation === undefined || turn === undefined || !/(^|\s)[@/]\S/.test(prompt)) return whole
  const stored = yield* ConversationStore.use((store) => store.read(conversation))
  const record = stored?.turns.get(turn)
  const first = record?.span ? stored?.messages[record.span.from] : record?.prompt
  return first && textOf(first).startsWith(`${prompt}\n\n`) ? { prompt: undefined, images: undefined } : whole
})

const indented = (text: string): Array<string> =>
  reveal(text)
    .trimEnd()
    .split("\n")
    .map((line) => `    ${line}`)

/** Nothing is cut short, since a person can only approve what they have seen. */
export const waitingLines = (calls: ReadonlyArray<Policy.Call>): Array<string> =>
  calls.flatMap(({ id, name, args, diff, caution }) => [
    revealLine(`  ${id}  ${name} ${JSON.stringify(diff ? { path: args["path"] } : args)}`),
    ...(diff ? indented(diff) : []),
    ...(caution ? indented(caution) : []),
  ])

/** What the stored turn has already, or what belongs to one command alone. */
const NOT_REPEATED: ReadonlyArray<FlagName> = [
  "conversation",
  "continue",
  "turn",
  "approve",
  "decline",
  "image",
  "record",
  "record-content",
  "force",
]

/** A value that begins with a dash would be taken for a flag. */
const flagWords = (flag: FlagName, value: string): Array<string> => {
  if (!("takes" in flags[flag])) return [`--${flag}`]
  // It may hold a password.
  if (flag === "database-url") return [`--${flag}`, "URL"]
  return value.startsWith("-") ? [`--${flag}=${value}`] : [`--${flag}`, value]
}

const wordsOf = (args: Invocation, names: ReadonlyArray<FlagName>): Array<string> =>
  names.flatMap((flag) => args.texts(flag).flatMap((value) => flagWords(flag, value)))

/** The calls that wait, and the commands that go on from there. */
export const suspensionText = (
  args: Invocation,
  conversation: string,
  { turn, calls }: Extract<AgentError["reason"], { _tag: "Suspended" }>,
): string => {
  const kept = Struct.keys(flags).filter((flag) => !NOT_REPEATED.includes(flag))
  const run = [...flagWords("conversation", conversation), ...flagWords("turn", turn), ...wordsOf(args, kept)]
  const approvals = calls.flatMap(({ id }) => flagWords("approve", id))
  const names = [conversation, turn]
  const cancel = [
    ...wordsOf(args, ["database-url"]),
    ...(names.some((name) => name.startsWith("-")) ? ["--"] : []),
    ...names,
  ]
  const command = (words: ReadonlyArray<string>): string => `  ${revealLine(commandLine(["caretwire", ...words]))}`
  return [
    ...(calls.length > 0
      ? ["The conversation is suspended until these calls are decided:", ...waitingLines(calls)]
      : ["The conversation has a turn that has yet to act on its decisions."]),
    calls.length > 0 ? "To go on, with --decline in place of --approve for a call that should not run:" : "To go on:",
    command(["run", ...run, ...approvals]),
    "To cancel the turn:",
    command(["conversations", "cancel", ...cancel]),
  ].join("\n")
}
