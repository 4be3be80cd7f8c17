/** How the service follows a background command: it reads the command's file until that says what it waits for. */
import { broken, failed, type Outcome, type Shell } from "./outcomes.ts"

/** What the steps of a conversation know of its background commands. */
export interface Terminals {
  /** The request context's `terminals_folder`. */
  readonly folder: string
  /** By the id of the step that started each. */
  readonly shells: ReadonlyMap<string, Shell>
}

const FILE =
  /^---\n(?<header>(?:\w+: .*\n)+)---\n(?<output>[^]*?)(?:\n---\nexit_code: (?<code>-?\d+) *\nelapsed_ms: \d+ *\nended_at: \S+ *\n---\n)?$/

/** What a read of the file says, and whether the command has yet to end or to print `until`. */
export const progressIn = (read: Outcome, until: string | undefined): Outcome & { readonly isPending?: boolean } => {
  if (read.isError) return read
  const { header, output = "", code } = FILE.exec(read.text)?.groups ?? {}
  if (header === undefined) return failed("invalid_file", "", ["the command's file has no header"])
  const status = /^status: (running|succeeded|failed|aborted) *$/m.exec(header)?.[1]
  const faults = broken({
    "the command's file has no status": status === undefined,
    "the status does not fit the footer": (status === "running") !== (code === undefined),
  })
  const isPending = code === undefined && (until === undefined || !output.includes(until))
  const isError = code === undefined ? isPending : code !== "0"
  return {
    outcome: status ?? "empty",
    text: output,
    isError,
    isPending,
    faults,
    ...(code && { exitCode: Number(code) }),
  }
}
