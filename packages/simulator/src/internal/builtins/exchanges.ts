/** How the service announces each of its tools, and the execs that it sends for it. */
import { inspect } from "node:util"
import { create, type DescMessage, fromBinary, type MessageShape, toBinary } from "@bufbuild/protobuf"
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as String from "effect/String"
import type { Step } from "../../Scenario.ts"
import { execs, type NamedRequests, toolCalls } from "../../shared/NamedRequests.ts"
import type { ExecArgs } from "../messages.ts"
import { progressIn, type Terminals } from "./background.ts"
import * as Outcomes from "./outcomes.ts"

/** The steps that are calls, each with its tool. A `builtin` step names its own. */
const TOOLS = {
  call: "mcp",
  read: "read",
  ls: "ls",
  grep: "grep",
  glob: "glob",
  edit: "edit",
  write: "edit",
  delete: "delete",
  shell: "shell",
  wait: "await",
  input: "write_shell_stdin",
  kill: "shell",
  task: "task",
  "list-resources": "list_mcp_resources",
  "read-resource": "read_mcp_resource",
  question: "ask_question",
  plan: "create_plan",
  "switch-mode": "switch_mode",
  builtin: undefined,
}

export type CallStep = Extract<Step, { type: keyof typeof TOOLS }>

export const isCall = (step: Step): step is CallStep => step.type in TOOLS

/** Its name in the headers that allow and exclude tools. */
export const toolOf = (step: CallStep): string =>
  step.type === "builtin" ? step.tool : `${TOOLS[step.type]}_tool_call`

/** A message that holds one variant and nothing else. */
const holding = <Desc extends DescMessage>(
  schema: Desc,
  { field, body }: ReturnType<NamedRequests["encode"]>,
): MessageShape<Desc> =>
  fromBinary(schema, new BinaryWriter().tag(field, WireType.LengthDelimited).bytes(body).finish())

export const announcementOf = (step: CallStep): AgentV1.ToolCall["tool"] =>
  holding(AgentV1.ToolCallSchema, toolCalls.encode(toolOf(step))).tool

type BuiltinStep = Exclude<CallStep, { type: "call" | "question" | "plan" | "switch-mode" }>
type ExecResult = AgentV1.ExecClientMessage["message"]

/** One exec, and what follows from its answer. */
export interface Exchange {
  readonly args: ExecArgs
  readonly isStream?: boolean
  /** The pause before it, if it follows another exec. */
  readonly delayMs?: number
  readonly read: (messages: ReadonlyArray<ExecResult>) => Outcomes.Outcome
  /** The call's next exec, or another outcome than the one that was read. */
  readonly follow?: (outcome: Outcomes.Outcome) => Exchange | Outcomes.Outcome
}

const DEFAULT_TIMEOUT_MS = 30_000
const CANCEL_AT_TIMEOUT = 1
const MOVE_TO_BACKGROUND = 2
const POLL_MS = 100
const HARD_TIMEOUT_MS = 86_400_000

type ResultOf<Case> = Extract<ExecResult, { case: Case }>

const answeredBy =
  <Case extends NonNullable<ExecResult["case"]>>(
    expected: Case,
    read: (result: ResultOf<Case>) => Outcomes.Outcome,
  ): Exchange["read"] =>
  (messages) => {
    const found = messages.find((message): message is ResultOf<Case> => message.case === expected)
    return found ? read(found) : Outcomes.failed("empty", "", [`it is not a ${String.camelToSnake(expected)}`])
  }

const pi = (args: ExecArgs, result: Extract<ExecResult["case"], `pi${string}`>): Exchange => ({
  args,
  read: answeredBy(result, ({ value }) => Outcomes.piOutcome(value.result)),
})

/** The fields that are set. */
const given = <Fields extends object>(fields: Fields): { [Key in keyof Fields]?: NonNullable<Fields[Key]> } =>
  Object.assign({}, ...Object.entries(fields).map(([key, value]) => value !== undefined && { [key]: value }))

const read = (toolCallId: string, path: string, offset?: number, limit?: number): Exchange => ({
  args: { case: "readArgs", value: { toolCallId, path, ...given({ offset, limit }) } },
  read: answeredBy("readResult", ({ value }) =>
    Outcomes.readOutcome(value, offset !== undefined || limit !== undefined),
  ),
})

const write = (toolCallId: string, path: string, fileText: string): Exchange => ({
  args: { case: "writeArgs", value: { toolCallId, path, fileText } },
  read: answeredBy("writeResult", ({ value }) => Outcomes.writeOutcome(value)),
})

