/** Answers a built-in call in the form of its exec. The caller adds the ids and the stream's close. */
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import type { ShellOutput } from "../../Workspace.ts"
import { type ArgsByKind, type BuiltinCall, isRejection, type Outcome, type Request, type ServedKind } from "./Call.ts"
import { encoded, type ExecResult, failed, rejected, type Variant } from "./ExecResult.ts"
import { deleteResult, grepResult, lsResult, readResult, writeResult } from "./fileResults.ts"
import { isError, toText } from "./output.ts"
import { shellResult, streamEnd, streamPiece, streamStart } from "./shellResults.ts"

type PiSuccess = (typeof AgentV1)[`Pi${"Read" | "Ls" | "Grep" | "Find" | "Write" | "Edit" | "Bash"}ExecSuccessSchema`]
type PiResult = Variant<"success", Uint8Array> | Variant<"error", { error: string }>

/** The `pi_*` execs take plain text. */
const plain = (schema: PiSuccess, request: Request, outcome: Outcome): PiResult => {
  const output = toText(request, outcome)
  if (isError(outcome)) return failed({ error: output })
  return encoded("success", schema, { output, ...(outcome._tag === "Written" && { diff: outcome.result.diff }) })
}

const plainChange = (
  schema: PiSuccess,
  request: Request,
  outcome: Outcome,
): PiResult | Variant<"rejected", { reason: string }> =>
  isRejection(outcome) ? rejected({ reason: toText(request, outcome) }) : plain(schema, request, outcome)

const results: {
  readonly [Kind in ServedKind]: (
    args: ArgsByKind[Kind],
    request: Request,
    outcome: Outcome,
  ) => ExecResult | Array<ExecResult>
} = {
  readArgs: (...call) => ({ case: "readResult", value: readResult(...call) }),
  lsArgs: (...call) => ({ case: "lsResult", value: lsResult(...call) }),
  grepArgs: (...call) => ({ case: "grepResult", value: grepResult(...call) }),
  writeArgs: (...call) => ({ case: "writeResult", value: writeResult(...call) }),
  deleteArgs: (...call) => ({ case: "deleteResult", value: deleteResult(...call) }),
  shellArgs: (...call) => ({ case: "shellResult", value: shellResult(...call) }),
  shellStreamArgs: streamEnd,
  miniSweAgentBashArgs: (...call) => ({ case: "miniSweAgentBashResult", value: shellResult(...call) }),
  piReadArgs: (_, ...rest) => ({ case: "piReadResult", value: plain(AgentV1.PiReadExecSuccessSchema, ...rest) }),
  piLsArgs: (_, ...rest) => ({ case: "piLsResult", value: plain(AgentV1.PiLsExecSuccessSchema, ...rest) }),
  piGrepArgs: (_, ...rest) => ({ case: "piGrepResult", value: plain(AgentV1.PiGrepExecSuccessSchema, ...rest) }),
  piFindArgs: (_, ...rest) => ({ case: "piFindResult", value: plain(AgentV1.PiFindExecSuccessSchema, ...rest) }),
  piBashArgs: (_, ...rest) => ({ case: "piBashResult", value: plain(AgentV1.PiBashExecSuccessSchema, ...rest) }),
  piEditArgs: (_, ...rest) => ({ case: "piEditResult", value: plainChange(AgentV1.PiEditExecSuccessSchema, ...rest) }),
  piWriteArgs: (_, ...rest) => ({
    case: "piWriteResult",
    value: plainChange(AgentV1.PiWriteExecSuccessSchema, ...rest),
  }),
}

const resultsOf = <Kind extends ServedKind>(
  exec: { case: Kind; value: ArgsByKind[Kind] },
  request: Request,
  outcome: Outcome,
): Array<ExecResult> => [results[exec.case](exec.value, request, outcome)].flat()

const isStreamed = (call: BuiltinCall): boolean => call.exec.case === "shellStreamArgs"

/** What goes out before anything else. Only a streamed command has any. */
export const opening = (call: BuiltinCall): Array<ExecResult> => (isStreamed(call) ? [streamStart] : [])

/** What goes out for a piece of live output. */
export const progress = (call: BuiltinCall, output: ShellOutput): Array<ExecResult> =>
  isStreamed(call) ? [streamPiece(output)] : []

/** The end of an answer whose opening and progress have gone out. */
export const closing = (call: BuiltinCall, outcome: Outcome): Array<ExecResult> =>
  resultsOf(call.exec, call.request, outcome)

/** A whole answer, for an exec that has had nothing yet: a declined call, or a repeat of a finished one. */
export const answer = (call: BuiltinCall, outcome: Outcome): Array<ExecResult> => [
  ...opening(call),
  ...(outcome._tag === "Ran" ? outcome.result.output.flatMap((output) => progress(call, output)) : []),
  ...closing(call, outcome),
]
