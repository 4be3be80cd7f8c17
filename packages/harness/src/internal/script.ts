/** Turns the moves of one turn into the simulator's steps. */
import type { Step } from "@caretwire/simulator/Scenario"
import { type Fault, find, isAboutMode, isFault, type Move, type MoveOf, needsWorkspace, OTHER_CALLS } from "./moves.ts"
import { BLANK_NOTES, markOf, NEW, NOTES, withLine } from "./notes.ts"
import { DELEGATE } from "./subagents.ts"
import { childPromptOf, tagOf } from "./tags.ts"
import { deltasOf, extraArgsOf, messageOf } from "./wording.ts"
import { SERVER, TOOL } from "./work.ts"

const padding = { short: "", unicode: "é😀\u2028", long: "x".repeat(300), huge: "x".repeat(1_100_000) }

const AFTER_LAST_CALL = ["reuse", "again", "loop", "todos", ...OTHER_CALLS]
const MODEL_OUTPUT = ["text", "thinking", "call", "end-turn", ...AFTER_LAST_CALL]

type CallStep = Extract<Step, { type: "call" | "read" | "glob" | "edit" | "write" | "delete" | "shell" }>

const reuse = (tag: string, { how }: MoveOf<"reuse">): Array<Step> => {
  const call = (wireId: string, id: string, more?: { dryRun: true }): Array<Step> => [
    { type: "call", id, wireId, name: TOOL, args: { tag: wireId, ms: 0, fails: false, ...more } },
    { type: "await" },
  ]
  return how === "fewer-arguments"
    ? [...call(tag, tag, { dryRun: true }), ...call(tag, `${tag}-again`)]
    : [...call(tag, tag), ...call(`${tag}2`, `${tag}2`), ...call(tag, `${tag}-again`)]
}

const loop = (tag: string, { count }: MoveOf<"loop">): Array<Step> =>
  Array.from({ length: count }, (_, round): Array<Step> => [
    { type: "await" },
    { type: "call", id: `${tag}-loop${round}`, name: TOOL, args: { tag, ms: 0, fails: false, isSteady: true } },
    { type: "await" },
  ]).flat()

/** Each is sent even if the client hides the tool, as the service has been seen to do. */
const builtin = (tag: string, index: number, { tool }: MoveOf<"builtin">, moves: ReadonlyArray<Move>): CallStep => {
  const call = { id: tag, isForced: true }
  const mark = markOf(index)
  switch (tool) {
    case "read":
    case "delete":
      return { ...call, type: tool, path: `${tag}.txt` }
    case "glob":
      return { ...call, type: tool, pattern: `${tag}*` }
    case "edit":
      return { ...call, type: tool, path: NOTES, oldText: mark, newText: withLine(mark, mark, tag) }
    case "view":
      return { ...call, type: "read", path: NOTES }
    case "rewrite": {
      const text = withLine(BLANK_NOTES, mark, tag)
      return { ...call, type: "write", path: NOTES, text, ...(index % 4 === 3 && { form: "direct" }) }
    }
    case "write":
      return { ...call, type: tool, path: `${NEW}${tag}.txt`, text: messageOf(tag, moves) }
    case "shell":
      return { ...call, type: tool, command: `touch ${tag}` }
  }
}

/** So many that no gap between two comes near an idle timeout. */
const SLOW_THOUGHTS = 20

const pondering = (ms: number): Array<Step> =>
  Array.from({ length: ms === 0 ? 0 : SLOW_THOUGHTS }, (): Array<Step> => [
    { type: "delay", ms: Math.ceil(ms / SLOW_THOUGHTS) },
    { type: "thinking", text: " Hm." },
  ]).flat()

const WAIT = { type: "await" } as const

const background = (tag: string, { ms, next }: MoveOf<"background">, scale: number): Array<Step> => {
  const form =
    ms === 0 ? ({ form: "background", acceptsInput: true } as const) : { backgroundAfterMs: Math.ceil(ms * scale) }
  const start: Step = { type: "shell", id: tag, isForced: true, command: `serve ${tag}`, ...form }
  if (next === "nothing") return [start]
  const call = { id: `${tag}2`, isForced: true, shell: tag }
  if (next === "input") return [start, WAIT, { ...call, type: next, text: `${tag}2\n` }]
  // One read, because the simulator's timer between two would count as the client's.
  return [start, WAIT, next === "wait" ? { ...call, type: next, timeoutMs: 0 } : { ...call, type: next }]
}

const task = (tag: string, { by, readonly }: MoveOf<"task">): Step => {
  const args = { prompt: childPromptOf(tag), readonly }
  return by === "tool"
    ? { type: "call", id: tag, name: DELEGATE, args }
    : { type: "task", id: tag, isForced: true, ...args }
}

const resource = (tag: string, { action }: MoveOf<"resource">): Step => {
  const call = { id: tag, isForced: true, server: SERVER }
  if (action === "list") return { ...call, type: "list-resources" }
  const saved = action === "download" && { saveTo: `${NEW}${tag}.txt` }
  return { ...call, type: "read-resource", uri: `docs://${tag}`, ...saved }
}

const WIRE_IDS: Record<MoveOf<"ids">["kind"], ReadonlyArray<string | undefined>> = {
  shared: ["call_0"],
  alternating: ["call_0", "call_1"],
  missing: [""],
  mixed: [undefined, "call_0", "", "call_0"],
}

