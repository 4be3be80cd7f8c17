/** Runs a command to its exit code, and stops it properly at a signal or a closed pipe. */
import type { Usage } from "@caretwire/agent/AgentEvent"
import { Spending } from "@caretwire/agent/shared/Spending"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Logger from "effect/Logger"
import type { Command, Invocation } from "./Command.ts"
import { exitCodeOf, INTERRUPTED, report } from "./failures.ts"
import { onInterrupt } from "./interrupts.ts"
import { printJson, warn } from "./output/print.ts"

const HUNG_UP = 129
const TERMINATED = 143
const BROKEN_PIPE = 141
const CRASHED = 70

export const execute = async (load: () => Promise<Command>, args: Invocation): Promise<number> => {
  const isJson = args.has("json")
  const controller = new AbortController()
  let stoppedWith = INTERRUPTED
  const stop = (code: number) => (): void => {
    if (controller.signal.aborted) process.exit(stoppedWith)
    stoppedWith = code
    controller.abort()
  }
  onInterrupt(stop(INTERRUPTED))
  process.on("SIGTERM", stop(TERMINATED))
  // A closing terminal may send it twice.
  process.on("SIGHUP", () => controller.signal.aborted || stop(HUNG_UP)())
  process.stderr.on("error", () => {})
  process.stdout.on("error", () => controller.signal.aborted || stop(BROKEN_PIPE)())

  const command = await load()
  let usage: Usage | undefined
  let program = Effect.scoped(command(args))
  if (process.env["OTEL_EXPORTER_OTLP_ENDPOINT"]) program = (await import("./telemetry.ts")).exporting(program)
  const exit = await Effect.runPromiseExit(
    program.pipe(
      Effect.catch((error) => Effect.as(report(error, isJson), exitCodeOf(error))),
      Effect.provideService(Logger.LogToStderr, true),
      Effect.provideService(Spending, (spent) => (usage = spent)),
    ),
    { signal: controller.signal },
  )
  if (Exit.isSuccess(exit)) return exit.value ?? 0

  const isStopped = Cause.hasInterruptsOnly(exit.cause)
  const message = isStopped ? "Interrupted." : `caretwire has a bug. Please report this:\n${Cause.pretty(exit.cause)}`
  const [reason, code] = isStopped ? ["Interrupted", "canceled"] : ["Defect", "internal"]
  if (isJson) Effect.runFork(printJson({ type: "error", message, code, reason, usage }))
  else if (!isStopped) Effect.runFork(warn(message))
  return isStopped ? stoppedWith : CRASHED
}
