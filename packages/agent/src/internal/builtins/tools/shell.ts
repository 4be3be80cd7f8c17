/** Runs a command, with a plain or a streamed answer. */
import type { MessageInitShape } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as Workspace from "../../../Workspace.ts"
import type { Builtin, Ending, ExecResult, ResultOf, Unserved } from "../Builtin.ts"
import { checked, encoded, inWorkspace, isRejection, plain, positive, rejected } from "../Builtin.ts"

type Shell = { readonly _tag: "Shell" } & Workspace.ShellRequest
type Done = { readonly _tag: "Ran"; readonly result: Workspace.ShellResult }

const { Number: Count, String: Text } = Schema

/** What the service means by a `timeout` of 0. */
const DEFAULT_TIMEOUT_MS = 30_000
/** The `timeout_behavior` under which `timeout` is only the wait before a command moves to the background. */
const MOVE_TO_BACKGROUND = 2

/** Nothing runs in the background here, so a command that would move there runs until its hard timeout. */
const limitOf = ({ timeout, timeoutBehavior, hardTimeout }: AgentV1.ShellArgs): number | undefined =>
  timeoutBehavior === MOVE_TO_BACKGROUND
    ? positive(hardTimeout)
    : (positive(timeout) ?? positive(hardTimeout) ?? DEFAULT_TIMEOUT_MS)

const request = (args: AgentV1.ShellArgs): Shell => ({
  _tag: "Shell",
  command: args.command,
  cwd: args.workingDirectory || undefined,
  timeoutMs: limitOf(args),
})

/** A command's output: one of its streams, or both as they came. */
const textOf = (output: ReadonlyArray<Workspace.ShellOutput>, stream?: Workspace.ShellOutput["stream"]): string =>
  output.map((piece) => (stream === undefined || piece.stream === stream ? piece.text : "")).join("")

const endingOf = (exit: Workspace.ShellResult["exit"]): string => {
  if (exit._tag === "Exited") return `The command exited with code ${exit.code}.`
  if (exit._tag === "Signaled") return `The command was ended by ${exit.signal}.`
  return `The command timed out after ${exit.afterMs} ms and was stopped.`
}

const ABORTED_BY = { user: 1, timeout: 2 }
/** For a command that has no exit code of its own. The field is unsigned. */
const NO_CODE = 1
const MAX_INT32 = 2 ** 31 - 1

const int32 = (value: number): number => Math.min(Math.round(value), MAX_INT32)

const timeoutOf = (outcome: Done | Unserved): number | undefined => {
  const ending = outcome._tag === "Ran" ? outcome.result.exit : outcome
  return ending._tag === "TimedOut" ? ending.afterMs : undefined
}

const codeOf = (outcome: Done | Unserved): number =>
  outcome._tag === "Ran" && outcome.result.exit._tag === "Exited" ? outcome.result.exit.code : NO_CODE

const shellResult = (
  { command, workingDirectory }: AgentV1.ShellArgs,
  { outcome, text: reason }: Ending<Done>,
): ResultOf<"shellResult"> => {
  const echo = { command, workingDirectory }
  const timeoutMs = timeoutOf(outcome)
  if (timeoutMs !== undefined)
    return encoded("timeout", AgentV1.ShellTimeoutSchema, { ...echo, timeoutMs: int32(timeoutMs) })
  if (outcome._tag === "Ran") {
    const { output, exit, durationMs } = outcome.result
    const ran = {
      ...echo,
      // Windows gives exit codes of 32 bits without a sign.
      exitCode: codeOf(outcome) | 0,
      signal: exit._tag === "Signaled" ? exit.signal : "",
      stdout: textOf(output, "stdout"),
      stderr: textOf(output, "stderr"),
      interleavedOutput: textOf(output),
      executionTime: int32(durationMs),
    }
    return ran.exitCode === 0
      ? encoded("success", AgentV1.ShellSuccessSchema, ran)
      : encoded("failure", AgentV1.ShellFailureSchema, ran)
  }
  if (isRejection(outcome)) return rejected({ ...echo, reason })
  if (outcome._tag !== "Interrupted")
    return encoded("spawnError", AgentV1.ShellSpawnErrorSchema, { ...echo, error: reason })
  const aborted = { exitCode: NO_CODE, stderr: reason, aborted: true, abortReason: ABORTED_BY.user }
  return encoded("failure", AgentV1.ShellFailureSchema, { ...echo, ...aborted })
}

