import { execFile, type ExecFileOptions } from "node:child_process"
import { promisify } from "node:util"

/** Runs a program with nothing on its standard input. `caretwire run` would wait a while for a pipe that stays open. */
export const execute = (
  program: string,
  args: ReadonlyArray<string>,
  options: ExecFileOptions,
): Promise<{ stdout: string; stderr: string }> => {
  const running = promisify(execFile)(program, args, { ...options, encoding: "utf8" })
  running.child.stdin?.end()
  return running
}
