/**
 * Carries out the machine's commands about calls and queries: it gathers what a decision needs, asks the caller, and runs
 * a tool, a request to the workspace or a question. Whatever the caller's code does, the machine gets an answer.
 */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as HashMap from "effect/HashMap"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { AgentError } from "../../AgentError.ts"
import { Content, type ToolCallPart } from "../../Message.ts"
import type * as Question from "../../Question.ts"
import type { Tool } from "../../Tool.ts"
import { type Action, type Assessment, Caller, type ShellOutput } from "../../Workspace.ts"
import { type AnySurroundings, type Outcome, perform, preview, type Request, toOutput } from "../builtins/registry.ts"
import { problemWith } from "../callerTools/checkArguments.ts"
import { asEffect, CurrentCall, type Output, output } from "../callerTools/toolOutput.ts"
import { describe } from "../errors/own.ts"
import { failure, settlements } from "../machine/answers.ts"
import * as approvals from "../machine/approvals.ts"
import type { Job, OpenCall, Settlement } from "../machine/callTypes.ts"
import { settlementFor } from "../machine/planning.ts"
import { shapeOf } from "../machine/repeats.ts"
import type { CallSay, Command, QuerySay } from "../machine/types.ts"
import { usageOf } from "../machine/usage.ts"
import { waitingIds, waitingIn } from "../machine/waiting.ts"
import { fileOf } from "../turn/Briefing.ts"
import { withLongOutput } from "../project/longOutputs.ts"
import { onceLeasesHold } from "../store/guardLease.ts"
import { hasBadImage } from "../turn/plan.ts"
import * as telemetry from "../turn/telemetry.ts"
import { runAround } from "./around.ts"
import type { DriverHandle } from "./DriverHandle.ts"
import { mapStrings } from "./KnownSecrets.ts"
import type { CallSight } from "./SeenFiles.ts"

const asCaller = <A, E>({ plan, secrets }: DriverHandle, effect: Effect.Effect<A, E>): Effect.Effect<A, E> =>
  Effect.provideService(effect, Caller, {
    conversation: plan.commandOwner,
    conceal: (text) => secrets.conceal(text),
  })

/** The copy is made here, where a malformed assessment fails the call and not the machine. */
const assess = Effect.fnUntraced(function* (driver: DriverHandle, action: Action): Effect.fn.Return<Assessment> {
  const assessing = driver.plan.workspace?.assess?.(action) ?? Effect.die("Nothing assesses.")
  const { needs, denial, caution, path } = yield* asCaller(driver, assessing)
  return { needs: denial === undefined ? [...needs] : [], denial, caution, path }
})

/** A host that runs its own tools also judges their arguments, and has its own ways to repair them. */
const misfit = (
  { services, plan }: DriverHandle,
  { name, args }: Pick<ToolCallPart, "name" | "args">,
): Effect.Effect<string | undefined> => {
  const tool = services.reportsBatches ? undefined : plan.tools.get(name)
  return tool ? problemWith(tool, args) : Effect.undefined
}

type AboutCall = Extract<Command, { _tag: "AssessCall" | "DecideCall" }>

const hear = Effect.fnUntraced(function* (driver: DriverHandle, about: AboutCall): Effect.fn.Return<CallSay, unknown> {
  const { tools, options } = driver.plan
  const [{ job }, { id, name }, args] = [about, about.call, copyOf(about.call.args)]
  // Nobody is asked about a call that cannot run.
  const problem = job._tag === "Tool" ? yield* misfit(driver, about.call) : undefined
  if (problem !== undefined) return { decision: { _tag: "Decline", reason: problem } }
  if (about._tag === "AssessCall") {
    const assessment = about.action && (yield* assess(driver, about.action))
    const asks = job._tag === "Tool" && assessment?.denial === undefined && tools.get(name)?.needsApproval
    return { assessment, toolAsks: Boolean(typeof asks === "function" ? yield* asEffect(asks(args, { id })) : asks) }
  }
  const request = job._tag === "Builtin" ? job.builtin.request : undefined
  const diff = request && driver.secrets.conceal(yield* preview(request, surroundings(driver, id)))
  const { policy } = options
  const asked = { ...about.call, ...(diff !== undefined && { diff }) }
  const deciding = policy && asEffect(policy({ ...asked, args }))
  return { asked, decision: deciding && (yield* telemetry.whileDeciding(name, id, driver.clock, deciding)) }
})