/** The service changes a file itself: it reads all of it, and writes all of it back. A missing file counts as empty. */
const rewrite = (toolCallId: string, path: string, change: (text: string) => string | undefined): Exchange => ({
  ...read(toolCallId, path),
  follow: (outcome) => {
    if (outcome.isError && outcome.outcome !== "file_not_found") return outcome
    if (outcome.isText === false) return Outcomes.failed("invalid_file", "the file is not text")
    const text = change(outcome.isError ? "" : outcome.text)
    if (text !== undefined) return write(toolCallId, path, text)
    return outcome.isError ? outcome : Outcomes.failed("no_match", "the old text is not in the file")
  },
})

const grep = (toolCallId: string, step: Omit<Extract<BuiltinStep, { type: "grep" }>, "type">): Exchange => {
  const { pattern, path, glob, mode = "content", ignoreCase, context, limit, offset } = step
  const options = given({ path, glob, context, offset, caseInsensitive: ignoreCase, headLimit: limit })
  return {
    args: { case: "grepArgs", value: { toolCallId, pattern, outputMode: mode, ...options } },
    read: answeredBy("grepResult", ({ value }) => Outcomes.grepOutcome(value, mode, offset)),
  }
}

const shell = (toolCallId: string, step: Extract<BuiltinStep, { type: "shell" }>): Exchange => {
  const { command, cwd: workingDirectory = "", timeoutMs: timeout = DEFAULT_TIMEOUT_MS, form = "stream" } = step
  const times =
    step.backgroundAfterMs === undefined
      ? { timeout, timeoutBehavior: CANCEL_AT_TIMEOUT }
      : {
          timeout: step.backgroundAfterMs,
          timeoutBehavior: MOVE_TO_BACKGROUND,
          hardTimeout: step.timeoutMs ?? HARD_TIMEOUT_MS,
        }
  const value = { toolCallId, command, workingDirectory, ...times, closeStdin: true }
  switch (form) {
    case "stream":
      return { args: { case: "shellStreamArgs", value }, isStream: true, read: Outcomes.shellStreamOutcome }
    case "plain":
      return {
        args: { case: "shellArgs", value },
        read: answeredBy("shellResult", (found) => Outcomes.shellOutcome(found.value)),
      }
    case "background":
      return {
        args: {
          case: "backgroundShellSpawnArgs",
          value: { toolCallId, command, workingDirectory, enableWriteShellStdinTool: step.acceptsInput ?? false },
        },
        read: answeredBy("backgroundShellSpawnResult", ({ value: { result } }) =>
          result.case === "success" ? Outcomes.movedTo(result.value, "") : Outcomes.refused(result),
        ),
      }
    case "pi":
      return pi({ case: "piBashArgs", value: { command, timeout: timeout / 1000 } }, "piBashResult")
  }
}

const polling = (exchange: Exchange, until: string | undefined, leftMs: number): Exchange => ({
  ...exchange,
  follow: (outcome) => {
    const progress = progressIn(outcome, until)
    return progress.isPending && leftMs > 0
      ? { ...polling(exchange, until, leftMs - POLL_MS), delayMs: POLL_MS }
      : progress
  },
})

const task = (toolCallId: string, step: Extract<BuiltinStep, { type: "task" }>): Exchange => {
  const { prompt, kind: subagentType = "generalPurpose", model: modelId, readonly, resume: resumeAgentId } = step
  const value = { toolCallId, prompt, subagentType, ...given({ modelId, readonly, resumeAgentId }) }
  return {
    args: { case: "subagentArgs", value },
    read: answeredBy("subagentResult", ({ value: { result } }) => {
      if (result.case !== "success") return { ...Outcomes.refused(result), agentId: result.value?.agentId }
      const { agentId, finalMessage = "" } = result.value
      return { ...Outcomes.succeeded(finalMessage, Outcomes.broken({ "it has no agent_id": !agentId })), agentId }
    }),
  }
}

