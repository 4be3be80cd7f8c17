/** The files that hold rules: a project's `.cursor/cli.json`, and the user's own `cli-config.json`. */
import { homedir } from "node:os"
import type { AgentError } from "@caretwire/agent/AgentError"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import * as UserJson from "@caretwire/agent/shared/UserJson"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as NodePath from "@effect/platform-node/NodePath"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import * as Path from "effect/Path"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { type Disk, look, upFrom } from "../workspace/links.ts"
import { repositoriesAround } from "../workspace/repository.ts"
import { type Origin, parseToken, parseTokens, type Rule } from "./tokens.ts"

export const PROJECT_FILE = ".cursor/cli.json"
const MAX_BYTES = 1024 ** 2

export const nodeDisk: Effect.Effect<Disk> = Effect.provide(
  Effect.all({ fs: FileSystem.FileSystem, path: Path.Path }),
  Layer.merge(NodeFileSystem.layer, NodePath.layer),
)

/** A folder and those above it, up to the top of the outermost repository. Their `.cursor` files count for it. */
export const projectFolders = Effect.fnUntraced(function* (
  disk: Disk,
  given: string,
): Effect.fn.Return<[root: string, ...above: Array<string>], AgentError> {
  const root = yield* Effect.mapError(disk.fs.realPath(given), (error) =>
    invalidInput(`The folder ${given} cannot be opened.`, error),
  )
  const folders = upFrom(disk.path, root)
  const top = (yield* repositoriesAround(disk, root)).at(-1)?.root ?? root
  return [root, ...folders.slice(1, folders.indexOf(top) + 1)]
})

/** A file that may not exist, and the folder at which its relative globs start. */
export interface Location {
  readonly file: string
  readonly base: string
  readonly owner: "user" | "project"
}

/** With no project, only the user's files. */
export const locationsFor = ({ path }: Disk, folders: ReadonlyArray<string>): Array<Location> => {
  const { CURSOR_CONFIG_DIR: chosen, XDG_CONFIG_HOME: config } = process.env
  const own = chosen ? [chosen] : [path.join(homedir(), ".cursor"), ...(config ? [path.join(config, "cursor")] : [])]
  return [
    ...own.map((folder): Location => ({
      file: path.resolve(folder, "cli-config.json"),
      base: folders[0] ?? path.resolve(),
      owner: "user",
    })),
    ...folders.map((base): Location => ({ file: path.join(base, PROJECT_FILE), base, owner: "project" })),
  ]
}

/** Nothing if there is no such file. One that is there and cannot be read is a failure, since it may deny something. */
export const readText = Effect.fnUntraced(function* (
  disk: Disk,
  file: string,
): Effect.fn.Return<string | undefined, AgentError> {
  const unreadable = (why: string, cause?: unknown): AgentError => invalidInput(`${file} ${why}.`, cause)
  const failed = (cause: unknown): AgentError => unreadable("cannot be read", cause)
  // A process that has changed its user may keep a home that it cannot enter.
  const found = yield* Effect.catch(look(disk, file), (error) =>
    Effect.matchEffect(look(disk, disk.path.dirname(file)), {
      onSuccess: () => Effect.fail(failed(error)),
      onFailure: () => Effect.undefined,
    }),
  )
  if (found === undefined) return undefined
  const { type, size } = yield* Effect.mapError(disk.fs.stat(file), (error) => unreadable("is a broken link", error))
  if (type !== "File") return yield* unreadable("is not a regular file")
  if (size > MAX_BYTES) return yield* unreadable(`has more than ${MAX_BYTES} bytes`)
  const text = yield* Effect.mapError(disk.fs.readFileString(file), failed)
  return text.includes("\uFFFD")
    ? yield* unreadable("is not UTF-8 text. If it is UTF-16 or Latin-1, save it again")
    : text
})

export interface Lists {
  readonly allow: ReadonlyArray<Rule>
  readonly deny: ReadonlyArray<Rule>
  /** One for each allow rule that is not understood, and so allows nothing. */
  readonly warnings: ReadonlyArray<string>
}

/** Other settings are passed over, but not a key that was meant to hold denials. */
const without = (misplaced: RegExp): Schema.$Record<Schema.String, Schema.Unknown> =>
  Schema.Record(Schema.String, Schema.Unknown).check(
    Schema.makeFilter((object) => {
      const key = Object.keys(object).find((each) => misplaced.test(each))
      return key && { path: [key], issue: 'this key is not read; write {"permissions": {"deny": [...]}}' }
    }),
  )

const contentOf = (origin: Origin) => {
  const denial = Schema.String.check(
    Schema.makeFilter((token) => Result.match(parseToken(token, origin), { onSuccess: () => true, onFailure: String })),
  )
  const lists = Schema.Struct({
    allow: Schema.optional(Schema.NullOr(Schema.Array(Schema.String))),
    deny: Schema.optional(Schema.NullOr(Schema.Array(denial))),
  })
  const permissions = without(/^(?!deny$)\s*([Dd][Ee][Nn][IiYy]|disallow|block|forbid)/).pipe(Schema.decodeTo(lists))
  return without(/^(?!permissions$)\s*([Pp]ermis|PERMIS|[Dd]eny)/).pipe(
    Schema.decodeTo(Schema.Struct({ permissions: Schema.optional(Schema.NullOr(permissions)) })),
  )
}

export const parseLists = Effect.fnUntraced(function* (
  { file, base }: Pick<Location, "file" | "base">,
  text: string,
): Effect.fn.Return<Lists, AgentError> {
  if (text.trim() === "") return { allow: [], deny: [], warnings: [] }
  const denials: Origin = { list: "deny", file, base }
  const { permissions } = yield* UserJson.decode(contentOf(denials), file, text)
  // JSON keeps only the last of two equal keys, as a careless merge leaves them.
  const keys: Array<string> =
    text.replace(/^\s*(\/\/.*|\/\*[^]*?\*\/)/gm, "").match(/"(deny|permissions)"(?=\s*:)/g) ?? []
  const twice = keys.find((key, index) => keys.indexOf(key) < index)
  if (twice !== undefined) return yield* invalidInput(`${file} has the key ${twice} twice. Join the two.`)
  const allow = (permissions?.allow ?? []).map((token) => parseToken(token, { list: "allow", file, base }))
  return {
    allow: allow.filter(Result.isSuccess).map(({ success }) => success),
    deny: yield* rulesOf(permissions?.deny ?? [], denials),
    warnings: allow.filter(Result.isFailure).map(({ failure }) => `${file}: ${failure}.`),
  }
})

/** Rules that are given as strings. */
export const rulesOf = (tokens: unknown, origin: Origin): Effect.Effect<Array<Rule>, AgentError> =>
  Effect.mapError(Effect.fromResult(parseTokens(tokens, origin)), (problem) => invalidInput(`${problem}.`))
