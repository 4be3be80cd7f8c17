/** Runs an allowed call inside the turn's `around` functions and its hooks, and tells the model what they added. */
import { isDeepStrictEqual } from "node:util"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import * as TextDiff from "effect/TextDiff"
import type * as Around from "../../Around.ts"
import { Content, textOf, type ToolCallPart } from "../../Message.ts"
import type * as Policy from "../../Policy.ts"
import { lineDiff } from "../../shared/LineDiff.ts"
import { afterWrite } from "../../shared/Seen.ts"
import type { Seen } from "../../Workspace.ts"
import { withArguments } from "../builtins/newArguments.ts"
import type { Outcome } from "../builtins/registry.ts"
import { asEffect } from "../callerTools/toolOutput.ts"
import { failure, settlements } from "../machine/answers.ts"
import type { Ruling } from "../machine/approvals.ts"
import { withGrant } from "../machine/calls.ts"
import type { Job, Settlement } from "../machine/callTypes.ts"
import { shorten } from "../text/shorten.ts"
import { hasBadImage } from "../turn/plan.ts"
import type { DriverHandle } from "./DriverHandle.ts"
import type { CallSight } from "./SeenFiles.ts"

const MAX_NOTE_BYTES = 32 * 1024

/** What `calls.ts` does with one call. */
export interface Means {
  readonly judge: (call: ToolCallPart, job: Job, ask: string | undefined) => Effect.Effect<Ruling>
  readonly run: (call: ToolCallPart, job: Job, sight: CallSight) => Effect.Effect<Settlement>
}

type Answer = Around.Result | Around.Refusal

const isResult = (answer: unknown): answer is Around.Result =>
  Schema.is(Schema.Struct({ content: Content, notes: Schema.optional(Schema.Array(Schema.String)) }))(answer) &&
  !hasBadImage(answer)

const asResult = ({ content, isError, outcome }: Settlement): Around.Result => ({
  content: content.map((part) => ({ ...part })),
  isError,
  ...(outcome === "declined" && { isDeclined: true }),
})

/** A file as it is now. Nothing, unless it is text. */
const lookAt = Effect.fnUntraced(function* ({ plan }: DriverHandle, path: string) {
  let shown: { readonly key: string; readonly lines: ReadonlyArray<string> } | undefined
  const seen: Seen = { get: () => undefined, set: (key, lines) => void (shown = { key, lines }) }
  const read = plan.workspace && (yield* Effect.orElseSucceed(plan.workspace.read({ path, seen }), () => undefined))
  return read?.content.type === "text" ? { ...read, path, text: read.content.text, shown } : undefined
})

type Snapshot = Effect.Success<ReturnType<typeof lookAt>>

/** A formatter's change is shown to the model and then counts as its own, or its next write would be a conflict. */
const withReformatting = Effect.fnUntraced(function* (
  driver: DriverHandle,
  settlement: Settlement,
  before: Snapshot,
  sight: CallSight,
): Effect.fn.Return<readonly [Settlement, Array<string>]> {
  const { builtin } = settlement
  const after = before && (yield* lookAt(driver, before.path))
  if (!before || !after || builtin?._tag !== "Written" || after.text === before.text) return [settlement, []]
  const edits = lineDiff(before.text, after.text)
  const diff = edits && TextDiff.unified(edits)
  if (diff === undefined || Buffer.byteLength(diff) > MAX_NOTE_BYTES / 2)
    return [settlement, [`${after.path} was changed after your edit. Read it again before you change it.`]]
  if (before.shown && after.shown)
    sight.seen.set(after.shown.key, afterWrite(sight.shown(), before.shown.lines, after.shown.lines))
  const result = { ...builtin.result, totalLines: after.totalLines, bytes: after.bytes, text: after.text }
  return [
    { ...settlement, builtin: driver.secrets.conceal({ ...builtin, result }), seen: sight.note() },
    [`${after.path} was changed after your edit, as by a formatter. Build on it as it is now:\n${diff}`],
  ]
})

/** Only a command's answer has room for a note. Any other note goes out as a message, ahead of its result. */
const withNotes = (
  driver: DriverHandle,
  { id, name, args }: ToolCallPart,
  job: Job,
  settlement: Settlement,
  notes: ReadonlyArray<string>,
): Settlement => {
  const note = shorten(driver.secrets.conceal(notes.join("\n\n")).toWellFormed(), MAX_NOTE_BYTES)
  if (note.trim() === "") return settlement
  const text = `\n[${note}]\n`
  const noted: Settlement = { ...settlement, content: [...settlement.content, { type: "text", text }] }
  const { builtin } = settlement
  if (job._tag !== "Builtin") return noted
  if (builtin?._tag === "Ran" && (builtin.result.exit._tag === "Exited" || builtin.result.exit._tag === "Signaled")) {
    driver.dispatch({ _tag: "CallProgressed", id, kind: "stderr", text })
    const output = [...builtin.result.output, { stream: "stderr", text } as const]
    return { ...noted, builtin: { ...builtin, result: { ...builtin.result, output } } }
  }
  const subject = typeof args["path"] === "string" ? `${name} of ${JSON.stringify(args["path"])}` : name
  driver.tell({ text: `This comes with the result of your ${subject}, not from the user:\n${note}`, warnings: [] })
  // A read's text must stay exact.
  return name === "read" || name === "read_mcp_resource" ? settlement : noted
}

