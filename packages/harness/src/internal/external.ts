/** Plays a case against any program, through the command line that `docs/check.md` describes. */
import { type ChildProcess, spawn } from "node:child_process"
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { extname, join } from "node:path"
import { fileURLToPath } from "node:url"
import type { Server } from "@caretwire/simulator/LoopbackServer"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { HarnessError } from "../HarnessError.ts"
import type { SeenEvent, Trace, TurnPlan, TurnTrace } from "../Trace.ts"
import { runsOf, secretsOf, stillOpen } from "./observe.ts"
import { REAL } from "./pace.ts"
import { API_KEY, find, mayStall, type Plan, TOKEN } from "./plan.ts"

const HANG = "20 seconds"
/** Short, so that a program which leaves a request unanswered is found out soon. */
const IDLE_MS = 5000
const MAX_OUTPUT = 16 * 1024 * 1024
const ERROR_EXITS = [2, 3, 4, 5, 6]

const EVENT_TYPES = ["text", "thinking", "tool-call", "tool-result", "finish", "error"]

const readJson = Schema.decodeOption(Schema.fromJsonString(Schema.JsonObject))
const asText = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined)

/** Other types and other fields are the program's own business. */
const eventsIn = (line: string): Array<SeenEvent> => {
  const { type, text, id, name } = Option.getOrElse(readJson(line), (): Schema.JsonObject => ({}))
  if (typeof type !== "string") return line.trim() === "" ? [] : [{ type: "not-json" }]
  return EVENT_TYPES.includes(type) ? [{ type, text: asText(text), id: asText(id), name: asText(name) }] : []
}

/** Signals the program's process group, as a terminal does, since the program may be a wrapper around the client. */
const signal = (child: ChildProcess, name: NodeJS.Signals): boolean => {
  try {
    return child.pid !== undefined && process.kill(-child.pid, name)
  } catch {
    return child.kill(name)
  }
}

/** Nothing of the user's reaches the program: no credentials, no stored files, no proxy and no other host. */
const environment = (plan: Plan, home: string, url: string): NodeJS.ProcessEnv => ({
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(CURSOR_|CARETWIRE_|XDG_|OTEL_)|_PROXY$/i.test(name)),
  ),
  ...Object.fromEntries(["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"].map((name) => [name, home])),
  CURSOR_BASE_URL: url,
  ...(plan.usesApiKey ? { CURSOR_API_KEY: API_KEY } : { CURSOR_ACCESS_TOKEN: TOKEN }),
})

const flagsFor = ({ moves, conversation }: TurnPlan, url: string, mcpConfig: string): Array<string> => {
  const [timeout, retries] = [find(moves, "timeout"), find(moves, "retries")]
  return [
    ["--json", "--base-url", url, "--conversation", conversation],
    ["--idle-timeout", `${mayStall(moves) ? REAL.shortIdleMs : IDLE_MS}ms`],
    find(moves, "call") ? ["--mcp-config", mcpConfig] : [],
    timeout ? ["--timeout", `${Math.ceil(timeout.ms * REAL.scale)}ms`] : [],
    retries ? ["--retries", String(retries.count)] : [],
  ].flat()
}

type Outcome = Pick<TurnTrace, "events" | "ending" | "detail">

