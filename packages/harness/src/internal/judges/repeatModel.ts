/**
 * Says of each request for a call whether it repeats an earlier call, from the service's log alone. It shares no code with
 * the client. Where the client may have seen things in another order than the service, it allows both.
 */
import type { AskedCall } from "@caretwire/simulator/RunLog"
import type { Trace, TurnTrace } from "../../Trace.ts"
import { isAbandoning, isInterfering, mayLoseSaves, onlyReads } from "../moves.ts"
import { moveOf, tagIn } from "../tags.ts"

interface Request extends AskedCall {
  /** The index of its Run. */
  readonly run: number
  readonly tag: string
  /** Equal for requests with the same id, tool and arguments. */
  readonly key: string
}

export interface Judged extends Request {
  /** A repeat of a call that never started is run. That is still one run for the two requests. */
  readonly verdict: "new" | "repeat" | "either"
  /** The earlier requests with the same key. */
  readonly equals: ReadonlyArray<Judged>
}

const SPEECH = ["text", "thinking"]
const WAITS = [...SPEECH, "await"]
/** Steps that are not the model's. */
const NOISE = "await blob checkpoint delay goaway heartbeat notice tokens unknown withdraw".split(" ")
/** A client may or may not count these as calls. */
const RAW = ["exec", "query"]

const isAnsweredBefore = ({ answer }: Request, later: Request): boolean =>
  answer !== undefined && answer.place < later.place

const pathOf = ({ step }: Request): string | undefined => ("path" in step ? step.path : undefined)

/** Whether the service waited for the first call's result before it asked for the second. */
export const isInLaterBatch = ({ runs }: TurnTrace, first: Judged, second: Judged): boolean =>
  second.run > first.run ||
  (runs[first.run]?.played ?? []).slice(first.place, second.place).some((step) => WAITS.includes(step))

/** Whether the request got only the news of an interruption, from a process that may have lost the result. */
export const hasLostResult = ({ plan: { moves } }: TurnTrace, { equals, run, answer }: Judged): boolean =>
  mayLoseSaves(moves) && equals.some((other) => other.run < run) && answer?.text.includes("interrupted") === true

/** Whether the request was open when its process died, or was answered in that instant, which real time does not show. */
export const metKill = ({ run, answer }: Request, { kills = [] }: TurnTrace, isDeterministic: boolean): boolean => {
  const answeredAt = (isDeterministic && answer?.at) || Infinity
  return kills.some(({ runs, at }) => run < runs && answeredAt >= at)
}

class Model {
  readonly judged: Array<Judged> = []

  readonly #turn: TurnTrace
  readonly #isStepwise: boolean
  readonly #isDeterministic: boolean
  /** Whether the client gets each request at the moment that the log gives. */
  readonly #isTimed: boolean

  constructor(turn: TurnTrace, { isDeterministic, isStepwise }: Trace) {
    this.#turn = turn
    this.#isStepwise = isStepwise
    this.#isDeterministic = isDeterministic
    this.#isTimed = isDeterministic && !isStepwise && !turn.plan.moves.some(({ type }) => type === "slow-reader")
  }

  add(request: Request): void {
    const equals = this.judged.filter(({ key }) => key === request.key)
    const verdict = this.#verdict(request, equals)
    const isExcused = verdict === "repeat" && this.#mayReadAgain(request, equals)
    this.judged.push({ ...request, equals, verdict: isExcused ? "either" : verdict })
  }

  /** A read does no harm, so one whose result a kill has lost may be made again. */
  #mayReadAgain({ tag, run }: Request, equals: ReadonlyArray<Judged>): boolean {
    return onlyReads(moveOf(this.#turn.plan, tag)) && equals.some((one) => one.run < run && this.#metKill(one))
  }

  #metKill(request: Request): boolean {
    return metKill(request, this.#turn, this.#isDeterministic)
  }

  #verdict(request: Request, equals: ReadonlyArray<Judged>): Judged["verdict"] {
    const latest = equals.at(-1)
    if (latest === undefined) return "new"
    if (request.wireId === "") return this.#withoutId(request, equals)
    return latest.run === request.run ? this.#inSameRun(request, latest) : this.#inLaterRun(request, latest)
  }

  /** Each call of the last batch is repeated once. */
  #withoutId({ run }: Request, equals: ReadonlyArray<Judged>): Judged["verdict"] {
    const older = equals.filter((other) => other.run < run)
    const taken = equals.length - older.length
    const places = older.map((other) => this.#wasInLastBatch(other, run))
    if (taken < places.filter((place) => place === true).length) return "repeat"
    return taken < places.filter((place) => place !== false).length ? "either" : "new"
  }

