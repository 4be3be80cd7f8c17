/**
 * The service saves a tool's long output as a file in `env.project_folder`, and the model reads it back. Those files are
 * blobs of the conversation. So they need no permission, touch no disk, and are there in any process.
 */
import * as Effect from "effect/Effect"
import { type ReadRequest, type ReadResult, type Service, WorkspaceError } from "../../Workspace.ts"
import type { Journal } from "../history/Journal.ts"
import { digest } from "../text/digest.ts"

/** The path is made up. */
export const PROJECT_FOLDER = "/caretwire/project"
const LONG_OUTPUT = /^[/\\]caretwire[/\\]project[/\\]agent-tools[/\\]([\w.-]{1,200})$/
const MAX_READ_BYTES = 4 * 1024 ** 2

/** The id, in hex, of the blob that a path stands for. */
export const longOutputKey = (path: string): string | undefined => {
  const [, name] = LONG_OUTPUT.exec(path) ?? []
  return name && digest(`caretwire long output ${name}`)
}

export const linesOf = (data: Uint8Array): Array<string> =>
  data.length === 0 ? [] : new TextDecoder("utf-8", { ignoreBOM: true }).decode(data).split(/(?<=\n)/)

const refusal = (
  _tag: "NotFound" | "TooLarge" | "InvalidRequest",
  message: string,
): Effect.Effect<never, WorkspaceError> => Effect.fail(new WorkspaceError({ reason: { _tag }, message }))

const readFrom = (
  data: Uint8Array | undefined,
  { path, offset = 1, limit = Infinity }: ReadRequest,
): Effect.Effect<ReadResult, WorkspaceError> => {
  if (data === undefined) return refusal("NotFound", `${path} is not kept. Call the tool again.`)
  const lines = linesOf(data)
  const first = Math.max(0, offset < 0 ? lines.length + offset : offset - 1)
  const text = lines.slice(first, first + limit).join("")
  return Buffer.byteLength(text) > MAX_READ_BYTES
    ? refusal(
        "TooLarge",
        `This much of ${path} has more than ${MAX_READ_BYTES} bytes. Read fewer of its ${lines.length} lines.`,
      )
    : Effect.succeed({ content: { type: "text", text }, totalLines: lines.length, bytes: data.length })
}

/** The workspace for a request about this path. */
export const withLongOutput = (workspace: Service, journal: Pick<Journal, "blob">, path: unknown): Service => {
  const key = typeof path === "string" ? longOutputKey(path) : undefined
  if (key === undefined) return workspace
  return {
    ...workspace,
    read: (request) => readFrom(journal.blob(key), request),
    grep: () => refusal("InvalidRequest", `${path} cannot be searched. Read it, or a range of its lines.`),
  }
}
