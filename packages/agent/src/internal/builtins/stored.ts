/** An outcome as JSON in a result's memo, from which any process answers a repeat exactly. */
import * as Schema from "effect/Schema"
import { type Content, TextPart } from "../../Message.ts"
import { Reason } from "../../Workspace.ts"
import type { Outcome } from "./Call.ts"

const { Boolean: Flag, Number: Count, String: Text } = Schema
const Names = Schema.Array(Text)
const Line = Schema.Struct({ number: Count, text: Text, isContext: Flag, isTruncated: Flag })

/** What the answers rely on. A stored outcome is checked and not decoded, so it keeps any further fields. */
const isStored = Schema.is(
  Schema.TaggedUnion({
    Read: { result: Schema.Struct({ content: Schema.optionalKey(TextPart), totalLines: Count, bytes: Count }) },
    Listed: { result: Schema.Struct({ path: Text, files: Names, folders: Names, omitted: Count }) },
    Globbed: { folder: Text, result: Schema.Struct({ files: Names, isTruncated: Flag }) },
    Grepped: {
      folder: Text,
      result: Schema.Struct({
        files: Schema.Array(Schema.Struct({ path: Text, count: Count, lines: Schema.Array(Line) })),
        isTruncated: Flag,
      }),
    },
    Written: { result: Schema.Struct({ diff: Text, totalLines: Count, bytes: Count, text: Schema.optionalKey(Text) }) },
    Deleted: { result: Schema.Struct({ diff: Text, bytes: Count }) },
    Ran: {
      result: Schema.Struct({
        output: Schema.Array(Schema.Struct({ stream: Schema.Literals(["stdout", "stderr"]), text: Text })),
        exit: Schema.TaggedUnion({ Exited: { code: Count }, Signaled: { signal: Text }, TimedOut: { afterMs: Count } }),
        durationMs: Count,
      }),
    },
    Failed: { message: Text, reason: Schema.optionalKey(Reason) },
    Declined: { reason: Text },
    TimedOut: { afterMs: Count },
    Interrupted: {},
  }),
)

/** `content` is the result's copy in the history. A file's content is stored a second time only if that copy was cut. */
export const toStored = (outcome: Outcome, [copy]: Content): Schema.Json => {
  const isCopied =
    outcome._tag === "Read" && (outcome.result.content === copy || outcome.result.content.type !== "text")
  return JSON.parse(
    JSON.stringify(isCopied ? { ...outcome, result: { ...outcome.result, content: undefined } } : outcome),
  )
}

export const fromStored = (stored: unknown, [copy]: Content): Outcome | undefined => {
  if (!isStored(stored)) return undefined
  if (stored._tag !== "Read") return stored
  const content = stored.result.content ?? copy
  return content && { ...stored, result: { ...stored.result, content } }
}
