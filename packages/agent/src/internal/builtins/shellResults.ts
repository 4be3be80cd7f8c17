/** The results of the service's own shell tool, plain and streamed. */
import type { MessageInitShape } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import type * as Workspace from "../../Workspace.ts"
import { isRejection, type Outcome, type Request } from "./Call.ts"
import { encoded, type ExecResult, rejected } from "./ExecResult.ts"
import { textOf, toText } from "./output.ts"

const ABORTED_BY = { user: 1, timeout: 2 }
/** For a command that has no exit code of its own. The field is unsigned. */
const NO_CODE = 1
const MAX_INT32 = 2 ** 31 - 1

const int32 = (value: number): number => Math.min(Math.round(value), MAX_INT32)

const timeoutOf = (outcome: Outcome): number | undefined => {
  const ending = outcome._tag === "Ran" ? outcome.result.exit : outcome
  return ending._tag === "TimedOut" ? ending.afterMs : undefined
}

const codeOf = (outcome: Outcome): number =>
  outcome._tag === "Ran" && outcome.result.exit._tag === "Exited" ? outcome.result.exit.code : NO_CODE

export const shellResult = (
  { command, workingDirectory }: AgentV1.ShellArgs,
  request: Request,
  outcome: Outcome,
): MessageInitShape<typeof AgentV1.ShellResultSchema> => {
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
  const reason = toText(request, outcome)
  if (isRejection(outcome)) return rejected({ ...echo, reason })
  if (outcome._tag !== "Interrupted")
    return encoded("spawnError", AgentV1.ShellSpawnErrorSchema, { ...echo, error: reason })
  const aborted = { exitCode: NO_CODE, stderr: reason, aborted: true, abortReason: ABORTED_BY.user }
  return encoded("failure", AgentV1.ShellFailureSchema, { ...echo, ...aborted })
}

type StreamEvent = NonNullable<MessageInitShape<typeof AgentV1.ShellStreamSchema>["event"]>

const streamed = (event: StreamEvent): ExecResult => ({ case: "shellStream", value: { event } })

export const streamStart: ExecResult = streamed({ case: "start", value: {} })

export const streamPiece = ({ stream, text }: Workspace.ShellOutput): ExecResult =>
  streamed({ case: stream, value: { data: text } })

/** With stream events alone the turn can hang, so an ordinary result follows them. */
export const streamEnd = (args: AgentV1.ShellArgs, request: Request, outcome: Outcome): Array<ExecResult> => {
  const { command, workingDirectory } = args
  const results: Array<ExecResult> = []
  if (outcome._tag !== "Ran") {
    const reason = toText(request, outcome)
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
    { case: "shellResult", value: shellResult(args, request, outcome) },
  ]
}