/** Only the kind of the answer and its variant are checked. */
const byName = (toolCallId: string, step: Extract<BuiltinStep, { type: "builtin" }>): Exchange => {
  const args = holding(AgentV1.ExecServerMessageSchema, execs.encode(step.exec, step.args)).message
  if (args.value !== undefined && "toolCallId" in args.value) args.value.toolCallId = toolCallId
  const expected = String.snakeToCamel(`${step.exec}_result`)
  return {
    args,
    read: (messages) => {
      const value = messages.find((message) => message.case === expected)?.value
      if (value === undefined) return Outcomes.failed("empty", "", [`it is not a ${step.exec}_result`])
      const result: Outcomes.Variant = "result" in value ? value.result : { case: "success", value }
      if (result.case !== "success") return Outcomes.refused(result)
      return Outcomes.succeeded(
        result.value instanceof Uint8Array
          ? Buffer.from(result.value).toString()
          : inspect(result.value, { depth: null }),
      )
    },
  }
}

export const exchangeOf = (step: BuiltinStep, toolCallId: string, { folder, shells }: Terminals): Exchange => {
  // A command that never got there has the id 0, which the client must refuse.
  const { shellId = 0, pid } = ("shell" in step && shells.get(step.shell)) || {}
  switch (step.type) {
    case "read": {
      const { path, offset, limit } = step
      return step.form === "pi"
        ? pi({ case: "piReadArgs", value: { path, ...given({ offset, limit }) } }, "piReadResult")
        : read(toolCallId, path, offset, limit)
    }
    case "ls":
      if (step.form === "pi") return pi({ case: "piLsArgs", value: { path: step.path } }, "piLsResult")
      return {
        args: { case: "lsArgs", value: { toolCallId, path: step.path } },
        read: answeredBy("lsResult", ({ value }) => Outcomes.lsOutcome(value)),
      }
    case "grep": {
      const { pattern, path, glob, ignoreCase, context, limit } = step
      return step.form === "pi"
        ? pi(
            { case: "piGrepArgs", value: { pattern, ...given({ path, glob, ignoreCase, context, limit }) } },
            "piGrepResult",
          )
        : grep(toolCallId, step)
    }
    case "glob": {
      const where = given({ path: step.path })
      return step.form === "pi"
        ? pi({ case: "piFindArgs", value: { pattern: step.pattern, ...where } }, "piFindResult")
        : grep(toolCallId, { pattern: "", glob: step.pattern, mode: "files_with_matches", ...where })
    }
    case "edit": {
      const { path, oldText, newText } = step
      if (step.form !== "pi")
        return rewrite(toolCallId, path, (text) =>
          text.includes(oldText) ? text.replace(oldText, () => newText) : undefined,
        )
      const schema = AgentV1.PiEditReplacementSchema
      const edits = [toBinary(schema, create(schema, { oldText, newText }))]
      return pi({ case: "piEditArgs", value: { path, edits } }, "piEditResult")
    }
    case "write": {
      const { path, text, form } = step
      if (form === "pi") return pi({ case: "piWriteArgs", value: { path, content: text } }, "piWriteResult")
      return form === "direct" ? write(toolCallId, path, text) : rewrite(toolCallId, path, () => text)
    }
    case "delete":
      return {
        args: { case: "deleteArgs", value: { toolCallId, path: step.path } },
        read: answeredBy("deleteResult", ({ value }) => Outcomes.deleteOutcome(value)),
      }
    case "shell":
      return shell(toolCallId, step)
    case "wait":
      return polling(read(toolCallId, `${folder}/${shellId}.txt`), step.until, step.timeoutMs ?? DEFAULT_TIMEOUT_MS)
    case "input":
      return {
        args: { case: "writeShellStdinArgs", value: { shellId, chars: step.text } },
        read: answeredBy("writeShellStdinResult", ({ value: { result } }) =>
          result.case === "success" ? Outcomes.succeeded("") : Outcomes.refused(result),
        ),
      }
    case "kill":
      // With no pid, `kill` fails. A 0 would signal the whole group.
      return shell(toolCallId, { type: "shell", command: `kill ${pid || ""}` })
    case "task":
      return task(toolCallId, step)
    case "list-resources":
      return {
        args: { case: "listMcpResourcesExecArgs", value: given({ server: step.server }) },
        read: answeredBy("listMcpResourcesExecResult", ({ value }) => Outcomes.resourcesOutcome(value)),
      }
    case "read-resource": {
      const { server, uri, saveTo: downloadPath } = step
      return {
        args: { case: "readMcpResourceExecArgs", value: { toolCallId, server, uri, ...given({ downloadPath }) } },
        read: answeredBy("readMcpResourceExecResult", ({ value }) => Outcomes.resourceOutcome(value)),
      }
    }
    case "builtin":
      return byName(toolCallId, step)
  }
}
