/** Turns a case into the simulator's scenario and a plan for the caller. */
import type { Reply, Scenario, Step } from "@caretwire/simulator/Scenario"
import type { Case } from "../Case.ts"
import type { TurnPlan } from "../Trace.ts"
import { blursIds, byTurn, type Fault, find, isFault, isHeld, isTokenExpiry, type Move, suspensionIn } from "./moves.ts"
import { scriptOf } from "./script.ts"
import { childReplies } from "./subagents.ts"
import { promptOf } from "./tags.ts"
import { hasLongText, messageOf } from "./wording.ts"

export const SYSTEM = "Follow the checker's rules."
export const TOKEN = "checker-token-0123456789abcdefghij"
export const API_KEY = "crsr_checker-key-0123456789abcdef"
/** What a tool's defect gives away. The log may show it, but the model must not see it. */
export const TOOL_SECRET = "password-of-the-tool"
/** Every token that the simulator issues holds this. */
export const ISSUED_TOKEN_MARK = "simulated-signature"

export interface Plan {
  readonly scenario: Scenario
  readonly turns: ReadonlyArray<TurnPlan>
  /** A token can only be renewed through a key. */
  readonly usesApiKey: boolean
}

const base64 = (...bytes: Array<number>): string => Buffer.from(bytes).toString("base64")

const faultSteps: Record<Extract<Fault, { type: "fault" }>["kind"], ReadonlyArray<Step>> = {
  unavailable: [{ type: "error", code: "unavailable" }],
  quota: [{ type: "error", code: "resource_exhausted", kind: "PRO_USER_USAGE_LIMIT", isRetryable: false }],
  exhausted: [{ type: "error", code: "resource_exhausted" }],
  "echo-token": [{ type: "error", code: "permission_denied", message: `Bearer ${TOKEN} may not: ${TOKEN} is barred` }],
  "expire-token": [{ type: "expire-token" }, { type: "error", code: "unauthenticated" }],
  close: [{ type: "close" }],
  truncate: [{ type: "truncate" }],
  reset: [{ type: "reset" }],
  drop: [{ type: "drop" }],
  "goaway-error": [{ type: "goaway", code: 2 }],
  stall: [{ type: "stall" }],
  "oversized-frame": [{ type: "bytes", base64: base64(0, 0x7f, 0xff, 0xff, 0xff) }, { type: "stall" }],
  "broken-frame": [{ type: "frame", base64: base64(0x0a, 0x7f, 0x01) }, { type: "stall" }],
  "http-503": [],
}

/** Heartbeats must come within the shortest idle timeout, or a client that takes them for progress would not hang. */
const stepsOf = (kind: keyof typeof faultSteps, scale: number): ReadonlyArray<Step> =>
  kind === "stall" ? [{ type: "stall", heartbeatMs: Math.max(100, 1000 * scale) }] : faultSteps[kind]

const isResend = (move: Move): boolean => move.type === "call" && move.id === "repeated"

const opensRunEachStep = (move: Move): boolean =>
  move.type === "restart" || move.type === "withdraw" || (move.type === "end-turn" && move.isImpatient === true)

/** A refused rewrite is a new call once the model has come back to the file, so two of them can renew each other. */
const hasRivalRewrites = (moves: ReadonlyArray<Move>): boolean =>
  moves.filter((move) => move.type === "builtin" && move.tool === "rewrite").length > 1

/** A Run repeats an earlier call once, so a second resend is a new call, which the simulator never knows to be done. */
const resentOnce = (script: ReadonlyArray<Step | Fault>): Array<Step | Fault> => {
  const ids = script.map((item) => (item.type === "call" && item.isResent ? item.id : undefined))
  return script.filter((_, place) => ids[place] === undefined || ids.indexOf(ids[place]) === place)
}

const isStep = (item: Step | Fault): item is Step => !isFault(item)

