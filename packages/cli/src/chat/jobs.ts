/** A chat's view of the commands that run in the background. */
import type { Background, BackgroundCommand } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import { aside, preview } from "../output/describe.ts"
import type { Screen } from "../output/Screen.ts"
import { table } from "../output/table.ts"

const POLL = "500 millis"

const stateOf = ({ status, exitCode }: BackgroundCommand): string =>
  status === "failed" && exitCode !== undefined ? `failed (exit ${exitCode})` : status

/** Reports the running commands whenever they change, and says when one has ended. */
export const watchJobs = (
  background: Background,
  screen: Screen,
  onChange: (running: ReadonlyArray<BackgroundCommand>) => void,
): Effect.Effect<never> => {
  let known = new Set<number>()
  const look = Effect.map(background.list, (all) => {
    const running = all.filter(({ status }) => status === "running")
    const ended = all.filter(({ id, status }) => known.has(id) && status !== "running")
    screen.lines(ended.map((job) => aside(`job ${job.id} ${stateOf(job)}: ${preview(job.command)}`)))
    if (running.length !== known.size || running.some(({ id }) => !known.has(id))) onChange(running)
    known = new Set(running.map(({ id }) => id))
  })
  return Effect.forever(Effect.delay(look, POLL))
}

/** `/jobs`, and `/stop` with its argument. Each gives what to say. */
export const listJobs = (background: Background | undefined): Effect.Effect<string> =>
  Effect.map(background?.list ?? Effect.succeed([]), (all) =>
    all.length === 0
      ? "No command has run in the background."
      : table(all.map((job) => [`${job.id}`, stateOf(job), preview(job.command)])),
  )

export const stopJob = Effect.fnUntraced(function* (background: Background | undefined, id: string) {
  const running = (background ? yield* background.list : []).filter(({ status }) => status === "running")
  const job = id === "" && running.length === 1 ? running[0] : running.find((one) => `${one.id}` === id)
  if (!background || job === undefined) return "/stop takes the number of a running command. See /jobs."
  return yield* Effect.as(background.stop(job.id), `Stopped job ${job.id}.`)
})
