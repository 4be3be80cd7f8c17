/** Reads a `hooks.json`. */
import type { AgentError } from "@caretwire/agent/AgentError"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import { unknownOption } from "@caretwire/agent/shared/Nearest"
import * as UserJson from "@caretwire/agent/shared/UserJson"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { TrustedCommand } from "../permissions/TrustedCommand.ts"

export const HOOKS_FILE = ".cursor/hooks.json"

const DEFAULT_TIMEOUT_SECONDS = 60
const DEFAULT_LOOP_LIMIT = 5
/** Also for `loop_limit: null`, since every turn must end. */
const MAX_LOOP_LIMIT = 100

const EVENTS = [
  "preToolUse",
  "postToolUse",
  "postToolUseFailure",
  "beforeShellExecution",
  "afterShellExecution",
  "beforeMCPExecution",
  "afterMCPExecution",
  "beforeReadFile",
  "afterFileEdit",
  "beforeSubmitPrompt",
  "stop",
] as const
export type Event = (typeof EVENTS)[number]

export interface Hook {
  readonly event: Event
  readonly command: string
  readonly matcher: string | undefined
  readonly timeoutMs: number
  readonly failClosed: boolean
  readonly loopLimit: number
}

export interface Config {
  readonly hooks: ReadonlyArray<Hook>
  /** What the file has and is not served. */
  readonly warnings: ReadonlyArray<string>
}

const maybe = <S extends Schema.Top>(schema: S): Schema.optional<Schema.NullOr<S>> =>
  Schema.optional(Schema.NullOr(schema))

const FIELDS = {
  type: maybe(Schema.String),
  command: maybe(Schema.String),
  prompt: Schema.optional(Schema.Unknown),
  matcher: maybe(Schema.String),
  timeout: maybe(Schema.Finite.check(Schema.isGreaterThan(0))),
  failClosed: maybe(Schema.Boolean),
  loop_limit: maybe(Schema.Int.check(Schema.isGreaterThanOrEqualTo(0))),
}

const Entry = Schema.StructWithRest(Schema.Struct(FIELDS), [Schema.Record(Schema.String, Schema.Unknown)])

const File = Schema.Struct({
  version: Schema.optional(Schema.Literal(1)),
  hooks: Schema.Record(Schema.String, Schema.NullOr(Schema.Array(Entry))),
})

export const parseHooks = Effect.fnUntraced(function* (
  file: string,
  text: string,
): Effect.fn.Return<Config, AgentError> {
  const [hooks, warnings, unserved]: [Array<Hook>, Array<string>, Array<string>] = [[], [], []]
  if (text.trim() === "") return { hooks, warnings }
  const decoded = yield* UserJson.decode(File, file, text)
  // JSON keeps only the last of two equal keys, as a careless merge leaves them.
  const plain = text.replace(/^\s*\/\/.*/gm, "")
  const twice = ["hooks", ...EVENTS].find((key) => plain.split(new RegExp(`"${key}"\\s*:\\s*[[{]`), 3).length > 2)
  if (twice !== undefined) return yield* invalidInput(`${file} has the key "${twice}" twice. Join the two.`)
  for (const [name, entries] of Object.entries(decoded.hooks)) {
    const event = EVENTS.find((served) => served === name.trim())
    for (const [index, entry] of (entries ?? []).entries()) {
      const { type, command, matcher, timeout, failClosed, loop_limit: loops = DEFAULT_LOOP_LIMIT } = entry
      const where = `${file}: hooks.${name}.${index}`
      if (event === undefined || (type ?? "command") !== "command") {
        unserved.push(event === undefined ? name : `type "${type}" in ${name}`)
        continue
      }
      if (!command?.trim()) return yield* invalidInput(`${where} has no command.`)
      const problem = unknownOption(entry, FIELDS)
      if (problem !== undefined) warnings.push(`${where}: ${problem}`)
      hooks.push({
        event,
        command,
        matcher: matcher?.trim() && matcher.trim() !== "*" ? matcher : undefined,
        timeoutMs: (timeout ?? DEFAULT_TIMEOUT_SECONDS) * 1000,
        failClosed: failClosed ?? false,
        loopLimit: Math.min(loops ?? Infinity, MAX_LOOP_LIMIT),
      })
    }
  }
  if (unserved.length > 0)
    warnings.push(`These hooks of ${file} are not served, and never run: ${[...new Set(unserved)].join(", ")}.`)
  return { hooks, warnings }
})

export const grantsOf = ({ hooks }: Config): Array<string> =>
  hooks.map(({ event, command }) => `On ${event}, run: ${command}`)

export const commandsOf = ({ hooks }: Config, project: string): Array<TrustedCommand> =>
  hooks.map(({ command }) => ({
    words: [command.replace(/"?\$\{?(CURSOR|CLAUDE)_PROJECT_DIR\}?"?/g, () => project)],
    cwd: project,
    files: [],
  }))
