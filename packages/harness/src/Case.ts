/**
 * A scenario for the checker: what the service, the caller and the network do, as one list of moves. Any list is valid,
 * so a case shrinks by losing moves, and the schema itself serves as a generator for `it.prop`. Playing and judging a
 * case is left to `Check`.
 */
import * as Schema from "effect/Schema"
import { generateMoves } from "./internal/generate.ts"
import { Move } from "./internal/moves.ts"
import { simplerLists } from "./internal/shrink.ts"

export { FaultMove, Move, ServiceMove, SettingMove } from "./internal/moves.ts"

/**
 * One scenario.
 *
 * ```ts
 * import type { Case } from "caretwire/harness"
 *
 * const brokenOff: Case.Case = { moves: [{ type: "text", size: "short" }, { type: "fault", kind: "reset" }] }
 * ```
 */
export const Case = Schema.Struct({ moves: Schema.Array(Move).check(Schema.isMaxLength(200)) })
export type Case = typeof Case.Type

/** The case of this seed, weighted towards those that go deep. */
export const generate = (seed: number): Case => ({ moves: generateMoves(seed) })

/** Simpler cases, the boldest first. */
export const shrink = ({ moves }: Case): Array<Case> => simplerLists(moves).map((simpler) => ({ moves: simpler }))
