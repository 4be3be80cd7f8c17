/** Plain functions as the Effects that a turn calls. */
import type { Around } from "@caretwire/agent/Around"
import { Content } from "@caretwire/agent/Message"
import * as Policy from "@caretwire/agent/Policy"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import { type Names, unknownOption } from "@caretwire/agent/shared/Nearest"
import * as TurnTable from "@caretwire/agent/shared/TurnOptions"
import * as AgentSteering from "@caretwire/agent/Steering"
import * as AgentTool from "@caretwire/agent/Tool"
import type * as Turn from "@caretwire/agent/Turn"
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { asCallbackOf } from "./caller.ts"
import {
  type Answer,
  type Decision,
  type Settings,
  type Steering,
  type Tool,
  ToolError,
  type TurnOptions,
} from "./options.ts"

export const call = <A>(body: (signal: AbortSignal) => A | Promise<A>): Effect.Effect<A, unknown> =>
  Effect.flatMap(Effect.context<never>(), (context) =>
    Effect.tryPromise({ try: async (signal) => asCallbackOf(context, () => body(signal)), catch: (error) => error }),
  )

/** Any other exception is a defect, whose text may hold a secret and so is kept from the model. */
const callForModel = <A>(body: (signal: AbortSignal) => A | Promise<A>): Effect.Effect<A, ToolError> =>
  Effect.catch(call(body), (error) => (error instanceof ToolError ? Effect.fail(error) : Effect.die(error)))

const refuse = (message: string): never => {
  throw invalidInput(message)
}

/** The agent's options, and the client's own. */
export const SETTINGS: Names<Settings> = { ...TurnTable.defaults, mcp: true, permissions: true, onToolError: true }
export const TURN: Names<TurnOptions> = { ...TurnTable.turn, ...SETTINGS, signal: true }

/** Throws at an unknown option. The agent checks the values, but cannot see behind a function that is wrapped here. */
export const check = (given: unknown, known: object, path: string = ""): void => {
  if (!Predicate.isObject(given)) return refuse("The options must be an object, or a prompt.")
  const problem = unknownOption(given, known, path)
  if (problem !== undefined) refuse(problem)
  for (const name of ["approve", "compact", "policy", "around", "onQuestion", "onProposal", "onToolError", "onEvent"]) {
    if (given[name] && typeof given[name] !== "function") refuse(`${path}${name} must be a function.`)
  }
}

const isOutput = Schema.is(
  Schema.Union([
    Schema.Struct({ content: Content, isError: Schema.optional(Schema.Boolean) }),
    Schema.Struct({ content: Schema.String, isError: Schema.Boolean }),
  ]),
)

const toOutput = (result: unknown): AgentTool.Output => {
  // Its JSON is `{}`, which would pass for a success.
  if (result instanceof Error) throw result
  // Any further field shows that `content` is just a part of the tool's data.
  if (!isOutput(result) || Object.keys(result).some((key) => key !== "content" && key !== "isError"))
    return AgentTool.output(result)
  const { content, isError } = result
  return typeof content === "string" ? AgentTool.output(content, isError) : { content, isError }
}

/** The JSON Schema that such a library writes may carry the same mark, but is a plain object. */
const isLibrarySchema = (parameters: unknown): boolean =>
  Predicate.hasProperty(parameters, "~standard") && Object.getPrototypeOf(parameters) !== Object.prototype

const toTool = (tool: Tool, onToolError: Settings["onToolError"]): AgentTool.Tool => {
  if (typeof tool?.run !== "function") refuse("Each tool must have a name and a run function.")
  TurnTable.checkToolFields(tool)
  const { name, description, parameters, needsApproval, isReadOnly } = tool
  if (isLibrarySchema(parameters))
    refuse(`The parameters of the tool ${name} must be a JSON Schema. With Zod, use z.toJSONSchema.`)
  return {
    name,
    description,
    parameters,
    isReadOnly,
    needsApproval: typeof needsApproval === "function" ? (args) => call(() => needsApproval(args)) : needsApproval,
    run: (args, { id, idempotencyKey }) =>
      callForModel(async (signal) => {
        try {
          return toOutput(await tool.run(args, { id, idempotencyKey, signal }))
        } catch (error) {
          if (!(error instanceof ToolError) && !signal.aborted) await onToolError?.(error, { id, name, args })
          throw error
        }
      }),
  }
}

