import { table } from "../output/table.ts"
import { type Command, commands } from "./commands.ts"
import { type Flag, flags } from "./flags.ts"

export const overview = (): string =>
  [
    "caretwire: an unofficial client, simulator and protocol checker for Cursor's agent service.",
    "Usage: caretwire COMMAND [FLAGS]",
    table(
      Object.entries(commands).map(([name, { summary }]) => [name, summary]),
      "  ",
    ),
    "Try `caretwire run --sim hello`, which needs no account. `caretwire COMMAND --help` lists a command's flags.",
  ].join("\n\n")

export const helpFor = (name: string, command: Command): string => {
  const rows = command.flags.map((flag) => {
    const { takes = [], help }: Flag = flags[flag]
    return [`--${flag} ${[takes].flat().join("|")}`, help]
  })
  const usage = `Usage: caretwire ${name} [FLAGS] ${command.operands?.[0] ?? ""}`.trimEnd()
  return [`${command.summary}.`, usage, table(rows, "  ")].join("\n\n")
}
