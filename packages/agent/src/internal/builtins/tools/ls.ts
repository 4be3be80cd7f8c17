/** Lists one level of a folder. */
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as Workspace from "../../../Workspace.ts"
import type { Builtin, Ending, ResultOf } from "../Builtin.ts"
import { checked, encoded, inWorkspace, plain, positive, unserved } from "../Builtin.ts"

type List = { readonly _tag: "List" } & Workspace.ListRequest
type Done = { readonly _tag: "Listed"; readonly result: Workspace.ListResult }

const Names = Schema.Array(Schema.String)

/** The wire's tree has no field that says it was cut, so a last entry does. */
const fileNames = ({ files, omitted }: Workspace.ListResult): ReadonlyArray<string> =>
  omitted > 0 ? [...files, `[${omitted} more entries]`] : files

const lsResult = ({ path }: AgentV1.LsArgs, ending: Ending<Done>): ResultOf<"lsResult"> => {
  const { outcome } = ending
  if (outcome._tag !== "Listed") return unserved(path, ending)
  const { path: absPath, files, folders } = outcome.result
  const prefix = absPath.endsWith("/") ? absPath : `${absPath}/`
  return encoded("success", AgentV1.LsSuccessSchema, {
    directoryTreeRoot: {
      absPath,
      childrenDirs: folders.map((name) => ({ absPath: prefix + name })),
      childrenFiles: fileNames(outcome.result).map((name) => ({ name })),
      childrenWereProcessed: true,
      numFiles: files.length,
    },
  })
}

export const ls: Builtin<List, Done> = {
  name: "ls",
  kinds: ["lsToolCall"],
  tags: { request: "List", done: "Listed" },
  ...inWorkspace("read"),
  execs: {
    lsArgs: {
      request: ({ path, ignore }) => ({
        _tag: "List",
        path: path || ".",
        ignore: ignore.length > 0 ? ignore : undefined,
      }),
      answer: (args, ending) => ({ case: "lsResult", value: lsResult(args, ending) }),
    },
    piLsArgs: {
      request: ({ path, limit }) => ({ _tag: "List", path: path || ".", limit: positive(limit) }),
      answer: (_, ending) => ({ case: "piLsResult", value: plain(AgentV1.PiLsExecSuccessSchema, ending) }),
    },
  },
  run: (request, { workspace }) => Effect.map(workspace.list(request), (result) => ({ _tag: "Listed", result })),
  describe: ({ result }) => ({
    text: [...result.folders.map((name) => `${name}/`), ...fileNames(result)].join("\n") || "The folder is empty.",
  }),
  restore: checked("Listed", {
    result: Schema.Struct({ path: Schema.String, files: Names, folders: Names, omitted: Schema.Number }),
  }),
}
