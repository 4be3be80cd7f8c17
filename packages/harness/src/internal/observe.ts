/** What every target reads off the simulator. */
import type { Service as Simulator } from "@caretwire/simulator/Simulator"
import * as Effect from "effect/Effect"
import { API_KEY, ISSUED_TOKEN_MARK, type Plan, TOKEN } from "./plan.ts"
import { promptIn, turnOf } from "./tags.ts"

const POLL_MS = 5

export const secretsOf = ({ usesApiKey }: Plan): Array<string> => (usesApiKey ? [API_KEY, ISSUED_TOKEN_MARK] : [TOKEN])

/** What `count` still finds open after `graceMs`, in which a server can notice that it was closed. */
export const stillOpen = Effect.fnUntraced(function* (what: string, count: () => number, graceMs = 0) {
  for (let waited = 0; count() > 0 && waited < graceMs; waited += POLL_MS) yield* Effect.sleep(POLL_MS)
  return count() > 0 ? [`${count()} ${what}`] : []
})

/** A Run that was cancelled early may reach the server after its turn has ended, or never say whose it is. */
export const runsOf = (simulator: Simulator, prompt: string): ReturnType<Simulator["runs"]> =>
  simulator.runs().filter((run) => (promptIn(run.prompt) ?? promptIn(JSON.stringify(run.history))) === prompt)

export const childRunsOf = (simulator: Simulator, prompt: string): ReturnType<Simulator["runs"]> =>
  simulator.runs().filter((run) => run.prompt.startsWith(`Task t${turnOf(prompt)}m`))
