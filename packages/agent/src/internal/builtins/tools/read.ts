/** Reads a file. The service also reads one to edit it, so a whole read may be the first half of an edit. */
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { TextPart } from "../../../Message.ts"
import type * as Workspace from "../../../Workspace.ts"
import type { Builtin, Ending, Exec, ResultOf, Tagged, Unserved } from "../Builtin.ts"
import { checked, encoded, inWorkspace, is, plain, reasonOf, unserved } from "../Builtin.ts"

type Read = { readonly _tag: "Read" } & Workspace.ReadRequest
type Done = { readonly _tag: "Read"; readonly result: Workspace.ReadResult }

const request = ({ path, offset, limit }: AgentV1.ReadArgs | AgentV1.PiReadExecArgs): Read => ({
  _tag: "Read",
  path,
  offset,
  limit,
})

const readResult = ({ path, offset, limit }: AgentV1.ReadArgs, ending: Ending<Done>): ResultOf<"readResult"> => {
  const { outcome } = ending
  if (outcome._tag === "Read") {
    const { content, totalLines, bytes } = outcome.result
    return encoded("success", AgentV1.ReadSuccessSchema, {
      path,
      totalLines,
      fileSize: BigInt(bytes),
      rangeApplied: content.type === "text" && (offset !== undefined || limit !== undefined),
      output:
        content.type === "text" ? { case: "content", value: content.text } : { case: "data", value: content.data },
    })
  }
  switch (reasonOf(outcome)?._tag) {
    // Creating a file starts with a read, and the write follows only after this variant.
    case "NotFound":
      return encoded("fileNotFound", AgentV1.ReadFileNotFoundSchema, { path })
    case "PermissionDenied":
      return encoded("permissionDenied", AgentV1.ReadPermissionDeniedSchema, { path })
    case "NotAFile":
    case "NotText":
      return encoded("invalidFile", AgentV1.ReadInvalidFileSchema, { path, reason: ending.text })
    default:
      return unserved(path, ending)
  }
}

const asStored = checked("Read", {
  result: Schema.Struct({ content: Schema.optionalKey(TextPart), totalLines: Schema.Number, bytes: Schema.Number }),
})

export const read: Builtin<Read, Done> = {
  name: "read",
  kinds: ["readToolCall", "editToolCall"],
  tags: { request: "Read", done: "Read" },
  ...inWorkspace("read"),
  execs: {
    readArgs: { request, answer: (args, ending) => ({ case: "readResult", value: readResult(args, ending) }) },
    piReadArgs: {
      request,
      answer: (_, ending) => ({ case: "piReadResult", value: plain(AgentV1.PiReadExecSuccessSchema, ending) }),
    },
  },
  run: (request, { workspace, seen }) =>
    Effect.map(workspace.read({ ...request, seen }), (result) => ({ _tag: "Read", result })),
  describe: ({ result: { content, bytes } }, { path }) => ({
    text: content.type === "text" ? content.text : `${path} is an image (${content.mediaType}, ${bytes} bytes).`,
    content: [content],
  }),
  // The text must stay exact.
  withNote: (done, { text, ifNoRoom }) => (ifNoRoom === "fail" ? { _tag: "Failed", message: text } : done),
  // The content is stored a second time only if its copy in the history was cut.
  store: (done, copy) =>
    done.result.content === copy || done.result.content.type !== "text"
      ? { ...done, result: { ...done.result, content: undefined } }
      : done,
  restore: (stored, copy) => {
    const done = asStored(stored)
    const content = done?.result.content ?? copy
    return done && content && { ...done, result: { ...done.result, content } }
  },
}

/** Whether a write of the same call id may follow. */
export const mayBeginEdit = ({ exec }: { readonly exec: Exec }): boolean =>
  exec.case === "readArgs" && exec.value.offset === undefined && exec.value.limit === undefined

/** What a whole read saw: the text, `null` for a missing file, or nothing that an edit could build on. */
export const basisOf = (outcome: Tagged): string | null | undefined => {
  if (is<Done>(outcome, "Read") && outcome.result.content.type === "text") return outcome.result.content.text
  return reasonOf(outcome)?._tag === "NotFound" ? null : undefined
}

/** The outcome of the whole read that saw `basis`. */
export const asRead = (path: string, basis: string | null): Done | Unserved => {
  if (basis === null) return { _tag: "Failed", message: `${path} does not exist.`, reason: { _tag: "NotFound" } }
  const totalLines = basis.split("\n").length - Number(basis === "" || basis.endsWith("\n"))
  return {
    _tag: "Read",
    result: { content: { type: "text", text: basis }, totalLines, bytes: Buffer.byteLength(basis) },
  }
}
