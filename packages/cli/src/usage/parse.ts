/** Reads the command line. */
import { suggestion } from "@caretwire/agent/shared/Nearest"
import { parseArgs } from "node:util"
import { VERSION } from "@caretwire/protocol/shared/version"
import type { ChoiceOf, Invocation } from "../Command.ts"
import { type Command, commands } from "./commands.ts"
import { type Flag, type FlagName, flags } from "./flags.ts"
import { helpFor, overview } from "./help.ts"

const UNITS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 }

export type Parsed =
  | { readonly _tag: "Invocation"; readonly command: Command; readonly args: Invocation }
  | { readonly _tag: "Text"; readonly text: string }
  | { readonly _tag: "Misuse"; readonly message: string; readonly isJson: boolean }

const toMillis = (text: string): number => {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)(ms|s|m|h)$/.exec(text) ?? []
  return Number(amount) * (UNITS[unit] ?? Number.NaN)
}

/** What a flag's value should have been, if it is wrong. */
const wanted = ({ takes }: Flag, value: string): string | undefined => {
  if (typeof takes === "object") return takes.includes(value) ? undefined : `one of ${takes.join(", ")}`
  if (takes === "N") return /^\d{1,15}$/.test(value) ? undefined : "a whole number"
  if (takes === "TIME") return toMillis(value) > 0 ? undefined : "a time above zero, such as 500ms, 90s or 5m"
  return value === "" && takes !== "TEXT" ? "a value" : undefined
}

/** The flag's value is left out of the message, since it may be a secret. */
const unknownFlag = (name: string, command: Command, argument: string): string => {
  const [typed = ""] = argument.split(/[=\s]/)
  const hint = suggestion(typed.replace(/^-+/, ""), [...command.flags, "help"], "--")
  const isText = command.operands !== undefined && /^[^=]*\s/.test(argument)
  return `${name} has no flag ${typed}.${isText ? " Put -- before an operand that starts with a dash." : hint}`
}

/** `texts` gives each flag's checked values. */
export const invocation = (
  operands: ReadonlyArray<string>,
  synopsis: string,
  texts: Invocation["texts"],
): Invocation => {
  const text = (flag: FlagName): string | undefined => texts(flag).at(-1)
  return {
    operands,
    synopsis,
    has: (flag) => texts(flag).length > 0,
    texts,
    text,
    choice: <Name extends FlagName>(flag: Name) => text(flag) as ChoiceOf<Name> | undefined,
    number: (flag) => {
      const value = text(flag)
      return value === undefined ? undefined : /^\d+$/.test(value) ? Number(value) : toMillis(value)
    },
  }
}

/** Throws at a wrong flag or operand. */
const read = (name: string, command: Command, args: Array<string>): Parsed => {
  const options = Object.fromEntries(
    command.flags.map((flag) => [
      flag,
      { type: "takes" in flags[flag] ? "string" : "boolean", multiple: true } as const,
    ]),
  )
  const help = { type: "boolean", short: "h", multiple: true } as const
  const config = { args, options: { ...options, help }, allowPositionals: true }
  for (const token of parseArgs({ ...config, strict: false, tokens: true }).tokens)
    if (token.kind === "option" && !Object.hasOwn(config.options, token.name))
      throw new Error(unknownFlag(name, command, args[token.index] ?? token.rawName))
  const { values, positionals } = parseArgs(config)
  if (values.help) return { _tag: "Text", text: helpFor(name, command) }

  const given = new Map(Object.entries(values).map(([flag, list]) => [flag, list.map(String)]))
  const texts = (flag: FlagName): Array<string> => given.get(flag) ?? []
  for (const flag of command.flags) {
    const problem = texts(flag)
      .map((value) => wanted(flags[flag], value))
      .find(Boolean)
    if (problem !== undefined) throw new Error(`--${flag} takes ${problem}.`)
  }
  const [operands = "no operands", least = 0, most = 0] = command.operands ?? []
  if (positionals.length < least || positionals.length > most) throw new Error(`${name} takes ${operands}.`)
  // Otherwise a second file name would be run as a program.
  const ownOperands = positionals.length - (args.includes("--") ? args.length - args.indexOf("--") - 1 : 0)
  if (operands.includes("-- COMMAND") && ownOperands > least) throw new Error(`${name} takes ${operands}.`)
  return { _tag: "Invocation", command, args: invocation(positionals, operands, texts) }
}

export const parse = (argv: ReadonlyArray<string>): Parsed => {
  const [name, ...args] = argv
  const misuse = (message: string): Parsed => ({ _tag: "Misuse", message, isJson: argv.includes("--json") })
  if (name === undefined) return misuse(overview())
  if (name === "help" && args[0] !== undefined) return parse([args[0], "--help"])
  if (["help", "--help", "-h"].includes(name)) return { _tag: "Text", text: overview() }
  if (["--version", "-v"].includes(name)) return { _tag: "Text", text: VERSION }
  const command = Object.hasOwn(commands, name) ? commands[name] : undefined
  if (command === undefined)
    return misuse(
      `There is no command ${JSON.stringify(name)}.${suggestion(name, Object.keys(commands))}\nSee \`caretwire --help\`.`,
    )
  try {
    return read(name, command, args)
  } catch (error) {
    return misuse(`${error instanceof Error ? error.message : String(error)}\nSee \`caretwire ${name} --help\`.`)
  }
}
