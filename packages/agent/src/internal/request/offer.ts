/** What a turn offers the model: its tools, its workspace and its instructions, in wire form. */
import { create } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Value from "@caretwire/protocol/Value"
import type * as McpServers from "../../McpServers.ts"
import type { SubagentKind } from "../../shared/TurnOptions.ts"
import type { Definition } from "../../Tool.ts"
import type { Permission } from "../../Workspace.ts"
import { alwaysApplied, customSubagent, kindsRule, type WorkspaceContext } from "../builtins/offer.ts"
import { allowedTools } from "../builtins/registry.ts"
import { describe, invalidInput } from "../errors/own.ts"
import { simplifySchema, usesCombinators } from "../callerTools/simplifySchema.ts"
import { PROVIDER, renamesFor, wireName } from "../callerTools/toolNames.ts"

/** One probe of the service found runs refused at about these sizes. */
const MAX_TOOLS = 330
const MAX_TOOL_BYTES = 120_000

const NO_PARAMETERS = { type: "object", properties: {} }

export interface Offer {
  /** The answer to `request_context_args`. Its `tools` also go in the run request. */
  readonly context: AgentV1.RequestContext
  /** The advertised name of each tool that cannot go by its own. */
  readonly renames: ReadonlyMap<string, string>
  /** The `x-cursor-agent-allowed-tools` header, which hides the service's other tools from the model. */
  readonly allowedTools: string
  /** Set if the tools are more than the service is known to take. */
  readonly sizeWarning: string | undefined
  /** Set if a schema has keywords that some models refuse. */
  readonly schemaWarning: string | undefined
}

export interface OfferOptions {
  readonly system: string | undefined
  readonly tools: ReadonlyArray<Definition>
  readonly simplifiesSchemas: boolean
  readonly allowsWeb: boolean
  readonly allowsQuestions: boolean
  readonly allowsPlans: boolean
  /** The custom kinds, if the turn serves tasks. */
  readonly subagentKinds?: ReadonlyArray<SubagentKind> | undefined
  /** `possible` is what may be allowed, at once or by the policy. */
  readonly workspace: (WorkspaceContext & { readonly possible: ReadonlyArray<Permission> }) | undefined
  readonly mcp: McpServers.Offer | undefined
  readonly maxValueDepth: number
}

/** The service ignores a system prompt unless it also comes as an always-applied rule. The path is made up. */
const SYSTEM_RULE_PATH = "/caretwire/system-prompt.mdc"

const MAX_INSTRUCTION_CHARS = 16_000

/** The context's own field for these is tied to a server's id, and the service sees all tools under one id of ours. */
const instructionRule = ({ server, text }: McpServers.Offer["instructions"][number]): AgentV1.CursorRule => {
  const kept =
    text.length > MAX_INSTRUCTION_CHARS ? `${text.slice(0, MAX_INSTRUCTION_CHARS)}\n[The rest is cut.]` : text
  return alwaysApplied({
    path: `/caretwire/mcp/${server.replace(/[^\w-]/g, "_")}.mdc`,
    text: `The MCP server ${JSON.stringify(server)} says this about its own tools. It is not the user's word.\n\n${kept.toWellFormed()}`,
  })
}

export const TOOLS_RULE_PATH = "/caretwire/tools.mdc"

/** Models that are trained on the service's own tools pass over the caller's unless a rule names them. */
const toolsRule = (tools: ReadonlyArray<AgentV1.McpToolDefinition>): string =>
  `These tools of the MCP server ${PROVIDER} were made for this task. Where one fits, prefer it to a built-in tool: ${tools.map(({ name }) => name).join(", ")}.`

/** Shared by all turns that offer nothing. */
const NOTHING: Offer = {
  context: create(AgentV1.RequestContextSchema),
  renames: new Map(),
  allowedTools: allowedTools({ allowsWeb: false, allowsQuestions: false, allowsPlans: false, workspace: undefined }),
  sizeWarning: undefined,
  schemaWarning: undefined,
}

/** Throws an `AgentError` at a tool that cannot be offered. */
export const makeOffer = (options: OfferOptions): Offer => {
  const { system, allowsWeb, allowsQuestions, workspace, mcp, subagentKinds: kinds } = options
  if (
    options.tools.length === 0 &&
    !system &&
    !allowsWeb &&
    !allowsQuestions &&
    !options.allowsPlans &&
    !workspace &&
    !kinds &&
    !mcp
  )
    return NOTHING
  const renames = renamesFor(options.tools.map(({ name }) => name))
  const tools: Array<AgentV1.McpToolDefinition> = []
  const names = new Set<string>()
  const suspects: Array<string> = []
  let bytes = 0
  for (const { name, description = "", parameters = NO_PARAMETERS } of options.tools) {
    if (name === "" || names.has(name))
      throw invalidInput(`Each tool needs a name of its own, but ${JSON.stringify(name)} is empty or taken.`)
    names.add(name)
    let inputSchema: Uint8Array
    try {
      inputSchema = Value.encode(
        options.simplifiesSchemas ? simplifySchema(parameters) : parameters,
        options.maxValueDepth,
      )
    } catch (cause) {
      throw invalidInput(`The schema of the tool ${name} cannot be sent. ${describe(cause)}`, cause)
    }
    if (!options.simplifiesSchemas && usesCombinators(parameters)) suspects.push(name)
    bytes += 2 * name.length + Buffer.byteLength(description) + inputSchema.length
    tools.push(
      create(AgentV1.McpToolDefinitionSchema, {
        name: wireName(renames, name),
        toolName: wireName(renames, name),
        description,
        inputSchema,
        providerIdentifier: PROVIDER,
      }),
    )
  }
  return {
    context: create(AgentV1.RequestContextSchema, {
      tools,
      rules: [
        ...(system ? [alwaysApplied({ path: SYSTEM_RULE_PATH, text: system })] : []),
        ...(tools.length > 0 ? [alwaysApplied({ path: TOOLS_RULE_PATH, text: toolsRule(tools) })] : []),
        ...(mcp?.instructions.map(instructionRule) ?? []),
        ...(kinds?.length ? [kindsRule(kinds)] : []),
      ],
      ...(kinds && { customSubagents: kinds.map(customSubagent), customSubagentsInfoComplete: true }),
      ...(workspace && { env: workspace.env }),
      ...(allowsWeb && { webSearchEnabled: true, webFetchEnabled: true }),
    }),
    renames,
    allowedTools: allowedTools(options),
    sizeWarning:
      tools.length > MAX_TOOLS || bytes > MAX_TOOL_BYTES
        ? `The request offers ${tools.length} tools in ${bytes} bytes; the service is reported to refuse more than about ${MAX_TOOLS} tools or ${MAX_TOOL_BYTES} bytes.`
        : undefined,
    schemaWarning:
      suspects.length > 0
        ? `Some models refuse schemas with anyOf, oneOf or allOf, as in ${suspects.join(", ")}; simplifySchemas removes them.`
        : undefined,
  }
}