export const hearOnCall = (driver: DriverHandle, about: AboutCall): Effect.Effect<void> => {
  const { id, name } = about.call
  const log = (cause: Cause.Cause<unknown>): Effect.Effect<void> =>
    Cause.hasInterruptsOnly(cause) ? Effect.void : Effect.logError(`The policy failed on a call to ${name}.`, cause)
  return hear(driver, about).pipe(
    recover((cause) => Effect.as(log(cause), { decision: undefined })),
    Effect.map((say) => driver.dispatch({ _tag: "CallDecided", id, ...say })),
  )
}

const openCall = ({ state }: DriverHandle, id: string): OpenCall | undefined =>
  Option.getOrUndefined(HashMap.get(state.turn.open, id))

/** The clocks stop while a running call waits for the policy, as they do while its subagent does. */
const whileAsking = <A, E>(driver: DriverHandle, id: string, asking: Effect.Effect<A, E>): Effect.Effect<A, E> => {
  const nothing = { id, agentId: "", events: [], calls: 0, usage: { outputTokens: 0 } }
  const report = (by: number): Effect.Effect<void> =>
    Effect.sync(() => driver.dispatch({ _tag: "ChildReported", ...nothing, asking: by }))
  return Effect.acquireUseRelease(
    report(1),
    () => asking,
    () => report(-1),
  )
}

/** Decides a running call once more, because its arguments have changed or because `ask` wants a person's word. */
const judgeAgain = (
  driver: DriverHandle,
  call: ToolCallPart,
  job: Job,
  ask: string | undefined,
): Effect.Effect<approvals.Ruling> =>
  Effect.gen(function* (): Effect.fn.Return<approvals.Ruling, unknown> {
    const [{ config }, running] = [driver.state.turn, openCall(driver, call.id)]
    if (running === undefined) return { _tag: "Decline", reason: "It had been stopped." }
    const action = config.canAssess ? approvals.actionOf(config, { ...running, call, job }) : undefined
    const said = yield* hear(driver, { _tag: "AssessCall", call, job, action })
    const assessment = ("assessment" in said && said.assessment) || approvals.presumed(config, job)
    // A stored approval is for the arguments that were shown.
    const answer = running.answer?.shape === shapeOf(call) ? running.answer : undefined
    const open = { ...running, call, job, assessment, answer }
    const why = approvals.approvalOf(open) ? undefined : ask
    const next = approvals.weigh(config, open, "toolAsks" in said && said.toolAsks)
    if (next._tag === "Allow" && why !== undefined) return { _tag: "Decline", reason: `${why} Nobody can be asked.` }
    if (next._tag !== "DecideCall") return next
    const caution = [why, next.call.caution].filter(Boolean).join(" ")
    const asked = why === undefined ? next.call : { ...next.call, needsApproval: true, mustAsk: true, caution }
    const heard = yield* whileAsking(driver, call.id, hear(driver, { ...next, call: asked }))
    return "decision" in heard ? approvals.rule(config, open, heard) : approvals.UNDECIDED
  }).pipe(recover(() => Effect.succeed(approvals.UNDECIDED)))

type AboutQuery = Extract<Command, { _tag: "AssessQuery" | "DecideQuery" }>

export const hearOnQuery = (driver: DriverHandle, about: AboutQuery): Effect.Effect<void> =>
  Effect.gen(function* (): Effect.fn.Return<QuerySay, unknown> {
    if (about._tag === "AssessQuery") return { assessment: yield* assess(driver, about.action) }
    const { approve } = driver.plan.options
    return { isApproved: (approve && (yield* asEffect<unknown>(approve(about.query)))) === true }
  }).pipe(
    recover(() => Effect.succeed({ isApproved: false })),
    Effect.map((say) => driver.dispatch({ _tag: "QueryDecided", id: about.id, ...say })),
  )

/** What a tool throws may hold secrets, so the model gets none of it. */
const DEFECT = failure("The tool failed unexpectedly.")
const GAVE_UP = failure("The tool stopped before it had a result. It may or may not have taken effect.")

const isStored = ({ plan }: DriverHandle): boolean => plan.options.conversation !== undefined