/** Only `true` and a grant allow, so that a policy that forgets to return, or returns the person's "no", declines. */
const toDecision = (decision: Decision | undefined): Policy.Decision => {
  if (!Predicate.isObject(decision)) return decision === true ? Policy.allow : Policy.decline()
  if ("decline" in decision) return (decision.isByPerson ? Policy.declineByPerson : Policy.decline)(decision.decline)
  return Array.isArray(decision.grant) ? Policy.allowWith(...decision.grant) : Policy.decline()
}

const toAnswer = (answer: Answer | undefined): Policy.Answer =>
  answer === "suspend" ? Policy.suspend : toDecision(answer)

/** A stored decision is final, so one that cannot be read is not taken for a no. */
const toDecisions = (decisions: NonNullable<TurnOptions["decisions"]>): Turn.Options["decisions"] => {
  const isDecision = (one: unknown): boolean =>
    typeof one === "boolean" || Predicate.hasProperty(one, "decline") || Predicate.hasProperty(one, "grant")
  if (!Predicate.isObject(decisions) || !Object.values(decisions).every(isDecision))
    refuse("decisions must be an object of true, false, { grant } or { decline } by call id.")
  return Object.fromEntries(Object.entries(decisions).map(([id, decision]) => [id, toDecision(decision)]))
}

const arounds = new WeakMap<object, Around>()

/** One function stays one, so that a subagent does not run it twice. What `next` started ends with the function. */
const toAround = (around: NonNullable<Settings["around"]>): Around => {
  const wrapper: Around =
    arounds.get(around) ??
    Effect.fnUntraced(function* (asked, next) {
      const run = yield* FiberSet.makeRuntimePromise()
      const answer = yield* call((signal) => around(asked, (changes) => run(next(changes)), { signal }))
      return "decline" in answer ? Policy.decline(answer.decline) : answer
    }, Effect.scoped)
  arounds.set(around, wrapper)
  return wrapper
}

/** Without the workspace, the MCP servers and the permission rules, which must be opened first. */
export const toSettings = (settings: Settings): Turn.Settings & Turn.Powers => {
  const {
    approve,
    compact,
    policy,
    around,
    onQuestion,
    onProposal,
    workspace: _workspace,
    mcp: _mcp,
    permissions: _permissions,
    onToolError: _onToolError,
    ...plain
  } = settings
  return {
    ...plain,
    approve: approve && ((query) => call(() => approve(query))),
    compact: compact && ((history, overflow) => call(() => compact(history, overflow))),
    policy: policy && ((asked) => call(async (signal) => toAnswer(await policy(asked, { signal })))),
    around: around && toAround(around),
    onProposal: onProposal && ((proposal) => callForModel((signal) => onProposal(proposal, { signal }))),
    onQuestion: onQuestion && ((form) => callForModel((signal) => onQuestion(form, { signal }))),
  }
}

const handles = new WeakMap<Steering, AgentSteering.Steering>()

export const makeSteering = (): Steering => {
  const handle = AgentSteering.make()
  const steering: Steering = { send: (text) => Effect.runPromise(handle.send(text)) }
  handles.set(steering, handle)
  return steering
}

/** Throws at an option of the wrong kind. */
export const toTurn = (
  { tools, steering, decisions, signal: _signal, ...rest }: TurnOptions,
  defaults: Settings,
): Turn.Options => ({
  ...toSettings(rest),
  decisions: decisions && toDecisions(decisions),
  tools: Array.isArray(tools)
    ? tools.map((tool) => toTool(tool, rest.onToolError ?? defaults.onToolError))
    : tools && refuse("tools must be an array, and each tool must have a name."),
  steering: steering && (handles.get(steering) ?? refuse("steering must come from createSteering().")),
})