/** Without an id, a built-in tool takes its `pi_*` form, whose announcement still has one. */
const withId = <S extends CallStep>(step: S, index: number, ids: MoveOf<"ids"> | undefined): S => {
  const wireId = ids && WIRE_IDS[ids.kind][index % WIRE_IDS[ids.kind].length]
  if (wireId === undefined) return step
  const isPi = wireId === "" && step.type !== "call" && step.type !== "delete"
  return isPi ? { ...step, wireId: step.id, form: "pi" } : { ...step, wireId }
}

/** The same request under a name of its own, so that a resumed Run can tell how far the turn has come. */
const madeAgain = <S extends CallStep>(step: S, index: number): S => ({
  ...step,
  id: `${step.id}-${index}`,
  wireId: step.wireId ?? step.id,
})

const WORKSPACE_EXECS = [2, 3, 5, 7, 8, 14, 45, 52]
const RESOURCES_EXEC = 17
const QUESTION_QUERY = 3
const PROPOSAL_QUERIES = [4, 7]

/** A bare request that the turn would serve has no tag, and a resumed Run cannot know it to be done. */
const isServed = (move: Move, moves: ReadonlyArray<Move>): boolean => {
  if (move.type === "exec" && move.field === RESOURCES_EXEC) return find(moves, "resource") !== undefined
  if (move.type === "exec") return WORKSPACE_EXECS.includes(move.field) && moves.some(needsWorkspace)
  if (move.type !== "query") return false
  if (PROPOSAL_QUERIES.includes(move.field)) return moves.some(isAboutMode)
  return move.field === QUESTION_QUERY && find(moves, "question") !== undefined
}

export const scriptOf = (moves: ReadonlyArray<Move>, turnIndex: number, scale: number): Array<Step | Fault> => {
  let lastCall: Extract<Step, { type: "call" }> | undefined
  let [hasEnded, hasSpoken] = [false, false]
  const calls: Array<CallStep> = []
  const ids = find(moves, "ids")
  const remember = (step: CallStep): Array<Step> => (calls.push(step), [step])
  // A resumed Run plays on from the last call with a result, so it would say again what was said during a question.
  const mayTalkOn = !moves.some(isFault) || !moves.some(({ type }) => type === "text" || type === "thinking")
  return moves.flatMap((move, index): Array<Step | Fault> => {
    const tag = tagOf(turnIndex, index)
    if (isFault(move)) return [move]
    if (hasEnded && MODEL_OUTPUT.includes(move.type)) return []
    if (isServed(move, moves)) return []
    // After another call, the last call's id would stand for a new one.
    if (AFTER_LAST_CALL.includes(move.type)) lastCall = undefined
    hasSpoken ||= move.type === "text" || move.type === "thinking"
    switch (move.type) {
      case "text":
        return deltasOf(`${tag}${padding[move.size]}.`, moves).map((text) => ({ type: "text", text }))
      case "notice":
        return [{ type: move.type, text: `${tag}${padding[move.size]}.` }]
      case "thinking":
        return [
          ...deltasOf("Let me think.", moves).map((text): Step => ({ type: "thinking", text })),
          ...pondering((move.ms ?? 0) * scale),
        ]
      case "call": {
        const id = move.id === "unsafe" ? `${tag}|\n${"y".repeat(70)}` : tag
        const args = { tag, ms: Math.ceil(move.ms * scale), fails: move.fails, ...extraArgsOf(moves) }
        // A request without an id cannot be told from a new call, so it is never resent.
        if (move.id === "repeated" && lastCall !== undefined && lastCall.wireId !== "") {
          if (hasSpoken) lastCall = madeAgain(lastCall, index)
          hasSpoken = false
          return [{ ...lastCall, isResent: true }]
        }
        hasSpoken = false
        lastCall = withId({ type: "call", id, name: TOOL, args }, index, ids)
        return remember(lastCall)
      }
      case "again": {
        const step = calls.at(-1 - (move.back % calls.length))
        return step === undefined ? [] : [{ type: "await" }, madeAgain(step, index)]
      }
      case "loop":
        return loop(tag, move)
      case "reuse":
        return reuse(tag, move)
      case "builtin":
        return remember(withId(builtin(tag, index, move, moves), index, ids))
      case "question":
        return [
          { type: "question", id: tag, questions: [{ id: tag, prompt: "Which?" }], isAsync: move.isAsync && mayTalkOn },
        ]
      case "background":
        return background(tag, move, scale)
      case "plan":
        return [
          WAIT,
          { type: "plan", id: tag, isForced: true, plan: `Plan ${tag}`, todos: [{ id: tag, content: "Do it." }] },
          WAIT,
          { type: "call", id: `${tag}2`, name: TOOL, args: { tag: `${tag}2`, ms: 0, fails: false } },
        ]
      case "switch-mode":
        return [WAIT, { type: "switch-mode", id: tag, isForced: true, mode: move.mode, explanation: tag }, WAIT]
      case "todos":
        return [WAIT, { type: "todos", id: tag, merge: move.merge, todos: [{ id: tag, content: "Do it." }] }]
      case "task":
        return [task(tag, move)]
      case "resource":
        return [resource(tag, move)]
      case "withdraw":
        return lastCall === undefined ? [] : [{ type: "withdraw", id: lastCall.id }]
      case "tokens":
        return [{ type: "tokens", count: 3 }]
      case "delay":
        return [{ type: "delay", ms: Math.ceil(move.ms * scale) }]
      case "end-turn":
        hasEnded = true
        return [move]
      case "await":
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
