/** What came of one case: all that the properties may judge. It is plain data, and judges nothing itself. */
import type { RunLog } from "@caretwire/simulator/RunLog"
import type { Move } from "./Case.ts"
import type { Feature } from "./Glue.ts"

/** One turn of a case. */
export interface TurnPlan {
  readonly conversation: string
  /** The words by which the turn is known, such as `Prompt t0p.` */
  readonly prompt: string
  /** The user's whole message, which holds `prompt`. */
  readonly message: string
  readonly moves: ReadonlyArray<Move>
  /** The whole answer, and all the reasoning. */
  readonly text: string
  readonly thinking: string
  /** The same in order, as the stretches that nothing else interrupts. */
  readonly passages: ReadonlyArray<{ readonly type: "text" | "thinking"; readonly text: string }>
}

/** An event as the caller got it. */
export interface SeenEvent {
  readonly type: string
  readonly text?: string | undefined
  readonly id?: string | undefined
  readonly name?: string | undefined
}

/**
 * Something that happened to a call: a policy decided it, it started or ended, or it changed the workspace. Or to a line of
 * a file: the user saved it, or a write discarded it. Or the user approved a plan or a switch to agent mode.
 */
export interface LedgerEntry {
  readonly type: "allowed" | "declined" | "started" | "ended" | "changed" | "saved" | "discarded" | "approved"
  readonly tag: string
  /** The tag of the write that discarded the line. */
  readonly by?: string | undefined
}

/** A message that the caller sent into the turn. It has no status if the caller was never told one. */
export interface SteeringTrace {
  readonly text: string
  readonly status: "delivered" | "undelivered" | undefined
}

/** One kill of the client's process. */
export interface KillTrace {
  /** The clock's milliseconds. */
  readonly at: number
  /** How many of the turn's Runs came before it. */
  readonly runs: number
  /** The tags of the calls that had started and not ended. */
  readonly running: ReadonlyArray<string>
  /** The tags of the calls that ended, or were about to start, in that very instant. */
  readonly atEdge: ReadonlyArray<string>
}

/** What a finished turn did when it was run again under its id. */
export interface RerunTrace {
  /** The text of its finish, if it gave one. */
  readonly text: string | undefined
  readonly runs: number
}

/** What came of one turn. */
export interface TurnTrace {
  readonly plan: TurnPlan
  readonly events: ReadonlyArray<SeenEvent>
  /** The checker ends a turn as `stopped` when an outside client leaves the service waiting for an answer. */
  readonly ending: "finish" | "error" | "cancelled" | "hang" | "crash" | "stopped"
  /** The error, in every form in which a user may see it. */
  readonly detail: string
  /** An outside client's exit code, or the signal that killed it. */
  readonly exit?: number | string | undefined
  /** The last lines of an outside client's standard error. */
  readonly stderr?: string | undefined
  /** The tool as an outside client was given it. */
  readonly offer?: { readonly description: string; readonly parameters: Readonly<Record<string, unknown>> } | undefined
  /** The tag of each call whose tool was started, once for each start. */
  readonly toolRuns: ReadonlyArray<string>
  /** The arguments that the caller's tool was given, once for each start. */
  readonly toolArgs?: ReadonlyArray<unknown> | undefined
  /** The arguments of each call that a module asked the user about. */
  readonly asked?: ReadonlyArray<Readonly<Record<string, unknown>>> | undefined
  /** Each write that a module made or tried. */
  readonly writes?: ReadonlyArray<{ readonly path: string; readonly text: string }> | undefined
  /** What happened to the calls, in order. */
  readonly ledger?: ReadonlyArray<LedgerEntry> | undefined
  /** The workspace's files after the turn, by path. */
  readonly files?: ReadonlyMap<string, string> | undefined
  readonly steering?: ReadonlyArray<SteeringTrace> | undefined
  readonly kills?: ReadonlyArray<KillTrace> | undefined
  /** Only a turn that may change its process is run again. */
  readonly rerun?: RerunTrace | undefined
  readonly runs: ReadonlyArray<RunLog>
  /** The Runs of its subagents. */
  readonly childRuns?: ReadonlyArray<RunLog> | undefined
  /** The commands that ran on after the turn, although the workspace had closed or did not list them. */
  readonly strays?: ReadonlyArray<string> | undefined
  /** What was still open when the turn had ended. */
  readonly leaks: ReadonlyArray<string>
  /** Where a step that was sent twice got different calls. */
  readonly unstableSteps: ReadonlyArray<string>
}

/**
 * What came of one case.
 *
 * ```ts
 * import type { Trace } from "caretwire/harness"
 *
 * const hangs = ({ turns }: Trace.Trace) => turns.some(({ ending }) => ending === "hang")
 * ```
 */
export interface Trace {
  readonly turns: ReadonlyArray<TurnTrace>
  /** Whether the caller ran the tools itself. */
  readonly isStepwise: boolean
  /** Whether the same case always gives the same trace. */
  readonly isDeterministic: boolean
  /** What a client under the small contract has declared. Any other supports everything. */
  readonly supports?: ReadonlyArray<Feature> | undefined
  /** Every secret that the client was given. */
  readonly secrets: ReadonlyArray<string>
  /** The turn machine's transitions, each as `Streaming Received Draining`. Only caretwire in process has them. */
  readonly transitions: ReadonlySet<string>
}