type StreamEvent = NonNullable<MessageInitShape<typeof AgentV1.ShellStreamSchema>["event"]>

const streamed = (event: StreamEvent): ExecResult => ({ case: "shellStream", value: { event } })

const streamPiece = ({ stream, text }: Workspace.ShellOutput): ExecResult =>
  streamed({ case: stream, value: { data: text } })

/** With stream events alone the turn can hang, so an ordinary result follows them. */
const streamEnd = (args: AgentV1.ShellArgs, ending: Ending<Done>): Array<ExecResult> => {
  const { outcome, text: reason } = ending
  const { command, workingDirectory } = args
  const results: Array<ExecResult> = []
  if (outcome._tag !== "Ran") {
    results.push(
      isRejection(outcome)
        ? streamed({ case: "rejected", value: { command, workingDirectory, reason } })
        : streamPiece({ stream: "stderr", text: reason }),
    )
  }
  const abortReason =
    timeoutOf(outcome) !== undefined ? ABORTED_BY.timeout : outcome._tag === "Interrupted" ? ABORTED_BY.user : undefined
  const exit = { code: codeOf(outcome) >>> 0, cwd: workingDirectory, aborted: abortReason !== undefined, abortReason }
  return [
    ...results,
    streamed({ case: "exit", value: exit }),
    { case: "shellResult", value: shellResult(args, ending) },
  ]
}

export const shell: Builtin<Shell, Done> = {
  name: "bash",
  kinds: ["shellToolCall"],
  tags: { request: "Shell", done: "Ran" },
  ...inWorkspace("shell"),
  execs: {
    shellArgs: { request, answer: (args, ending) => ({ case: "shellResult", value: shellResult(args, ending) }) },
    shellStreamArgs: {
      request,
      answer: streamEnd,
      stream: { start: streamed({ case: "start", value: {} }), piece: streamPiece },
    },
    miniSweAgentBashArgs: {
      request,
      answer: (args, ending) => ({ case: "miniSweAgentBashResult", value: shellResult(args, ending) }),
    },
    piBashArgs: {
      request: ({ command, timeout }) => ({
        _tag: "Shell",
        command,
        timeoutMs: Number.isFinite(timeout) ? positive(Math.ceil((timeout ?? 0) * 1000)) : undefined,
      }),
      answer: (_, ending) => ({ case: "piBashResult", value: plain(AgentV1.PiBashExecSuccessSchema, ending) }),
    },
  },
  run: (request, { workspace, onOutput }) =>
    Effect.map(workspace.shell(request, onOutput), (result) => ({ _tag: "Ran", result })),
  describe: ({ result: { output, exit } }) => {
    const text = textOf(output)
    if (exit._tag === "Exited" && exit.code === 0) return { text: text || "The command succeeded with no output." }
    return { text: `${text}${text === "" || text.endsWith("\n") ? "" : "\n"}${endingOf(exit)}`, isError: true }
  },
  withNote: ({ _tag, result }, { text }) => ({
    _tag,
    result: { ...result, output: [...result.output, { stream: "stderr", text: `\n[${text}]\n` }] },
  }),
  restore: checked("Ran", {
    result: Schema.Struct({
      output: Schema.Array(Schema.Struct({ stream: Schema.Literals(["stdout", "stderr"]), text: Text })),
      exit: Schema.TaggedUnion({ Exited: { code: Count }, Signaled: { signal: Text }, TimedOut: { afterMs: Count } }),
      durationMs: Count,
    }),
  }),
}