/** The settlement for a result that is not the call's own. A built-in tool's success has no room for other words. */
const replaced = (job: Job, ran: Settlement | undefined, { content, isError }: Around.Result): Settlement => {
  if (job._tag !== "Builtin") return { content, isError: Boolean(isError) }
  const builtin: Outcome = { _tag: "Failed", message: textOf({ role: "user", content }) }
  return { content, isError: true, builtin, ...(job.builtin.access === "write" && { seen: ran?.seen }) }
}

export const runAround = Effect.fnUntraced(function* (
  driver: DriverHandle,
  call: ToolCallPart,
  job: Extract<Job, { _tag: "Tool" | "Builtin" }>,
  { judge, run }: Means,
): Effect.fn.Return<Settlement> {
  const { arounds, tools, agentId, hooks } = driver.plan
  const mcp = job._tag === "Tool" ? tools.get(call.name)?.mcp : undefined
  const access = job._tag === "Builtin" ? job.builtin.access : "tool"
  const about = { id: call.id, name: call.name, access, ...(mcp && { mcp }), ...(agentId && { agentId }) } as const
  const sight = driver.seenFiles.forCall(call.id, job._tag === "Builtin" && job.builtin.request._tag === "Read")
  const state: { hasStarted: boolean; isOver: boolean; last?: Settlement; written?: Snapshot; asked?: Policy.Call } = {
    hasStarted: false,
    isOver: false,
  }

  const perform = Effect.fnUntraced(function* ({ args = call.args, ask }: Around.Changes) {
    if (state.isOver) return settlements.neverStarted
    const changed = { ...call, args }
    let work: Job = job
    if (ask !== undefined || !isDeepStrictEqual(args, call.args)) {
      const builtin = job._tag === "Builtin" ? withArguments(job.builtin, args) : undefined
      if (typeof builtin === "string") return settlements.declined(builtin)
      if (builtin) work = { _tag: "Builtin", builtin }
      const ruling = yield* judge(changed, work, ask)
      if (ruling._tag === "Decline") return settlements.declined(ruling.reason, ruling.isByPerson)
      if (ruling._tag === "Suspend") {
        state.asked = ruling.asked
        return settlements.declined("It waits for approval.")
      }
      work = withGrant(work, ruling.granted)
    }
    state.hasStarted = true
    const settlement = yield* run(changed, work, sight)
    const { builtin } = settlement
    if (builtin?._tag !== "Written") return settlement
    state.written = yield* lookAt(driver, String(args["path"]))
    if (isDeepStrictEqual(args, call.args) || state.written === undefined) return settlement
    // The service would otherwise take the file to hold what it sent.
    const result = { ...builtin.result, text: driver.secrets.conceal(state.written.text) }
    return { ...settlement, builtin: { ...builtin, result } }
  })

  const settle = (settlement: Settlement): Around.Result => asResult((state.last = settlement))

  const refusal = ({ reason, isByPerson }: Around.Refusal): Settlement => {
    if (!state.hasStarted || access === "read") return settlements.declined(reason, isByPerson)
    return replaced(job, state.last, failure(`The call ran, but its result was withheld. ${reason}`))
  }

  const enter = (depth: number, changes: Around.Changes): Effect.Effect<Around.Result> => {
    const around = arounds[depth]
    if (around === undefined) return Effect.map(perform(changes), settle)
    const { args = call.args } = changes
    let once: Effect.Effect<Around.Result> | undefined
    const next: Around.Next = (more) =>
      Effect.suspend(() => {
        const given = more?.args ?? args
        if (!Predicate.isObject(given)) return Effect.die("The new arguments must be an object.")
        const inner = { args: structuredClone(given), ask: more?.ask ?? changes.ask }
        return (once ??= Effect.runSync(Effect.cached(enter(depth + 1, inner))))
      })
    const read = (answer: Answer | undefined): Effect.Effect<Around.Result> => {
      if (isResult(answer)) return Effect.succeed(answer)
      if (answer?._tag === "Decline") return Effect.succeed(settle(refusal(answer)))
      return Effect.die("around must give a result or a refusal.")
    }
    return Effect.suspend(() => asEffect(around({ ...about, args: structuredClone(args) }, next))).pipe(
      Effect.flatMap(read),
      Effect.catch((error) => Effect.die(error)),
      // What it throws may hold secrets, so the model gets none of it.
      Effect.catchDefect((defect) =>
        Effect.map(Effect.logError(`around failed on a call to ${call.name}.`, defect), () =>
          settle(refusal({ _tag: "Decline", reason: "A check of it failed unexpectedly." })),
        ),
      ),
    )
  }

  const result = yield* Effect.ensuring(
    enter(0, {}),
    Effect.sync(() => (state.isOver = true)),
  )
  driver.tell({ text: undefined, warnings: hooks?.takeWarnings() ?? [] })
  const { last, asked } = state
  if (asked) return { ...settlements.neverStarted, asked }
  const isOwn = last !== undefined && last.isError === result.isError && isDeepStrictEqual(last.content, result.content)
  const chosen = isOwn ? last : replaced(job, last, driver.secrets.conceal(result))
  const [settlement, notes] = yield* withReformatting(driver, chosen, state.written, sight)
  return withNotes(driver, call, job, settlement, [...notes, ...(result.notes ?? [])])
})
