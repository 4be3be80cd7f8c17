/** Removes one file. */
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as Workspace from "../../../Workspace.ts"
import type { Builtin, Ending, ResultOf } from "../Builtin.ts"
import { checked, encoded, inWorkspace, reasonOf, unserved } from "../Builtin.ts"

type Delete = { readonly _tag: "Delete" } & Workspace.DeleteRequest
type Done = { readonly _tag: "Deleted"; readonly result: Workspace.DeleteResult }

const deleteResult = ({ path }: AgentV1.DeleteArgs, ending: Ending<Done>): ResultOf<"deleteResult"> => {
  const { outcome } = ending
  if (outcome._tag === "Deleted") {
    const fileSize = BigInt(outcome.result.bytes)
    return encoded("success", AgentV1.DeleteSuccessSchema, { path, deletedFile: path, fileSize })
  }
  const reason = reasonOf(outcome)
  switch (reason?._tag) {
    case "NotFound":
      return encoded("fileNotFound", AgentV1.DeleteFileNotFoundSchema, { path })
    case "NotAFile":
      return encoded("notFile", AgentV1.DeleteNotFileSchema, { path, actualType: reason.actual })
    case "PermissionDenied":
      return encoded("permissionDenied", AgentV1.DeletePermissionDeniedSchema, {
        path,
        clientVisibleError: ending.text,
      })
    default:
      return unserved(path, ending)
  }
}

export const remove: Builtin<Delete, Done> = {
  name: "delete",
  kinds: ["deleteToolCall"],
  tags: { request: "Delete", done: "Deleted" },
  ...inWorkspace("write"),
  execs: {
    deleteArgs: {
      request: ({ path }) => ({ _tag: "Delete", path }),
      answer: (args, ending) => ({ case: "deleteResult", value: deleteResult(args, ending) }),
    },
  },
  run: (request, { workspace, seen }) =>
    Effect.map(workspace.delete({ ...request, seen }), (result) => ({ _tag: "Deleted", result })),
  preview: (request, { workspace }) => workspace.preview?.(request),
  describe: ({ result }, { path }) => ({ text: `Deleted ${path}.`, diff: result.diff }),
  restore: checked("Deleted", { result: Schema.Struct({ diff: Schema.String, bytes: Schema.Number }) }),
}