/** Saves the transcript, and with it how far the turn has come. */
export const save = (driver: DriverHandle): Effect.Effect<void, AgentError> =>
  Effect.suspend(() => {
    const { journal, plan, state } = driver
    if (plan.options.conversation === undefined) return Effect.void
    const [{ turn }, from] = [state, plan.options.mode]
    const waiting = journal.ledger && waitingIn(turn)
    journal.keepWaiting(waitingIds(turn))
    journal.ledger?.update({
      usage: usageOf(turn),
      waiting: waiting?.length ? waiting : undefined,
      mode: turn.mode === from ? undefined : { from, to: turn.mode },
    })
    return journal.save()
  })

/**
 * Saves once the driver has handled its input, whose records may still be to come. What fails to be saved here is saved,
 * or reported, at the end of the turn.
 */
export const saveSoon = (driver: DriverHandle): Effect.Effect<void> =>
  isStored(driver) ? Effect.andThen(Effect.yieldNow, Effect.ignore(save(driver))) : Effect.void

/** The call is saved before it runs, so that not even a crash can hide it from the model. */
export const runCall = (driver: DriverHandle, call: ToolCallPart, job: Job): Effect.Effect<void> =>
  Effect.matchEffect(save(driver), {
    onFailure: (error) => Effect.sync(() => driver.dispatch({ _tag: "SaveFailed", error })),
    onSuccess: () =>
      Effect.flatMap(traced(driver, call, job), (settlement) => {
        driver.dispatch({ _tag: "CallSettled", id: call.id, settlement })
        return saveSoon(driver)
      }),
  })

const traced = (driver: DriverHandle, call: ToolCallPart, job: Job): Effect.Effect<Settlement> =>
  Effect.flatMap(telemetry.toolSpan(call.name, call.id), (span) => {
    const work = onceLeasesHold(() => wrapped(driver, call, job)).pipe(telemetry.under(span), settling(call))
    if (span === undefined) return work
    return Effect.onExit(work, (exit) =>
      Effect.sync(() =>
        telemetry.endSpan(span, driver.clock, Exit.isSuccess(exit) && exit.value.isError ? "tool_error" : undefined),
      ),
    )
  })

const settling = ({ name }: ToolCallPart): ((work: Effect.Effect<Settlement, unknown>) => Effect.Effect<Settlement>) =>
  recover((cause) => {
    if (Cause.hasDies(cause)) return Effect.as(Effect.logError(`The tool ${name} threw.`, cause), DEFECT)
    if (Cause.hasInterruptsOnly(cause)) return Effect.succeed(GAVE_UP)
    return Effect.succeed(failure(describe(Cause.squash(cause))))
  })

/** A question or a proposal is for a person, and the read inside an edit is no call of its own. */
const wrapped = (driver: DriverHandle, call: ToolCallPart, job: Job): Effect.Effect<Settlement, unknown> =>
  driver.plan.arounds.length === 0 ||
  (job._tag !== "Tool" && job._tag !== "Builtin") ||
  openCall(driver, call.id)?.hold === "announced-edit"
    ? start(driver, call, job)
    : runAround(driver, call, job, {
        judge: (changed, work, ask) => judgeAgain(driver, changed, work, ask),
        run: (changed, work, sight) => settling(call)(onceLeasesHold(() => start(driver, changed, work, sight))),
      })

const start = (
  driver: DriverHandle,
  call: ToolCallPart,
  job: Job,
  sight?: CallSight,
): Effect.Effect<Settlement, unknown> => {
  const { tools, options } = driver.plan
  const tool = tools.get(call.name)
  if (job._tag === "Tool" && tool)
    return driver.children.during(
      call.id,
      Effect.flatMap(misfit(driver, call), (problem) =>
        problem === undefined ? runTool(driver, tool, call) : Effect.succeed(settlements.declined(problem)),
      ),
    )
  if (job._tag === "Builtin")
    return Effect.tap(serve(driver, call.id, job.builtin.request, sight), () => brief(driver, call))
  if (job._tag === "Question" && options.onQuestion) return ask(options.onQuestion, job.form)
  if (job._tag === "Proposal" && options.onProposal)
    return Effect.map(asEffect(options.onProposal(structuredClone(job.proposal))), (answer) =>
      settlementFor(job.proposal, answer),
    )
  return Effect.die(`The machine asked for ${call.name}, which this turn does not have.`)
}