const runTurn = Effect.fnUntraced(function* (
  [program = "", ...args]: ReadonlyArray<string>,
  env: NodeJS.ProcessEnv,
  turn: TurnPlan,
  hasBegun: () => boolean,
): Effect.fn.Return<Outcome, HarnessError, Scope.Scope> {
  const exited = Deferred.makeUnsafe<number | string | null, HarnessError>()
  const child = yield* Effect.acquireRelease(
    Effect.sync(() => spawn(program, args, { env, detached: true, stdio: ["ignore", "pipe", "pipe"] })),
    (started) =>
      Effect.sync(() => {
        signal(started, "SIGKILL")
        started.stdout.destroy()
        started.stderr.destroy()
      }),
  )
  child.on("close", (code, killer) => Deferred.doneUnsafe(exited, Effect.succeed(code ?? killer)))
  child.on("error", (cause) => {
    const message = `${program} cannot be started: ${cause.message}.`
    Deferred.doneUnsafe(exited, Effect.fail(new HarnessError({ reason: { _tag: "BadTarget" }, message, cause })))
  })

  const cancel = find(turn.moves, "cancel")
  const events: Array<SeenEvent> = []
  let detail = ""
  let isCancelled = false
  const interrupt = (): void => void (isCancelled ||= signal(child, "SIGINT"))
  const keep = (text: string): void => void (detail.length < MAX_OUTPUT && (detail += text))
  child.stderr.setEncoding("utf8").on("data", keep)
  // Not readline, which also ends a line at the U+2028 that JSON leaves as it is.
  let pending = ""
  child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
    keep(chunk)
    if (detail.length >= MAX_OUTPUT) return
    const lines = chunk.split("\n")
    lines[0] = pending + lines[0]
    pending = lines.pop() ?? ""
    for (const line of lines) events.push(...eventsIn(line))
    if (cancel?.after === "events" && events.length >= cancel.count) interrupt()
  })
  if (cancel?.after === "ms") {
    // Counted from the first Run, since a program that is still starting cannot be expected to tidy up.
    const begun = Effect.repeat(Effect.sleep(5), { until: hasBegun })
    yield* Effect.forkScoped(Effect.andThen(begun, Effect.delay(Effect.sync(interrupt), cancel.count * REAL.scale)))
  }

  const exit = yield* Effect.timeoutOption(Deferred.await(exited), HANG)
  if (Option.isNone(exit)) return { events, detail, ending: "hang" }
  if (exit.value !== "SIGINT") events.push(...eventsIn(pending))
  const last = events.at(-1)?.type
  if (exit.value === 0) return { events, detail, ending: "finish" }
  if (isCancelled && (exit.value === 130 || exit.value === "SIGINT")) return { events, detail, ending: "cancelled" }
  if (ERROR_EXITS.includes(Number(exit.value)) && last === "error")
    return { events: events.slice(0, -1), detail, ending: "error" }
  return {
    events,
    ending: "crash",
    detail: `It exited with ${exit.value} after ${last ? `a ${last} event` : "no event"}.\n${detail}`,
  }
}, Effect.scoped)

export const playExternal = Effect.fnUntraced(function* (
  command: ReadonlyArray<string>,
  plan: Plan,
  { url, simulator }: Server,
): Effect.fn.Return<Trace, HarnessError, Scope.Scope> {
  const home = yield* Effect.acquireRelease(
    Effect.sync(() => mkdtempSync(join(tmpdir(), "caretwire-check-"))),
    (folder) => Effect.sync(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 })),
  )
  const [mcpConfig, callLog] = [join(home, "mcp.json"), join(home, "calls.log")]
  const toolServer = fileURLToPath(new URL(`toolServer${extname(import.meta.url)}`, import.meta.url))
  writeFileSync(
    mcpConfig,
    JSON.stringify({ mcpServers: { checker: { command: process.execPath, args: [toolServer, callLog] } } }),
  )

  const turns: Array<TurnTrace> = []
  for (const turn of plan.turns) {
    writeFileSync(callLog, "")
    const argv = [...command, "run", ...flagsFor(turn, url, mcpConfig), turn.prompt]
    const outcome = yield* runTurn(
      argv,
      environment(plan, home, url),
      turn,
      () => runsOf(simulator, turn.prompt).length > 0,
    )
    const leaks = yield* stillOpen("streams", simulator.openStreams, REAL)
    const toolRuns = readFileSync(callLog, "utf8").split("\n").slice(0, -1)
    turns.push({ ...outcome, plan: turn, toolRuns, leaks, runs: runsOf(simulator, turn.prompt), unstableSteps: [] })
    if (outcome.ending === "hang") break
  }
  return { turns, isStepwise: false, isDeterministic: false, secrets: secretsOf(plan), transitions: new Set() }
})
