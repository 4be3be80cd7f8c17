/** Runs a command, with a plain or a streamed answer. It may move to the background, or start there. */
import type { MessageInitShape } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as Workspace from "../../../Workspace.ts"
import { noBackground } from "../background.ts"
import type { Builtin, Ending, ExecResult, ResultOf, Tagged, Unserved } from "../Builtin.ts"
import {
  checked,
  encoded,
  failed,
  inWorkspace,
  is,
  isRejection,
  plain,
  positive,
  rejected,
  variant,
} from "../Builtin.ts"

type Shell = { readonly _tag: "Shell" } & Workspace.ShellRequest
type Done = { readonly _tag: "Ran"; readonly result: Workspace.ShellResult }

const [Count, Text] = [Schema.Number, Schema.String]

/** What the service means by a `timeout` of 0. */
const DEFAULT_TIMEOUT_MS = 30_000
/** The `timeout_behavior` under which `timeout` is only the wait before a command moves to the background. */
const MOVE_TO_BACKGROUND = 2

/** The `reason` of a command that moved there because its wait was over. */
const WAIT_WAS_OVER = 1

/** How long a command stays in the foreground, if it may leave it. */
const waitOf = ({ timeout, timeoutBehavior, hardTimeout, isBackground }: AgentV1.ShellArgs): number | undefined => {
  if (isBackground) return 0
  if (timeoutBehavior === MOVE_TO_BACKGROUND) return positive(timeout) ?? 0
  return positive(timeout) === undefined && positive(hardTimeout) !== undefined ? 0 : undefined
}

const request = (args: AgentV1.ShellArgs): Shell => {
  const common = { _tag: "Shell", command: args.command, cwd: args.workingDirectory || undefined } as const
  const backgroundAfterMs = waitOf(args)
  return backgroundAfterMs === undefined
    ? { ...common, timeoutMs: positive(args.timeout) ?? DEFAULT_TIMEOUT_MS }
    : { ...common, timeoutMs: positive(args.hardTimeout), backgroundAfterMs, title: args.description || undefined }
}

/** What a command printed, also if the turn stopped it. */
export const outputOf = (outcome: Tagged): ReadonlyArray<Workspace.ShellOutput> => {
  if (is<Done>(outcome, "Ran")) return outcome.result.output
  type Stopped = Extract<Unserved, { _tag: "Interrupted" | "TimedOut" }>
  return ((is<Stopped>(outcome, "Interrupted") || is<Stopped>(outcome, "TimedOut")) && outcome.output) || []
}

/** The output, and a sentence on a line of its own. */
export const followedBy = (output: ReadonlyArray<Workspace.ShellOutput>, sentence: string): string => {
  const text = textOf(output)
  return `${text}${text === "" || text.endsWith("\n") ? "" : "\n"}${sentence}`
}

/** The fields by which each answer names a background command. */
const movedOf = (outcome: Done | Unserved): { shellId: number; pid?: number } | undefined => {
  const exit = outcome._tag === "Ran" ? outcome.result.exit : undefined
  if (exit?._tag !== "Backgrounded") return undefined
  return { shellId: exit.id, ...(exit.pid !== undefined && { pid: exit.pid }) }
}

/** A command's output: one of its streams, or both as they came. */
const textOf = (output: ReadonlyArray<Workspace.ShellOutput>, stream?: Workspace.ShellOutput["stream"]): string =>
  output.map((piece) => (stream === undefined || piece.stream === stream ? piece.text : "")).join("")