  #inSameRun(request: Request, latest: Judged): Judged["verdict"] {
    const calls = [...latest.equals, latest].filter(({ verdict }) => verdict !== "repeat")
    // Of two equal calls from before the break, this Run may have repeated only one.
    if (calls.filter(({ run }) => run < request.run).length > 1) return "either"
    if (this.#wasRunning(latest, request)) return "repeat"
    const between = this.#played(request.run).slice(latest.place + 1, request.place)
    const isAnnounced = !("isResent" in request.step && request.step.isResent)
    if (between.some((step) => SPEECH.includes(step)) && latest.answer !== undefined) return "new"
    if (isAnnounced) return isAnsweredBefore(latest, request) ? "new" : "either"
    const first = calls.at(-1)
    return first?.run === request.run && first.verdict === "new" && between.every((step) => NOISE.includes(step))
      ? "repeat"
      : "either"
  }

  #inLaterRun(request: Request, latest: Judged): Judged["verdict"] {
    const equals = [...latest.equals, latest]
    // An edit is not known from another of its file until its write, so that other's read may have counted as its repeat.
    const isRival = (other: Judged): boolean =>
      other.run === request.run &&
      other.wireId === request.wireId &&
      pathOf(other) === pathOf(request) &&
      other.verdict !== "repeat"
    if (pathOf(request) !== undefined && this.judged.some(isRival)) return "either"
    const sharers = this.judged.filter(({ wireId, key }) => wireId === request.wireId && key !== request.key)
    if (sharers.length === 0 && equals.filter(({ verdict }) => verdict !== "repeat").length === 1) return "repeat"
    if (this.#wasInLastBatch(latest, request.run) === true) return "repeat"
    const isOld = equals.every((other) => this.#wasInLastBatch(other, request.run) === false)
    return isOld && sharers.some(({ answer }) => answer !== undefined) ? "new" : "either"
  }

  /** Undefined where the client cannot be expected to know. A host's history does not keep the batches. */
  #wasInLastBatch(call: Judged, run: number): boolean | undefined {
    if (this.#isStepwise) return undefined
    const later = this.judged.slice(this.judged.indexOf(call) + 1).filter((other) => other.run < run)
    const beginsBatch = (other: Judged): boolean => isInLaterBatch(this.#turn, call, other)
    if (later.some((other) => other.answer !== undefined && other.verdict === "new" && beginsBatch(other))) return false
    const rest = this.#turn.runs.slice(call.run, run).flatMap(({ played }) => played)
    const isLast =
      (call.answer !== undefined || call.verdict !== "repeat") &&
      // A kill may have lost the note that a repeat has joined this batch.
      (call.verdict === "new" || !this.#metKill(call)) &&
      !rest.slice(call.place).some((step) => RAW.includes(step)) &&
      later.every((other) => other.run === call.run && this.#wasRunning(call, other))
    return isLast || undefined
  }

  /** An edit is two requests, so it may be at rest before its answer. */
  #wasRunning(call: Judged, later: Request): boolean {
    const { plan } = this.#turn
    if (!this.#isTimed || call.step.type === "edit" || call.step.type === "write") return false
    if (call.answer !== undefined) return call.answer.at > later.at
    const move = moveOf(plan, call.tag)
    const isUndisturbed = !plan.moves.some((other) => isInterfering(other) || isAbandoning(other))
    return isUndisturbed && call.verdict === "new" && move?.type === "call" && call.at + move.ms > later.at
  }

  #played(run: number): ReadonlyArray<string> {
    return this.#turn.runs[run]?.played ?? []
  }
}

const known = new WeakMap<TurnTrace, ReadonlyArray<Judged>>()

/** Every request of the turn, in order. */
export const requestsOf = (turn: TurnTrace, trace: Trace): ReadonlyArray<Judged> => {
  const found = known.get(turn)
  if (found !== undefined) return found
  const model = new Model(turn, trace)
  for (const [run, { calls }] of turn.runs.entries()) {
    for (const call of calls) {
      const key = JSON.stringify({ ...call.step, id: undefined, isResent: undefined, wireId: undefined })
      model.add({ ...call, run, tag: tagIn(call.id) ?? call.id, key: call.wireId + key })
    }
  }
  known.set(turn, model.judged)
  return model.judged
}
