/** What a turn's stored events add up to. It does no I/O. */
import { isDeepStrictEqual } from "node:util"
import type { Call, Decision } from "../../Policy.ts"
import type { Queued, Stored, TurnEvent } from "../../TurnEvent.ts"

export type Phase = "queued" | "running" | "suspended" | "finished" | "failed" | "cancelled"

const PHASES: Partial<Record<TurnEvent["type"], Phase>> = {
  queued: "queued",
  suspended: "suspended",
  finish: "finished",
  failed: "failed",
  cancelled: "cancelled",
}

/** A turn's last event alone says how far it has come. `running` includes a turn whose process has died. */
export const phaseAfter = ({ type }: TurnEvent): Phase => PHASES[type] ?? "running"

export const isEnding = ({ type }: TurnEvent): boolean => type === "finish" || type === "failed" || type === "cancelled"

/** Whether the turn stays as it is after this event, until somebody asks for more. */
export const isAtRest = (event: TurnEvent): boolean => event.type === "suspended" || isEnding(event)

/** As JSON, since one copy may have been stored and the other not. */
const questionIn = ({ name, args, needs }: Call): unknown => JSON.parse(JSON.stringify([name, args, needs]))

export class History {
  sequence = 0
  last: TurnEvent | undefined
  request: Queued | undefined
  hasStarted = false
  isCancelling = false

  /** The text that readers have. */
  text = ""
  /** Whether readers may have output beyond `text` that no history holds. */
  hasLooseOutput = false
  /** The ids of the calls that readers have, and of those whose results they have. */
  readonly calls = new Set<string>()
  readonly results = new Set<string>()

  /** The calls for which the turn was last suspended, by id. */
  asked: ReadonlyMap<string, Call> = new Map()
  readonly decisions = new Map<string, Decision>()

  add({ sequence, event, isAfterPruned }: Stored): void {
    this.sequence = sequence
    this.last = event
    if (isAfterPruned) this.hasStarted = this.hasLooseOutput = true
    switch (event.type) {
      case "queued":
        this.request = event
        this.isCancelling = false
        break
      case "started":
        this.hasStarted = true
        break
      case "cancelling":
        this.isCancelling = true
        break
      case "suspended":
        this.asked = new Map(event.calls.map((call) => [call.id, call]))
        for (const id of this.asked.keys()) this.decisions.delete(id)
        break
      case "decided":
        for (const [id, decision] of Object.entries(event.decisions)) this.decisions.set(id, decision)
        break
      default:
        this.#addOutput(event)
    }
  }

  /** The decisions for these calls. One that is asked about anew, as with more needs, has none. */
  decisionsFor(calls: ReadonlyArray<Call>): Record<string, Decision> {
    return Object.fromEntries(
      calls.flatMap((call) => {
        const [asked, decision] = [this.asked.get(call.id), this.decisions.get(call.id)]
        return asked && decision && isDeepStrictEqual(questionIn(asked), questionIn(call)) ? [[call.id, decision]] : []
      }),
    )
  }

  #addOutput(event: TurnEvent): void {
    if (event.type === "text") this.text += event.text
    else if (event.type === "reset") {
      this.text = event.text
      for (const id of event.calls ?? []) for (const ids of [this.calls, this.results]) ids.delete(id)
    } else if (event.type === "tool-call") this.calls.add(event.id)
    else if (event.type === "tool-result") this.results.add(event.id)
    else if (event.type !== "thinking" && !(event.type === "retry" && event.dropsThinking)) return
    this.hasLooseOutput = event.type === "thinking"
  }
}
