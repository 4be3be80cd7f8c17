/** caretwire's own turn machine, held against its table. */
import * as TurnMachine from "@caretwire/agent/shared/TurnMachine"
import type { Judge } from "./Judge.ts"

const declared = new Set(TurnMachine.edges().map(({ from, on, to }) => `${from} ${on} ${to}`))

export const allTransitions: ReadonlyArray<string> = [...declared]

export const followsTable: Judge = {
  isExercised: ({ transitions }) => transitions.size > 0,
  judge: ({ transitions }) => {
    const stray = [...transitions].find((transition) => !declared.has(transition))
    return stray && `The machine made the transition "${stray}", which its table does not declare.`
  },
}
