/** Turns the moves of one turn into the simulator's steps. */
import type { Step } from "@caretwire/simulator/Scenario"
import { type Fault, isFault, type Move, type MoveOf } from "./moves.ts"
import { TOOL } from "./work.ts"

const padding = { short: "", unicode: "é😀\u2028", long: "x".repeat(300), huge: "x".repeat(1_100_000) }

const reuse = (tag: string, { how }: MoveOf<"reuse">): Array<Step> => {
  const call = (id: string, more?: { dryRun: true }): Array<Step> => [
    { type: "call", id, name: TOOL, args: { tag: id, ms: 0, fails: false, ...more } },
    { type: "await" },
  ]
  return how === "fewer-arguments"
    ? [...call(tag, { dryRun: true }), ...call(tag)]
    : [...call(tag), ...call(`${tag}2`), ...call(tag)]
}

/** The name of a move, which its texts and ids begin with. `mark` names its turn. */
export const tagOf = (mark: string, index: number): string => `${mark}m${index}x`

/** Every text and id names its turn and place, so that a loss, a repeat or a mix-up shows. */
export const scriptOf = (moves: ReadonlyArray<Move>, mark: string, scale: number): Array<Step | Fault> => {
  let lastCall: Extract<Step, { type: "call" }> | undefined
  let hasEnded = false
  return moves.flatMap((move, index): Array<Step | Fault> => {
    const tag = tagOf(mark, index)
    if (isFault(move)) return [move]
    if (hasEnded && ["text", "thinking", "call", "reuse", "end-turn"].includes(move.type)) return []
    switch (move.type) {
      case "text":
      case "notice":
        return [{ type: move.type, text: `${tag}${padding[move.size]}.` }]
      case "thinking":
        return [{ type: "thinking", text: "Let me think." }]
      case "call": {
        const id = move.id === "unsafe" ? `${tag}|\n${"y".repeat(70)}` : tag
        const args = { tag, ms: Math.ceil(move.ms * scale), fails: move.fails }
        if (move.id !== "repeated" || lastCall === undefined) lastCall = { type: "call", id, name: TOOL, args }
        return [{ ...lastCall }]
      }
      case "reuse":
        lastCall = undefined
        return reuse(tag, move)
      case "withdraw":
        return lastCall === undefined ? [] : [{ type: "withdraw", id: lastCall.id }]
      case "tokens":
        return [{ type: "tokens", count: 3 }]
      case "delay":
        return [{ type: "delay", ms: Math.ceil(move.ms * scale) }]
      case "end-turn":
        hasEnded = true
        return [move]
      case "exec":
      case "query":
      case "blob":
      case "checkpoint":
      case "heartbeat":
      case "unknown":
      case "goaway":
        return [move]
      default:
        return []
    }
  })
}