/** The instructions go out ahead of the call's result, so that the model has them for its next step. */
const brief = (driver: DriverHandle, call: ToolCallPart): Effect.Effect<void> => {
  const [{ briefing }, file] = [driver, fileOf(call)]
  return briefing && file !== undefined ? Effect.map(briefing.newsOf([file]), (news) => driver.tell(news)) : Effect.void
}

const surroundings = ({ secrets, plan, children }: DriverHandle, id: string): AnySurroundings => ({
  workspace: plan.workspace,
  mcp: plan.mcp && plan.options.mcp ? { ...plan.options.mcp, resourceServers: plan.mcp.resourceServers } : undefined,
  subagents: (task) => children.delegate(id, task),
  restore: (value, file) => mapStrings(value, (text) => secrets.restore(text, file)),
})

/** A turn adds to a built-in call what the model has seen, and the care of its own credentials. */
const serve = (driver: DriverHandle, id: string, request: Request, sight?: CallSight): Effect.Effect<Settlement> => {
  const { secrets } = driver
  const onOutput = ({ stream, text }: ShellOutput): Effect.Effect<void> =>
    Effect.sync(() => driver.dispatch({ _tag: "CallProgressed", id, kind: stream, text: secrets.conceal(text) }))
  const { seen, aimAt, note } = sight ?? driver.seenFiles.forCall(id, request._tag === "Read")
  const around = surroundings(driver, id)
  const path = "path" in request && request.path
  const workspace = around.workspace && withLongOutput(around.workspace, driver.journal, path)
  const work = (): Effect.Effect<Outcome> => perform(request, { ...around, workspace, seen, onOutput })
  const aimed = workspace && path ? Effect.flatMap(aimAt(workspace, path), work) : work()
  return Effect.map(asCaller(driver, aimed), (outcome) => {
    const builtin = secrets.conceal(outcome)
    return { ...toOutput(request, builtin), builtin, seen: note() }
  })
}

const runTool = (driver: DriverHandle, tool: Tool, { id, args }: ToolCallPart): Effect.Effect<Settlement, unknown> => {
  // Each preliminary result replaces the last, so a slow consumer can do without some.
  const report = (text: string): Effect.Effect<void> =>
    Effect.sync(
      () => driver.buffer.isFull || driver.dispatch({ _tag: "CallProgressed", id, kind: "preliminary", text }),
    )
  const idempotencyKey = driver.course.idempotencyKey(id)
  const invocation = {
    id,
    get idempotencyKey(): string {
      return idempotencyKey()
    },
  }
  const running = asEffect(tool.run(copyOf(args), invocation))
  return Effect.map(Effect.provideService(running, CurrentCall, { report, idempotencyKey }), checked)
}

const isContent = Schema.is(Content)

/** An untyped tool can return a result that could be neither sent nor stored. */
const checked = (result: Output | string): Settlement => {
  if (typeof result === "string") return { content: output(result).content, isError: false }
  if (!isContent(result?.content)) return failure("The tool returned neither text nor { content }.")
  if (hasBadImage(result)) return failure("The tool returned an image without bytes or without an image's media type.")
  return { content: result.content, isError: Boolean(result.isError) }
}

const ask = (handler: Question.Handler, form: Question.Form): Effect.Effect<Settlement, unknown> =>
  Effect.map(asEffect(handler(structuredClone(form))), (given) => {
    // Only what was asked can be answered.
    const answers = form.questions.flatMap(({ id, options }) => {
      const { selected: chosen = [], text } = given.find((answer) => answer.id === id) ?? {}
      const selected = chosen.filter((choice) => options.some((option) => option.id === choice))
      return selected.length > 0 || text ? [{ id, selected, ...(text && { text: String(text) }) }] : []
    })
    if (answers.length === 0) return failure("The user gave no answer. Go on without one.")
    return { content: output(answers).content, isError: false, answers }
  })

/** The transcript holds the arguments too, so a callback that changes its own must not change those. */
const copyOf = (args: Schema.JsonObject): Schema.JsonObject =>
  Object.values(args).some((value) => typeof value === "object") ? structuredClone(args) : { ...args }

/** Like `catchCause`, but also for a finalizer that throws after an interruption, which would pass for a defect of ours. */
const recover =
  <B>(handle: (cause: Cause.Cause<unknown>) => Effect.Effect<B>) =>
  <A>(effect: Effect.Effect<A, unknown>): Effect.Effect<A | B> =>
    Effect.uninterruptibleMask((restore) => Effect.catchCause(restore(effect), handle))
