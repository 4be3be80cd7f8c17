/** The two contracts of a program that is started for each turn. `docs/check.md` describes them. */
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import * as Effect from "effect/Effect"
import type { Feature } from "../../Glue.ts"
import { find } from "../moves.ts"
import { OUTSIDE } from "../pace.ts"
import { type Assignment, type Contract, type Ending, plainEnding, type StartTurn } from "./Contract.ts"
import type { Output } from "./Output.ts"
import { launch, scratchHome, script } from "./program.ts"

const ERROR_EXITS = [2, 3, 4, 5, 6]
const PLAIN_TYPES = ["text", "thinking", "retry"]

interface Terms {
  readonly supports: Contract["supports"]
  /** The types of the events that count. */
  readonly types: ReadonlyArray<string>
  readonly invocation: (assignment: Assignment, home: string) => { argv: ReadonlyArray<string>; input?: string }
  readonly endingOf: (exit: number | string, output: Output, isCancelled: boolean) => Ending
}

const perTurn = ({ supports, types, invocation, endingOf }: Terms): Contract => ({
  supports,
  open: Effect.map(scratchHome, (home): StartTurn =>
    Effect.fnUntraced(function* (assignment) {
      const { output, variables } = assignment
      const { exited, interrupt } = yield* launch({
        ...invocation(assignment, home),
        home,
        variables,
        onStdout: (chunk) => output.readStdout(chunk, types),
        onStderr: (chunk) => output.readStderr(chunk),
      })
      let isCancelled = false
      return {
        cancel: () => void (isCancelled ||= interrupt()),
        ended: Effect.map(exited, (exit) => {
          // The last line needs no line end, unless a signal cut it short.
          if (exit !== "SIGINT") output.readStdout("\n", types)
          return { ...endingOf(exit, output, isCancelled), exit }
        }),
      }
    }),
  ),
})

export const smallContract = (argv: ReadonlyArray<string>, supports: ReadonlyArray<Feature>): Contract =>
  perTurn({
    supports,
    types: PLAIN_TYPES,
    invocation: ({ request }) => ({ argv, input: `${JSON.stringify(request)}\n` }),
    endingOf: (exit, output, isCancelled) => ({
      ending: typeof exit === "string" && !isCancelled ? "crash" : plainEnding(output, isCancelled, exit === 0),
      reason: exit === 0 ? undefined : `It exited with ${exit}.`,
    }),
  })

const flagsFor = ({ plan: { moves, conversation }, request }: Assignment, home: string): Array<string> => {
  const [timeout, retries] = [find(moves, "timeout"), find(moves, "retries")]
  const tool = (find(moves, "call") ?? find(moves, "reuse")) && request.tools[0]
  const mcpConfig = join(home, "mcp.json")
  if (tool) {
    const checker = { command: process.execPath, args: [script("mcpServer"), JSON.stringify(tool)] }
    writeFileSync(mcpConfig, JSON.stringify({ mcpServers: { checker } }))
  }
  return [
    ["--json", "--base-url", request.baseUrl, "--conversation", conversation],
    ["--idle-timeout", `${request.idleTimeoutMs}ms`],
    tool ? ["--mcp-config", mcpConfig] : [],
    timeout ? ["--timeout", `${Math.ceil(timeout.ms * OUTSIDE.scale)}ms`] : [],
    retries ? ["--retries", String(retries.count)] : [],
  ].flat()
}

export const fullContract = (argv: ReadonlyArray<string>): Contract =>
  perTurn({
    supports: undefined,
    types: [...PLAIN_TYPES, "tool-call", "tool-result", "finish", "error", "not-json"],
    invocation: (assignment, home) => ({
      argv: [...argv, "run", ...flagsFor(assignment, home), assignment.request.prompt],
    }),
    endingOf: (exit, { events }, isCancelled) => {
      const last = events.at(-1)?.type
      if (exit === 0) return { ending: "finish" }
      if (isCancelled && (exit === 130 || exit === "SIGINT")) return { ending: "cancelled" }
      if (!ERROR_EXITS.includes(Number(exit)) || last !== "error")
        return { ending: "crash", reason: `It exited with ${exit} after ${last ? `a ${last} event` : "no event"}.` }
      events.pop()
      return { ending: "error", reason: `It exited with ${exit}.` }
    },
  })
