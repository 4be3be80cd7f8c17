/**
 * Write and edit. The service edits a file by reading all of it and then writing all of it, under one call id. Only
 * `pi_edit` leaves the replacements to the client.
 */
import { isUtf8 } from "node:buffer"
import { fromBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Secrets from "@caretwire/protocol/shared/Secrets"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as TextDiff from "effect/TextDiff"
import { lineDiff } from "../../../shared/LineDiff.ts"
import * as Workspace from "../../../Workspace.ts"
import { findCutNotes } from "../../text/shorten.ts"
import type { Builtin, Ending, ResultOf, Surroundings, Tagged } from "../Builtin.ts"
import { checked, encoded, inWorkspace, is, isRejection, plain, reasonOf, rejected, unserved } from "../Builtin.ts"

type Write = { readonly _tag: "Write" } & Workspace.WriteRequest
type Edit = { readonly _tag: "Edit" } & Workspace.EditRequest
type Done = { readonly _tag: "Written"; readonly result: Workspace.WriteResult }

const [Count, Text] = [Schema.Number, Schema.String]

export type Replacement = Workspace.EditRequest["edits"][number]

/** A pair that cannot be decoded becomes an empty one, which a workspace refuses. */
const replacement = (bytes: Uint8Array): Replacement => {
  try {
    const { oldText, newText } = fromBinary(AgentV1.PiEditReplacementSchema, bytes)
    return { oldText, newText }
  } catch {
    return { oldText: "", newText: "" }
  }
}

const writeResult = (
  { path, fileText, fileBytes, returnFileContentAfterWrite }: AgentV1.WriteArgs,
  ending: Ending<Done>,
): ResultOf<"writeResult"> => {
  const { outcome } = ending
  if (outcome._tag === "Written") {
    const { totalLines, bytes, text } = outcome.result
    return encoded("success", AgentV1.WriteSuccessSchema, {
      path,
      linesCreated: totalLines,
      fileSize: bytes,
      // A merged text goes back unasked, since the service would otherwise take the file to hold what it sent.
      fileContentAfterWrite: text ?? (returnFileContentAfterWrite && fileBytes.length === 0 ? fileText : undefined),
    })
  }
  return reasonOf(outcome)?._tag === "PermissionDenied"
    ? encoded("permissionDenied", AgentV1.WritePermissionDeniedSchema, { path, error: ending.text })
    : unserved(path, ending)
}

const plainChange = (schema: Parameters<typeof plain>[0], ending: Ending<Done>) =>
  isRejection(ending.outcome) ? rejected({ reason: ending.text }) : plain(schema, ending)

const newTexts = (request: Write | Edit): Array<string> => {
  if (request._tag === "Edit") return request.edits.map(({ newText }) => newText)
  return typeof request.content === "string" ? [request.content] : []
}

/** Text may come as bytes. */
const asText = (request: Write | Edit): Write | Edit =>
  request._tag === "Write" && typeof request.content !== "string" && isUtf8(request.content)
    ? { ...request, content: Buffer.from(request.content).toString() }
    : request

const standInsOf = (texts: ReadonlyArray<string>): Array<string> => texts.flatMap(Secrets.findStandIns)

const notChanged = (path: string, why: string): Workspace.WorkspaceError =>
  new Workspace.WorkspaceError({ reason: { _tag: "InvalidRequest" }, message: `${path} was not changed: ${why}` })

/**
 * The request with the file's secrets in the place of their stand-ins. It fails if it would put a stand-in, or the note
 * of a cut result, into the file.
 */
const withSecrets = Effect.fnUntraced(function* (
  given: Write | Edit,
  { workspace, restore }: Surroundings,
): Effect.fn.Return<Write | Edit, Workspace.WorkspaceError> {
  const [request, { path }] = [asText(given), given]
  const oldTexts = request._tag === "Edit" ? request.edits.map(({ oldText }) => oldText) : [request.basis ?? ""]
  const cuts = newTexts(request).flatMap(findCutNotes)
  if (cuts.length === 0 && standInsOf([...oldTexts, ...newTexts(request)]).length === 0) return given
  const read = yield* Effect.orElseSucceed(workspace.read({ path }), () => undefined)
  const file = read?.content.type === "text" ? read.content.text : ""
  if (cuts.some((note) => !file.includes(note)))
    return yield* notChanged(
      path,
      'the new text has a "[Cut: …]" note in the place of what was left out of an earlier result. Read that part again, or edit only the lines that should change.',
    )
  const restored = { ...restore(request, file), path }
  const stray = standInsOf(newTexts(restored)).find((standIn) => !file.includes(standIn))
  if (stray === undefined) return restored
  return yield* notChanged(
    path,
    `${stray} stands for a credential, which cannot be put into a file that does not hold it. Read the file again, or leave the credential out.`,
  )
})

const change: Omit<Builtin<Write | Edit, Done>, "name" | "tags" | "execs"> = {
  kinds: ["editToolCall"],
  ...inWorkspace("write"),
  run: Effect.fnUntraced(function* (given: Write | Edit, surroundings: Surroundings) {
    const { workspace, seen } = surroundings
    const request = { ...(yield* withSecrets(given, surroundings)), seen }
    const result = yield* request._tag === "Write" ? workspace.write(request) : workspace.edit(request)
    return { _tag: "Written", result } as const
  }),
  preview: (request, surroundings) => {
    const preview = surroundings.workspace.preview?.bind(surroundings.workspace)
    return preview && Effect.flatMap(withSecrets(request, surroundings), preview)
  },
  describe: ({ result: { totalLines, text, diff } }, { _tag, path }) => {
    const merged = _tag === "Write" && text !== undefined ? ", merged with changes made since it was read" : ""
    return { text: `Wrote ${path} (${totalLines} ${totalLines === 1 ? "line" : "lines"})${merged}.`, diff }
  },
  restore: checked("Written", {
    result: Schema.Struct({ diff: Text, totalLines: Count, bytes: Count, text: Schema.optionalKey(Text) }),
  }),
}

export const write: Builtin<Write, Done> = {
  name: "write",
  tags: { request: "Write", done: "Written" },
  ...change,
  execs: {
    writeArgs: {
      request: ({ path, fileText, fileBytes }) => ({
        _tag: "Write",
        path,
        content: fileBytes.length > 0 ? fileBytes : fileText,
      }),
      answer: (args, ending) => ({ case: "writeResult", value: writeResult(args, ending) }),
    },
    piWriteArgs: {
      request: ({ path, content }) => ({ _tag: "Write", path, content }),
      answer: (_, ending) => ({ case: "piWriteResult", value: plainChange(AgentV1.PiWriteExecSuccessSchema, ending) }),
    },
  },
}

export const edit: Builtin<Edit, Done> = {
  name: "edit",
  tags: { request: "Edit", done: "Written" },
  ...change,
  execs: {
    piEditArgs: {
      request: ({ path, edits }) => ({ _tag: "Edit", path, edits: edits.map(replacement) }),
      answer: (_, ending) => ({ case: "piEditResult", value: plainChange(AgentV1.PiEditExecSuccessSchema, ending) }),
    },
  },
}

/** Whether these are the `edits` in a recorded edit's arguments. */
export const areEdits = Schema.is(Schema.Array(Schema.Struct({ oldText: Text, newText: Text })))

/** A write joined to its read. Its arguments hold only the changed lines, so that the history stays small. */
export const asEdit = <Call extends { readonly request: Tagged }>(
  write: Call,
  basis: string | null | undefined,
): Call => {
  const sent: Tagged = write.request
  if (!is<Write>(sent, "Write") || basis === undefined) return write
  const request = { ...sent, basis }
  const diff = basis === null || typeof request.content !== "string" ? undefined : lineDiff(basis, request.content)
  if (diff === undefined) return { ...write, request }
  const hunks = TextDiff.hunks(diff, { context: 1 })
  const edits = hunks.map((hunk) => ({ oldText: without("Insert", hunk), newText: without("Delete", hunk) }))
  return { ...write, name: "edit", args: { path: request.path, edits }, request }
}

const without = (tag: TextDiff.HunkLine["_tag"], { lines }: TextDiff.Hunk): string =>
  lines.map((line) => (line._tag === tag ? "" : line.text)).join("")
