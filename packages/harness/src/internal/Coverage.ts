/** Counts what the cases reached. A fault counts only if an attempt was made that met it. */
import type { Trace } from "../Trace.ts"
import { allTransitions } from "./judges/machine.ts"
import { FaultMove, isFault, ServiceMove } from "./moves.ts"

type Counts = Record<string, number>

const zeros = (names: ReadonlyArray<string>): Counts => Object.fromEntries(names.map((name) => [name, 0]))

const count = (counts: Counts, names: Iterable<string>): void => {
  for (const name of names) if (counts[name] !== undefined) counts[name]++
}

const statesOf = (transitions: Iterable<string>): Set<string> =>
  new Set([...transitions].flatMap((transition) => transition.split(" ").toSpliced(1, 1)))

const [fault, cut] = FaultMove.members

export class Coverage {
  readonly #states = zeros([...statesOf(allTransitions)])
  readonly #transitions = zeros(allTransitions)
  readonly #messages = zeros(ServiceMove.members.map((member) => member.fields.type.literal))
  readonly #faults = zeros([...fault.fields.kind.literals, ...cut.fields.how.literals.map((how) => `cut-${how}`)])

  add({ turns, transitions }: Trace): void {
    count(this.#transitions, transitions)
    count(this.#states, statesOf(transitions))
    for (const { runs, plan } of turns) {
      count(
        this.#messages,
        runs.flatMap((run) => run.played),
      )
      // These moves are played as steps with other names.
      const compound = plan.moves
        .map(({ type }) => type)
        .filter((type) => ["reuse", "again", "loop", "builtin", "background", "task", "resource"].includes(type))
      if (runs.some((run) => run.hasEndedTurn)) count(this.#messages, compound)
      const met = plan.moves.filter(isFault).slice(0, runs.length)
      count(
        this.#faults,
        met.map((move) => (move.type === "cut" ? `cut-${move.how}` : move.kind)),
      )
    }
  }

  reached(isInProcess: boolean): Record<"states" | "transitions" | "messages" | "faults", Counts> {
    const [states, transitions] = isInProcess ? [this.#states, this.#transitions] : [{}, {}]
    return { states, transitions, messages: this.#messages, faults: this.#faults }
  }
}
