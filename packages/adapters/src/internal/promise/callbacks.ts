/** Plain functions as the Effects that a turn calls. */
import { Content } from "@caretwire/agent/Message"
import * as Policy from "@caretwire/agent/Policy"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import * as AgentSteering from "@caretwire/agent/Steering"
import * as AgentTool from "@caretwire/agent/Tool"
import type * as Turn from "@caretwire/agent/Turn"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { type Decision, type Settings, type Steering, type Tool, ToolError, type TurnOptions } from "./options.ts"

const call = <A>(body: (signal: AbortSignal) => A | Promise<A>): Effect.Effect<A, unknown> =>
  Effect.tryPromise({ try: async (signal) => body(signal), catch: (error) => error })

/** Any other exception is a defect, whose text may hold a secret and so is kept from the model. */
const callForModel = <A>(body: (signal: AbortSignal) => A | Promise<A>): Effect.Effect<A, string> =>
  Effect.catch(call(body), (error) => (error instanceof ToolError ? Effect.fail(error.message) : Effect.die(error)))

const hasOutputFields = Schema.is(Schema.Struct({ content: Content, isError: Schema.optional(Schema.Boolean) }))

/** Any further field shows that `content` is just a part of the tool's data. */
const isOutput = (result: unknown): result is AgentTool.Output =>
  hasOutputFields(result) && Object.keys(result).every((key) => key === "content" || key === "isError")

const toTool = (tool: Tool): AgentTool.Tool => {
  const { name, description, parameters, needsApproval } = tool
  return {
    name,
    description,
    parameters,
    needsApproval: typeof needsApproval === "function" ? (args) => call(() => needsApproval(args)) : needsApproval,
    run: (args, { id }) =>
      callForModel(async (signal) => {
        const result = await tool.run(args, { id, signal })
        return isOutput(result) ? result : AgentTool.output(result)
      }),
  }
}

/** Only `true` allows, so that a policy that forgets to return, or returns the person's "no", declines. */
const toDecision = (decision: Decision | undefined): Policy.Decision =>
  decision === true ? Policy.allow : Policy.decline(decision ? decision.decline : undefined)

/** Without the workspace and the MCP servers, which must be opened first. */
export const toSettings = (settings: Settings): Turn.Settings & Turn.Powers => {
  const { approve, compact, policy, onQuestion, workspace: _workspace, mcp: _mcp, ...plain } = settings
  return {
    ...plain,
    approve: approve && ((query) => call(() => approve(query))),
    compact: compact && ((history, overflow) => call(() => compact(history, overflow))),
    policy: policy && ((asked) => call(async (signal) => toDecision(await policy(asked, { signal })))),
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

const refuse = (message: string): never => {
  throw invalidInput(message)
}

/** Throws at an option of the wrong kind. */
export const toTurn = ({ tools, steering, signal: _signal, ...rest }: TurnOptions): Turn.Options => ({
  ...toSettings(rest),
  tools: Array.isArray(tools)
    ? tools.map(toTool)
    : tools && refuse("tools must be an array, and each tool must have a name."),
  steering: steering && (handles.get(steering) ?? refuse("steering must come from createSteering().")),
})