/** One reply for each fault, and then one that goes well. */
const repliesOf = (script: ReadonlyArray<Step | Fault>, base: Omit<Reply, "steps">, scale: number): Array<Reply> => {
  const steps = script.filter(isStep)
  const faulty = script.flatMap((item, index): Array<Reply> => {
    if (isStep(item)) return []
    if (item.type === "cut") return [{ ...base, steps, cut: { afterBytes: item.afterBytes, how: item.how } }]
    const http = item.kind === "http-503" && { http: { status: 503, body: "<html>Busy</html>" } }
    // The steps after the fault are never played, but they tell a resumed Run how far the turn has come.
    const withFault = script.flatMap((other, place) =>
      isStep(other) ? [other] : place === index ? stepsOf(item.kind, scale) : [],
    )
    return [{ ...base, ...http, steps: withFault }]
  })
  return [...faulty, { ...base, steps, times: "always" }]
}

/** Tiny pieces of a large reply would take long and show nothing new. */
const isLarge = (move: Move): boolean =>
  ("size" in move && move.size === "huge") || (move.type === "blob" && move.bytes > 1000)

const styleOf = (moves: ReadonlyArray<Move>, scale: number): Omit<Reply, "steps"> => {
  const [captured, steer] = [find(moves, "captured"), find(moves, "steer")]
  // A twin has empty chunks in the place of the moves that it lacks, and those must not hide the case's own.
  const [sizes = []] = moves.flatMap((move) => (move.type === "chunks" && move.sizes.length > 0 ? [move.sizes] : []))
  return {
    isPlain: captured === undefined,
    ...(captured && {
      callCount: captured.callCount,
      callGapMs: Math.ceil(captured.ms * scale),
      hasLongIds: captured.hasLongIds,
    }),
    ...(sizes.length > 0 && { chunks: moves.some(isLarge) || hasLongText(moves) ? [...sizes, 20_000] : sizes }),
    ...(steer && { steering: steer.outcome }),
  }
}

const passagesOf = (script: ReadonlyArray<Step | Fault>): TurnPlan["passages"] => {
  const passages: Array<{ type: "text" | "thinking"; text: string }> = []
  for (const [index, item] of script.entries()) {
    if (item.type !== "text" && item.type !== "thinking") continue
    const open = script[index - 1]?.type === item.type ? passages.at(-1) : undefined
    if (open) open.text += item.text
    else passages.push({ type: item.type, text: item.text })
  }
  return passages
}

/** `scale` turns the moves' milliseconds into the target's. */
export const planOf = ({ moves }: Case, scale: number): Plan => {
  // A client may ask again, in words of its own, after a resumed Run that said nothing. There is still nothing to say.
  const replies: Array<Reply> = [{ steps: [], times: "always", isPlain: true }]
  const turns = byTurn(moves).map(({ conversation, moves: own }, index): TurnPlan => {
    const prompt = promptOf(index)
    // If every step opens a Run, and each Run begins with old calls that count as new, the turn can never end.
    const opensRunEachCall = find(moves, "steps") ? own.some(opensRunEachStep) : suspensionIn(own)
    const wouldLoop =
      opensRunEachCall && (own.some((move) => blursIds(move) || isResend(move)) || hasRivalRewrites(own))
    const whole = [...scriptOf(own, index, scale), ...(isHeld(own) ? faultSteps.stall : [])]
    const script = wouldLoop ? resentOnce(whole) : whole
    const repeatsCalls = index % 2 === 0 && !wouldLoop
    // Later turns come first, for a client that quotes earlier prompts in its new one.
    replies.unshift(...repliesOf(script, { when: prompt, repeatsCalls, ...styleOf(own, scale) }, scale))
    replies.unshift(...childReplies(own, index, scale))
    const all = (type: "text" | "thinking"): string =>
      script.map((item) => (item.type === type ? item.text : "")).join("")
    const [message, passages] = [messageOf(prompt, own), passagesOf(script)]
    return { conversation, prompt, message, moves: own, text: all("text"), thinking: all("thinking"), passages }
  })
  const usesApiKey = moves.some(isTokenExpiry)
  // With a key, the client never holds the token that would be echoed, so it is no secret of the client's.
  return {
    scenario: { replies, auth: usesApiKey ? { apiKeys: [API_KEY] } : { accessTokens: [TOKEN] } },
    turns,
    usesApiKey,
  }
}
