/** The simpler cases to try in place of one that fails. */
import { byTurn, type Move } from "./moves.ts"

/** Each is strictly simpler, so shrinking ends. */
const simplerMoves = (move: Move): Array<Move | false> => {
  switch (move.type) {
    case "text":
    case "notice":
      return [move.size !== "short" && { ...move, size: "short" }]
    case "call":
      return [move.id !== "safe" && { ...move, id: "safe" }, move.fails && { ...move, fails: false }, ...shorter(move)]
    case "thinking":
      return [move.ms !== undefined && { type: "thinking" }]
    case "cut":
      return [move.afterBytes > 0 && { ...move, afterBytes: move.afterBytes >> 1 }]
    case "blob":
      return [move.bytes > 1 && { ...move, bytes: 1 }]
    case "chunks":
      return [move.sizes.length > 1 && { ...move, sizes: [Math.min(...move.sizes)] }]
    case "wording":
      return move.quirks.map((_, index) => ({ ...move, quirks: move.quirks.toSpliced(index, 1) }))
    case "captured":
      return [move.hasLongIds && { ...move, hasLongIds: false }, move.ms > 0 && { ...move, ms: 0 }]
    case "guard":
      return [move.needsApproval && { ...move, needsApproval: false }, ...shorter(move)]
    case "steer":
    case "cancel":
      return [move.count > 1 && { ...move, count: move.count >> 1 }]
    case "again":
      return [move.back > 0 && { ...move, back: move.back - 1 }]
    case "save":
      return [move.count > 1 && { ...move, count: move.count - 1 }]
    case "kill":
      return [move.save - 2, move.save - 1].map((save) => save > 0 && { ...move, save })
    case "suspend":
      return [move.oneByOne && { ...move, oneByOne: false }, move.resends && { ...move, resends: false }]
    case "steps":
      return [move.repeats && { ...move, repeats: false }]
    case "end-turn":
      return [move.isImpatient && { ...move, isImpatient: false }]
    default:
      return "ms" in move ? shorter(move) : []
  }
}

const shorter = (move: Extract<Move, { ms: number }>): Array<Move> =>
  move.ms > 1 ? [1, move.ms >> 1].map((ms) => ({ ...move, ms })) : []

/** Each turn alone, which is the cheapest to play. Then runs of moves left out, longest first, and each move made plainer. */
export const simplerLists = (moves: ReadonlyArray<Move>): Array<Array<Move>> => {
  const turns = byTurn(moves)
  const lists = turns.length > 1 ? turns.map((turn) => turn.moves) : []
  for (let length = moves.length; length >= 1; length >>= 1)
    for (let start = 0; start < moves.length; start += length) lists.push(moves.toSpliced(start, length))
  moves.forEach((move, index) => {
    for (const simpler of simplerMoves(move)) if (simpler) lists.push(moves.with(index, simpler))
  })
  return lists
}