const endingOf = (exit: Workspace.ShellResult["exit"]): string => {
  if (exit._tag === "Exited") return `The command exited with code ${exit.code}.`
  if (exit._tag === "Signaled") return `The command was ended by ${exit.signal}.`
  if (exit._tag === "Backgrounded")
    return `It runs in the background as command ${exit.id}${exit.pid === undefined ? "" : `, with pid ${exit.pid}`}. Its status and output are in ${exit.file}.`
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
  args: AgentV1.ShellArgs,
  { outcome, text: reason }: Ending<Done>,
  wasStreamed = false,
): ResultOf<"shellResult"> => {
  const echo = { command: args.command, workingDirectory: args.workingDirectory }
  const output = outputOf(outcome)
  const aborted = (why: string, abortReason: number): ResultOf<"shellResult"> => {
    const stderr = followedBy(
      output.filter(({ stream }) => stream === "stderr"),
      why,
    )
    const texts = { stdout: textOf(output, "stdout"), stderr, interleavedOutput: followedBy(output, why) }
    return encoded("failure", AgentV1.ShellFailureSchema, {
      ...echo,
      ...texts,
      exitCode: NO_CODE,
      aborted: true,
      abortReason,
    })
  }
  const timeoutMs = timeoutOf(outcome)
  // The variant `timeout` has no room for output.
  if (timeoutMs !== undefined)
    return wasStreamed || output.length === 0
      ? encoded("timeout", AgentV1.ShellTimeoutSchema, { ...echo, timeoutMs: int32(timeoutMs) })
      : aborted(endingOf({ _tag: "TimedOut", afterMs: timeoutMs }), ABORTED_BY.timeout)
  if (outcome._tag === "Ran") {
    const { exit, durationMs } = outcome.result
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
    const moved = movedOf(outcome)
    if (moved !== undefined && exit._tag === "Backgrounded") {
      const success = { ...ran, ...moved, exitCode: 0, msToWait: waitOf(args) ?? 0, backgroundReason: WAIT_WAS_OVER }
      const terminalsFolder = exit.file.replace(/[/\\][^/\\]*$/, "")
      return {
        ...encoded("success", AgentV1.ShellSuccessSchema, success),
        isBackground: true,
        terminalsFolder,
        pid: moved.pid,
      }
    }
    return ran.exitCode === 0
      ? encoded("success", AgentV1.ShellSuccessSchema, ran)
      : encoded("failure", AgentV1.ShellFailureSchema, ran)
  }
  if (isRejection(outcome)) return rejected({ ...echo, reason })
  if (outcome._tag !== "Interrupted")
    return encoded("spawnError", AgentV1.ShellSpawnErrorSchema, { ...echo, error: reason })
  return aborted(reason, ABORTED_BY.user)
}

const spawnResult = (
  { command, workingDirectory }: AgentV1.BackgroundShellSpawnArgs,
  { outcome, text }: Ending<Done>,
): ResultOf<"backgroundShellSpawnResult"> => {
  const echo = { command, workingDirectory }
  const moved = movedOf(outcome)
  if (moved !== undefined) return variant("success")({ ...echo, ...moved })
  return isRejection(outcome) ? rejected({ ...echo, reason: text }) : failed({ ...echo, error: text })
}

type StreamEvent = NonNullable<MessageInitShape<typeof AgentV1.ShellStreamSchema>["event"]>

const streamed = (event: StreamEvent): ExecResult => ({ case: "shellStream", value: { event } })

const streamPiece = ({ stream, text }: Workspace.ShellOutput): ExecResult =>
  streamed({ case: stream, value: { data: text } })

/** With stream events alone the turn can hang, so an ordinary result follows them. */
const streamEnd = (args: AgentV1.ShellArgs, ending: Ending<Done>): Array<ExecResult> => {
  const { outcome, text: reason } = ending
  const { command, workingDirectory } = args
  const moved = movedOf(outcome)
  if (moved !== undefined) {
    const value = { ...moved, command, workingDirectory, msToWait: waitOf(args) ?? 0, reason: WAIT_WAS_OVER }
    return [streamed({ case: "backgrounded", value })]
  }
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
    { case: "shellResult", value: shellResult(args, ending, true) },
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
    backgroundShellSpawnArgs: {
      request: ({ command, workingDirectory, enableWriteShellStdinTool, description }) => ({
        _tag: "Shell",
        command,
        cwd: workingDirectory || undefined,
        backgroundAfterMs: 0,
        acceptsInput: enableWriteShellStdinTool || undefined,
        title: description || undefined,
      }),
      answer: (args, ending) => ({ case: "backgroundShellSpawnResult", value: spawnResult(args, ending) }),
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
    request.backgroundAfterMs === 0 && workspace.background === undefined
      ? noBackground()
      : Effect.map(workspace.shell(request, onOutput), (result) => ({ _tag: "Ran", result })),
  describe: ({ result: { output, exit } }) => {
    const text = textOf(output)
    if (exit._tag === "Exited" && exit.code === 0) return { text: text || "The command succeeded with no output." }
    return { text: followedBy(output, endingOf(exit)), isError: exit._tag !== "Backgrounded" }
  },
  withNote: ({ _tag, result }, { text }) => ({
    _tag,
    result: { ...result, output: [...result.output, { stream: "stderr", text: `\n[${text}]\n` }] },
  }),
  restore: checked("Ran", {
    result: Schema.Struct({
      output: Schema.Array(Schema.Struct({ stream: Schema.Literals(["stdout", "stderr"]), text: Text })),
      exit: Schema.TaggedUnion({
        Exited: { code: Count },
        Signaled: { signal: Text },
        TimedOut: { afterMs: Count },
        Backgrounded: { id: Count, file: Text },
      }),
      durationMs: Count,
    }),
  }),
}
