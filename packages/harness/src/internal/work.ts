/** The one tool that every checked client is given. Each call's arguments tell it what to do. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { KillTrace, LedgerEntry } from "../Trace.ts"
import { Pulse } from "./Pulse.ts"

export const TOOL = "work"
/** The MCP server that has the resources. */
export const SERVER = "docs"

export const definition = {
  name: TOOL,
  description: "Does a piece of work.",
  parameters: { type: "object", additionalProperties: true },
}

/** For an outside client. With these, caretwire would load its schema checker, which the virtual clock cannot wait for. */
export const ARGUMENTS = {
  properties: { tag: { type: "string", description: "The name of the work." }, fails: { type: "boolean" } },
  required: ["tag"],
}

const readArgs = Schema.decodeUnknownOption(
  Schema.Struct({
    tag: Schema.String,
    ms: Schema.Number,
    fails: Schema.Boolean,
    isSteady: Schema.optionalKey(Schema.Boolean),
    note: Schema.optionalKey(Schema.String),
  }),
)

/** A later run says so, which tells its result from a remembered one. */
export const resultOf = (tag: string, run = 1): string => `Result ${tag}.${run === 1 ? "" : ` Run ${run}.`}`

/** The part of an answer that names one run of a tool. */
export const executionIn = (text: string): string | undefined => /Result \w+\.( Run \d+\.)?/.exec(text)?.[0]

/** All that the tool gave, in the run of it that `answer` names. */
export const wholeResultOf = (args: Schema.JsonObject | undefined, answer: string): string => {
  const note = String(args?.["note"] ?? "")
  return `${note}${executionIn(answer)}${note}`
}

/** Runs the calls of one turn, and writes them down. */
export class Work {
  readonly ledger: Array<LedgerEntry> = []
  readonly args: Array<unknown> = []
  readonly pulse: Pulse
  running = 0

  /** When each call was last heard of, and whether it was then in mid-run. */
  readonly #exits: Array<{ readonly tag: string; readonly at: number; readonly wasRunning: boolean }> = []

  constructor(pulse = new Pulse()) {
    this.pulse = pulse
  }

  /** The calls that a kill at this time has caught. Ask once the process is gone. */
  cutOffAt(time: number): Pick<KillTrace, "running" | "atEdge"> {
    const caught = this.#exits.filter(({ at }) => at >= time)
    const tags = (isRunning: boolean): Array<string> =>
      caught.flatMap(({ tag, wasRunning }) => (wasRunning === isRunning ? [tag] : []))
    return { running: tags(true), atEdge: tags(false) }
  }

  #exit(tag: string, wasRunning: boolean): Effect.Effect<void> {
    return Effect.map(Clock.currentTimeMillis, (at) => void this.#exits.push({ tag, at, wasRunning }))
  }

  /** The tag of each call, once for each start. */
  get started(): Array<string> {
    return this.ledger.flatMap(({ type, tag }) => (type === "started" ? [tag] : []))
  }

  /** A call that is interrupted takes a moment to tidy up, so a client that does not wait for it leaves it running. */
  perform<A>(tag: string, ms: number, finish: (result: string) => A): Effect.Effect<A> {
    return Effect.suspend(() =>
      this.pulse.isDead
        ? Effect.andThen(this.#exit(tag, false), Effect.interruptible(Effect.never))
        : this.#perform(tag, ms, finish),
    )
  }

  #perform<A>(tag: string, ms: number, finish: (result: string) => A): Effect.Effect<A> {
    let hasEnded = false
    const end = (result: string): A => {
      hasEnded = true
      this.ledger.push({ type: "ended", tag })
      return finish(result)
    }
    return Effect.acquireUseRelease(
      Effect.sync(() => {
        this.ledger.push({ type: "started", tag })
        this.running++
        return resultOf(tag, this.started.filter((other) => other === tag).length)
      }),
      (result) =>
        Effect.andThen(
          ms === 0 ? Effect.void : Effect.onInterrupt(Effect.sleep(ms), () => Effect.sleep(1)),
          this.pulse.ifAlive(Effect.sync(() => end(result))),
        ),
      () => Effect.map(this.#exit(tag, !hasEnded), () => this.running--),
    )
  }

  run(args: unknown): Effect.Effect<{ readonly text: string; readonly isError: boolean }> {
    return Effect.suspend(() => {
      this.args.push(args)
      const read = readArgs(args)
      if (Option.isNone(read))
        return Effect.succeed({ text: `These are not the call's arguments: ${JSON.stringify(args)}`, isError: true })
      const { tag, ms, fails, isSteady, note = "" } = read.value
      return this.perform(tag, ms, (result) => ({
        text: note + (isSteady ? resultOf(tag) : result) + note,
        isError: fails,
      }))
    })
  }
}
