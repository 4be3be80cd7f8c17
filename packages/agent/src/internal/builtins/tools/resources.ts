/** Lists and reads the resources of MCP servers. A read with a path to save to is a write. */
import { isUtf8 } from "node:buffer"
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import type { Resource, ResourceContent } from "../../../McpServers.ts"
import { type Content, TextPart } from "../../../Message.ts"
import * as ImageType from "../../../shared/ImageType.ts"
import type { McpOrigin } from "../../../Tool.ts"
import * as Workspace from "../../../Workspace.ts"
import { PROVIDER } from "../../callerTools/toolNames.ts"
import type { Builtin, Ending, ResultOf, Surroundings, Tagged } from "../Builtin.ts"
import { checked, failed, isRejection, reasonOf, rejected, variant } from "../Builtin.ts"
import { write } from "./edit.ts"

type Address = { readonly server: string; readonly uri: string }
type List = { readonly _tag: "ListResources"; readonly server: string | undefined }
type Read = { readonly _tag: "ReadResource" } & Address
type Download = { readonly _tag: "DownloadResource"; readonly path: string } & Address & Workspace.Grantable

type Listed = {
  readonly _tag: "ListedResources"
  readonly result: { readonly resources: ReadonlyArray<Resource>; readonly notes: ReadonlyArray<string> }
}
/** Bytes that are no image are held as one, since the service takes any blob. */
type WasRead = {
  readonly _tag: "ReadResource"
  readonly result: { readonly mediaType?: string | undefined; readonly content: Content[number] }
}
type Written = { readonly _tag: "Written"; readonly result: Workspace.WriteResult }

/** A turn may have servers and no workspace. */
type Given = Surroundings<"mcp"> & { readonly workspace?: Workspace.Service | undefined }

const MAX_LISTED = 1000
const success = variant("success")

const fail = (reason: "NotFound" | "Denied" | "InvalidRequest", message: string): Workspace.WorkspaceError =>
  new Workspace.WorkspaceError({ reason: { _tag: reason }, message })

const originOf = (server: string, tool: string): McpOrigin => ({ server, tool, hints: { readOnlyHint: true } })

/** A rule that denies all of a server's tools denies its resources too. */
const fromServer = <A>(
  { workspace }: Given,
  { server, tool }: McpOrigin,
  request: Effect.Effect<A, string>,
): Effect.Effect<A, Workspace.WorkspaceError> =>
  Effect.flatMap(workspace?.assess?.({ _tag: "Mcp", server, tool }) ?? Effect.undefined, (assessment) =>
    assessment?.denial === undefined
      ? Effect.mapError(request, (message) => fail("InvalidRequest", message))
      : Effect.fail(fail("Denied", assessment.denial)),
  )

const fetch = (
  { server, uri }: Address,
  surroundings: Given,
): Effect.Effect<ResourceContent, Workspace.WorkspaceError> =>
  Effect.filterOrFail(
    fromServer(surroundings, originOf(server, "read_mcp_resource"), surroundings.mcp.readResource(server, uri)),
    (found) => found !== undefined,
    () => fail("NotFound", `The server ${server} has no resource ${uri}.`),
  )

const common = {
  servedBy: "mcp",
  isOffered: ({ mcp }) => Boolean(mcp?.resourceServers.length),
} as const satisfies Partial<Builtin<Tagged, Tagged>>

const listResult = ({ outcome, text }: Ending<Listed>): ResultOf<"listMcpResourcesExecResult"> => {
  if (outcome._tag !== "ListedResources")
    return isRejection(outcome) ? rejected({ reason: text }) : failed({ error: text })
  const { resources, notes } = outcome.result
  return success({
    resources: [
      ...resources.map(({ mediaType, ...resource }) => ({ ...resource, mimeType: mediaType })),
      // A list has no other room for saying that it is not whole.
      ...notes.map((description) => ({ server: "", uri: "", name: "Not a resource, but a note", description })),
    ],
  })
}

const OptionalText = Schema.optionalKey(Schema.String)

export const listResources: Builtin<List, Listed, "mcp"> = {
  name: "list_mcp_resources",
  kinds: ["listMcpResourcesToolCall"],
  tags: { request: "ListResources", done: "ListedResources" },
  access: "read",
  ...common,
  execs: {
    listMcpResourcesExecArgs: {
      // The model knows every MCP tool under the one provider's name, and may take that for the server's.
      request: ({ server }) => ({ _tag: "ListResources", server: server && server !== PROVIDER ? server : undefined }),
      answer: (_, ending) => ({ case: "listMcpResourcesExecResult", value: listResult(ending) }),
    },
  },
  origin: ({ server }) => (server === undefined ? undefined : originOf(server, "list_mcp_resources")),
  run: Effect.fnUntraced(function* ({ server: only }: List, surroundings: Given) {
    const { listResources: listOf, resourceServers } = surroundings.mcp
    const lists = yield* Effect.forEach(
      only === undefined ? resourceServers : [only],
      (server) =>
        Effect.map(
          Effect.result(fromServer(surroundings, originOf(server, "list_mcp_resources"), listOf(server))),
          (list) => ({
            server,
            list,
          }),
        ),
      { concurrency: "unbounded" },
    )
    const [resources, notes]: [Array<Resource>, Array<string>] = [[], []]
    for (const { server, list } of lists) {
      if (Result.isFailure(list) && lists.length === 1) return yield* list.failure
      if (Result.isFailure(list)) notes.push(`The resources of ${server} are left out: ${list.failure.message}`)
      else resources.push(...list.success.slice(0, MAX_LISTED))
      if (Result.isSuccess(list) && list.success.length > MAX_LISTED)
        notes.push(`Only the first ${MAX_LISTED} of the ${list.success.length} resources of ${server} are listed.`)
    }
    return { _tag: "ListedResources", result: { resources, notes } } as const
  }),
  describe: ({ result: { resources, notes } }) => {
    const lines = resources.map(({ server, uri, name, description }) =>
      [`${server}: ${uri}`, name, description].filter(Boolean).join(" - "),
    )
    return { text: [...lines, ...notes].join("\n") || "There are no resources." }
  },
  restore: checked("ListedResources", {
    result: Schema.Struct({
      resources: Schema.Array(
        Schema.Struct({
          server: Schema.String,
          uri: Schema.String,
          name: OptionalText,
          description: OptionalText,
          mediaType: OptionalText,
        }),
      ),
      notes: Schema.Array(Schema.String),
    }),
  }),
}

