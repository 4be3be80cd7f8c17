/** Searches for the smallest case that still fails. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Case from "../Case.ts"

export interface Minimised<A> {
  readonly smallest: A
  /** False if the time ran out while simpler cases were still to be tried. */
  readonly isMinimal: boolean
}

/** `attempt` gives undefined for a case that holds. One that is under way when the time is up is interrupted. */
export const minimise = Effect.fnUntraced(function* <A extends { readonly case: Case.Case }, E>(
  first: A,
  attempt: (candidate: Case.Case) => Effect.Effect<A | undefined, E>,
  millis: number,
  onSmaller: (smallest: A) => void,
): Effect.fn.Return<Minimised<A>, E> {
  const until = (yield* Clock.currentTimeMillis) + millis
  const tried = new Set<string>()
  let smallest = first
  let candidates = Case.shrink(first.case)
  onSmaller(first)
  for (let candidate; (candidate = candidates.shift());) {
    const [key, left] = [JSON.stringify(candidate), until - (yield* Clock.currentTimeMillis)]
    if (tried.has(key)) continue
    tried.add(key)
    const outcome = left > 0 ? yield* Effect.timeoutOption(attempt(candidate), left) : Option.none()
    if (Option.isNone(outcome)) return { smallest, isMinimal: false }
    if (outcome.value === undefined) continue
    smallest = outcome.value
    candidates = Case.shrink(candidate)
    onSmaller(smallest)
  }
  return { smallest, isMinimal: true }
})
