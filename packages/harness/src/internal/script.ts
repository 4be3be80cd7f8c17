/** Turns the moves of one turn into the simulator's steps. */
import type { Step } from "@caretwire/simulator/Scenario"
import { LAST_LINE, NEW, NOTES, withLine } from "./MemoryWorkspace.ts"
import { type Fault, find, isFault, type Move, type MoveOf } from "./moves.ts"
import { tagOf } from "./tags.ts"
import { TOOL } from "./work.ts"

const padding = { short: "", unicode: "é😀\u2028", long: "x".repeat(300), huge: "x".repeat(1_100_000) }

const MODEL_OUTPUT = ["text", "thinking", "call", "reuse", "builtin", "question", "end-turn"]

const reuse = (tag: string, { how }: MoveOf<"reuse">): Array<Step> => {
  const call = (id: string, more?: { dryRun: true }): Array<Step> => [
    { type: "call", id, name: TOOL, args: { tag: id, ms: 0, fails: false, ...more } },
    { type: "await" },
  ]
  return how === "fewer-arguments"
    ? [...call(tag, { dryRun: true }), ...call(tag)]
    : [...call(tag), ...call(`${tag}2`), ...call(tag)]
}

/** Each is sent even if the client hides the tool, as the service has been seen to do. */
const builtin = (tag: string, { tool }: MoveOf<"builtin">): Step => {
  const call = { id: tag, isForced: true }
  switch (tool) {
    case "read":
    case "delete":
      return { ...call, type: tool, path: `${tag}.txt` }
    case "glob":
      return { ...call, type: tool, pattern: `${tag}*` }
    case "edit":
      return { ...call, type: tool, path: NOTES, oldText: LAST_LINE, newText: withLine(LAST_LINE, tag) }
    case "write":
      return { ...call, type: tool, path: `${NEW}${tag}.txt`, text: tag }
    case "shell":
      return { ...call, type: tool, command: `touch ${tag}` }
  }
}

const WORKSPACE_EXECS = [2, 3, 5, 7, 8, 14, 45, 52]
const QUESTION_QUERY = 3

/** A bare request that the turn would serve becomes a call with no id, which a resumed Run cannot know to be done. */
const isServed = (move: Move, moves: ReadonlyArray<Move>): boolean =>
  move.type === "exec"
    ? WORKSPACE_EXECS.includes(move.field) && find(moves, "builtin") !== undefined
    : move.type === "query" && move.field === QUESTION_QUERY && find(moves, "question") !== undefined

export const scriptOf = (moves: ReadonlyArray<Move>, turnIndex: number, scale: number): Array<Step | Fault> => {
  let lastCall: Extract<Step, { type: "call" }> | undefined
  let hasEnded = false
  // A resumed Run plays on from the last call with a result, so it would say again what was said during a question.
  const mayTalkOn = !moves.some(isFault) || !moves.some(({ type }) => type === "text" || type === "thinking")
  return moves.flatMap((move, index): Array<Step | Fault> => {
    const tag = tagOf(turnIndex, index)
    if (isFault(move)) return [move]
    if (hasEnded && MODEL_OUTPUT.includes(move.type)) return []
    if (isServed(move, moves)) return []
    // After another call, the last call's id would stand for a new one.
    if (["reuse", "builtin", "question"].includes(move.type)) lastCall = undefined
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
        return reuse(tag, move)
      case "builtin":
        return [builtin(tag, move)]
      case "question":
        return [
          { type: "question", id: tag, questions: [{ id: tag, prompt: "Which?" }], isAsync: move.isAsync && mayTalkOn },
        ]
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
