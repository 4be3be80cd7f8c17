/** Counts what the cases reached. A fault counts only if an attempt was made that met it. */
import { FaultMove, ServiceMove } from "../Case.ts"
import type { Reached } from "../Check.ts"
import type { Trace } from "../Trace.ts"
import { allTransitions } from "./judgements.ts"
import { isFault } from "./plan.ts"

const zeros = (names: ReadonlyArray<string>): Record<string, number> =>
  Object.fromEntries(names.map((name) => [name, 0]))

const count = (counts: Record<string, number>, names: Iterable<string>): void => {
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
      const met = plan.moves.filter(isFault).slice(0, runs.length)
      count(
        this.#faults,
        met.map((move) => (move.type === "cut" ? `cut-${move.how}` : move.kind)),
      )
    }
  }

  reached(isInProcess: boolean): Reached {
    const [states, transitions] = isInProcess ? [this.#states, this.#transitions] : [{}, {}]
    return { states, transitions, messages: this.#messages, faults: this.#faults }
  }
}
