/** Which hooks a call sets off, what they are told in Cursor's words, and what their answers do to it. */
import type * as Around from "@caretwire/agent/Around"
import { textOf } from "@caretwire/agent/Message"
import * as Policy from "@caretwire/agent/Policy"
import * as Tool from "@caretwire/agent/Tool"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import type { Event } from "./config.ts"
import { type Answer, isJsonObject, textIn } from "./run.ts"

export interface Hearing {
  /** Runs an event's matching hooks in turn. `input` is asked for each, with the answers so far. */
  readonly fire: (
    event: Event,
    subject: string,
    input: (earlier: ReadonlyArray<Answer>) => Schema.JsonObject,
    mayChangeFiles?: boolean,
  ) => Effect.Effect<Array<Answer>>
  /** An absolute path. */
  readonly resolve: (path: string) => string
  readonly isConfined: Effect.Effect<boolean>
}

const NAMES: Partial<Record<string, string>> = {
  read: "Read",
  ls: "List",
  glob: "Grep",
  grep: "Grep",
  write: "Write",
  edit: "Write",
  download_mcp_resource: "Write",
  delete: "Delete",
  bash: "Shell",
  input: "Shell",
  task: "Task",
}

/** The service knows a caller's own tool as an MCP tool too. */
const nameOf = ({ name, access, mcp }: Around.Call): string =>
  access === "tool" ? `MCP:${mcp?.tool ?? name}` : (NAMES[name] ?? name)

const text = (value: unknown): string => (typeof value === "string" ? value : "")

/** Cursor's name for an argument, and ours. What is typed into a command may be run by a shell. */
const aliasOf = ({ name, access, args }: Around.Call): readonly [theirs: string, ours: string] | undefined => {
  if (access === "tool") return undefined
  if (name === "input") return ["command", "text"]
  if (name === "bash") return ["working_directory", "cwd"]
  return "path" in args ? ["file_path", "path"] : undefined
}

const inputOf = ({ resolve }: Hearing, call: Around.Call): Schema.JsonObject => {
  const alias = aliasOf(call)
  if (alias === undefined) return call.args
  const value = text(call.args[alias[1]])
  return { ...call.args, [alias[0]]: call.name === "input" ? value : resolve(value) }
}

/** A hook need not know all of a built-in tool's arguments, so those that it leaves out stay. */
const updated = (hearing: Hearing, given: Around.Call, answers: ReadonlyArray<Answer>): Around.Call =>
  answers.reduce((call, { fields }): Around.Call => {
    const input: unknown = fields["updated_input"]
    if (!isJsonObject(input)) return call
    if (call.access === "tool") return { ...call, args: input }
    const [theirs = "", ours = ""] = aliasOf(call) ?? []
    const { [theirs]: value, ...rest } = input
    const isNew = value !== undefined && value !== inputOf(hearing, call)[theirs]
    return { ...call, args: { ...call.args, ...rest, ...(isNew && { [ours]: value }) } }
  }, given)

const denialIn = (answers: ReadonlyArray<Answer>): Around.Refusal | undefined => {
  const denial = answers.find(({ permission }) => permission === "deny")
  return denial && Policy.decline(`A hook refused it. ${denial.forModel ?? ""}`.trim())
}

const editsOf = ({ edits, content }: Schema.JsonObject): Schema.Json =>
  Array.isArray(edits)
    ? edits
        .filter(isJsonObject)
        .map((edit) => ({ old_string: text(edit["oldText"]), new_string: text(edit["newText"]) }))
    : [{ old_string: "", new_string: text(content) }]

export const aroundCalls = (hearing: Hearing): Around.Around =>
  Effect.fnUntraced(function* (given, next) {
    const { fire, resolve } = hearing
    const { access, mcp } = given
    const name = nameOf(given)
    const useOf = (call: Around.Call): Schema.JsonObject => ({
      tool_name: name,
      tool_input: inputOf(hearing, call),
      tool_use_id: call.id,
      cwd: resolve("."),
    })
    const before = yield* fire("preToolUse", name, (earlier) => useOf(updated(hearing, given, earlier)))
    const call = updated(hearing, given, before)
    const { args } = call
    const command = text(args["command"] ?? args["text"])
    const shell = access === "shell" && { command, cwd: resolve(text(args["cwd"])), sandbox: yield* hearing.isConfined }
    const server = mcp && { tool_name: mcp.tool, tool_input: JSON.stringify(args), server: mcp.server }
    if (shell && !denialIn(before)) before.push(...(yield* fire("beforeShellExecution", command, () => shell)))
    if (server && !denialIn(before)) before.push(...(yield* fire("beforeMCPExecution", name, () => server)))

    const failed = (error_message: string, failure_type: string, duration: number): Effect.Effect<Array<Answer>> =>
      fire("postToolUseFailure", name, () => ({
        ...useOf(call),
        error_message,
        failure_type,
        duration,
        is_interrupt: false,
      }))
    const denial = denialIn(before)
    if (denial) return yield* Effect.as(failed("A hook refused it.", "permission_denied", 0), denial)

    const asker = before.find(({ permission }) => permission === "ask")
    const began = yield* Clock.currentTimeMillis
    const result = yield* next({ args, ask: asker && `A hook asks for approval. ${asker.forUser ?? ""}`.trim() })
    const duration = (yield* Clock.currentTimeMillis) - began
    const output = textOf({ role: "user", content: result.content })
    if (result.isDeclined) return yield* Effect.as(failed(output, "permission_denied", duration), result)

    const file_path = resolve(text(args["path"]))
    // The workspace reads first, so that no hook is handed a hidden file.
    if (name === "Read" && !result.isError) {
      const answers = yield* fire("beforeReadFile", name, () => ({ file_path, content: output, attachments: [] }))
      const refusal = denialIn(answers)
      if (refusal) return refusal
    }
    if (shell) yield* fire("afterShellExecution", command, () => ({ ...shell, output, duration }), true)
    const json = JSON.stringify({ content: [{ type: "text", text: output }], isError: result.isError })
    if (server) yield* fire("afterMCPExecution", name, () => ({ ...server, result_json: json, duration }), true)
    if (result.isError) return yield* Effect.as(failed(output, "error", duration), result)
    if (name === "Write") yield* fire("afterFileEdit", name, () => ({ file_path, edits: editsOf(args) }), true)

    const tool_output = access === "tool" ? json : JSON.stringify({ output })
    const after = yield* fire("postToolUse", name, () => ({ ...useOf(call), tool_output, duration }), access !== "read")
    const other = after.map(({ fields }) => fields["updated_mcp_tool_output"]).find(Predicate.isNotNullish)
    const notes = after.flatMap(
      ({ fields, permission, forModel }) =>
        textIn(fields, "additional_context") ?? (permission === "deny" ? (forModel ?? []) : []),
    )
    const content = access === "tool" && other !== undefined ? Tool.output(other).content : result.content
    return { ...result, content, notes }
  })