const readResult = (
  { uri, downloadPath }: AgentV1.ReadMcpResourceExecArgs,
  { outcome, text }: Ending<WasRead | Written>,
): ResultOf<"readMcpResourceExecResult"> => {
  if (outcome._tag === "Written") return success({ uri, downloadPath })
  if (outcome._tag === "ReadResource") {
    const { mediaType: mimeType, content } = outcome.result
    return content.type === "text"
      ? success({ uri, mimeType, content: { case: "text" as const, value: content.text } })
      : success({ uri, mimeType, content: { case: "blob" as const, value: content.data } })
  }
  if (reasonOf(outcome)?._tag === "NotFound") return variant("notFound")({ uri })
  return isRejection(outcome) ? rejected({ uri, reason: text }) : failed({ uri, error: text })
}

const toResult = ({ mediaType: label, data }: ResourceContent): WasRead["result"] => {
  if (typeof data === "string") return { mediaType: label, content: { type: "text", text: data } }
  if (/^text\/|json|xml/.test(label ?? "") && isUtf8(data))
    return toResult({ mediaType: label, data: new TextDecoder().decode(data) })
  const mediaType = ImageType.ofFile(label ?? "application/octet-stream", data)
  return { mediaType, content: { type: "image", mediaType, data } }
}

const asStored = checked("ReadResource", {
  result: Schema.Struct({ mediaType: OptionalText, content: Schema.optionalKey(TextPart), isCopy: Schema.Boolean }),
})

export const readResource: Builtin<Read, WasRead, "mcp"> = {
  name: "read_mcp_resource",
  kinds: ["readMcpResourceToolCall"],
  tags: { request: "ReadResource", done: "ReadResource" },
  access: "read",
  ...common,
  execs: {
    readMcpResourceExecArgs: {
      request: ({ server, uri, downloadPath }) => (downloadPath ? undefined : { _tag: "ReadResource", server, uri }),
      answer: (args, ending) => ({ case: "readMcpResourceExecResult", value: readResult(args, ending) }),
    },
  },
  origin: ({ server }) => originOf(server, "read_mcp_resource"),
  run: (request, surroundings: Given) =>
    Effect.map(fetch(request, surroundings), (found) => ({ _tag: "ReadResource", result: toResult(found) })),
  describe: ({ result: { content } }, { uri }) => {
    if (content.type === "text") return { text: content.text, content: [content] }
    const text = `${uri} holds ${content.data.length} bytes of ${content.mediaType}.`
    return ImageType.isViewable(content.mediaType) && content.data.length > 0 ? { text, content: [content] } : { text }
  },
  // Bytes that the history does not hold are not stored, so a repeat in another process reads them again.
  store: ({ _tag, result: { mediaType, content } }, copy) => ({
    _tag,
    result: {
      mediaType,
      isCopy: content === copy,
      content: content !== copy && content.type === "text" ? content : undefined,
    },
  }),
  restore: (stored, copy) => {
    const { mediaType, isCopy, content: own } = asStored(stored)?.result ?? {}
    const content = isCopy ? copy : own
    return content && { _tag: "ReadResource", result: { mediaType, content } }
  },
}

/** Its outcome is that of any write, so the write's words and stored form serve it. */
export const downloadResource: Builtin<Download, Written, "mcp"> = {
  name: "download_mcp_resource",
  kinds: ["readMcpResourceToolCall"],
  tags: { request: "DownloadResource", done: "Written" },
  access: "write",
  ...common,
  execs: {
    readMcpResourceExecArgs: {
      request: ({ server, uri, downloadPath: path }) =>
        path ? { _tag: "DownloadResource", server, uri, path } : undefined,
      answer: (args, ending) => ({ case: "readMcpResourceExecResult", value: readResult(args, ending) }),
    },
  },
  run: Effect.fnUntraced(function* (request: Download, surroundings: Given) {
    const [{ path, granted }, { workspace, seen }] = [request, surroundings]
    if (workspace === undefined) return yield* fail("Denied", "There is no workspace to save it in. Read it instead.")
    const { data } = yield* fetch(request, surroundings)
    return { _tag: "Written", result: yield* workspace.write({ path, content: data, granted, seen }) } as const
  }),
  describe: (done, { path }) => write.describe(done, { _tag: "Write", path, content: "" }),
  restore: write.restore,
}
