/** The Git state and the layout. Neither names a hidden path. */
import type { GitState, Overview, WithWarnings } from "@caretwire/agent/ProjectContext"
import * as Effect from "effect/Effect"
import { askGit } from "../sandbox/askGit.ts"
import { judge } from "../workspace/access.ts"
import { textIfAny, upFrom } from "../workspace/links.ts"
import type { Repository } from "../workspace/repository.ts"
import type { Tree } from "./Tree.ts"

const MAX_STATUS_CHARS = 4_000
const MAX_JUDGED_CHANGES = 1_000
const MAX_LAYOUT = { perFolder: 80, entries: 400 }

/** Any part before the host may be a token, and so may a query. A path or a helper's command is not sent at all. */
export const withoutCredentials = (url: string): string | undefined => {
  const [, scheme = "", rest = ""] = /^([a-z][\w+.-]*:\/\/)?(.*)$/is.exec(url) ?? []
  const place = rest.slice(rest.lastIndexOf("@") + 1).replace(/[?#].*/s, "")
  return (scheme ? /^[\w[][^\s]*$/ : /^[\w.-]{2,}:(?!:)\S+$/).test(place) ? scheme + place : undefined
}

/** A name with a line end in it must not read as two entries. */
const shown = (path: string): string => (/[\p{Cc}"\\]/u.test(path) ? JSON.stringify(path) : path)

/** A deleted file's folder may be gone, so the nearest one that can be listed gives the rules. */
const isHidden = Effect.fnUntraced(function* ({ folder, top, list }: Tree, path: string) {
  const real = folder.path.resolve(top, path)
  for (const parent of upFrom(folder.path, real).slice(1)) {
    const listing = yield* list(parent)
    if (listing !== undefined) return judge(listing.rules, real, path.endsWith("/")).access === "hidden"
    if (yield* Effect.orElseSucceed(folder.fs.exists(parent), () => true)) break
  }
  return true
})

/** A filter runs on each file whose time has changed. There is no switch for all, so each is emptied by its name, if `-c` can spell it. */
const statusOf = (root: string, filters: ReadonlyArray<string>): Effect.Effect<string | undefined> =>
  filters.some((key) => /[=\uFFFD]/.test(key))
    ? Effect.undefined
    : askGit(root, [
        ...filters.flatMap((key) => ["-c", `${key}=`]),
        `--work-tree=${root}`,
        ..."status --porcelain -z --branch --no-ahead-behind --no-renames -unormal --ignore-submodules=dirty".split(
          " ",
        ),
      ])

const gitState = Effect.fnUntraced(function* (
  tree: Tree,
  { root, gitDir }: Repository,
  warnings: Array<string>,
): Effect.fn.Return<GitState> {
  const listed = yield* askGit(root, ["config", "-z", "--list"])
  const settings = new Map(
    listed?.split("\0").map((entry) => [entry.split("\n", 1).join(), entry.slice(entry.indexOf("\n") + 1)]),
  )
  const keys = [...settings.keys()]
  const filters = keys.filter((key) => key.startsWith("filter."))
  const printed = listed === undefined ? undefined : yield* statusOf(root, filters)
  const [heading = "", ...changes] = printed?.split("\0").slice(0, -1) ?? []
  const head = (yield* textIfAny(tree.folder, tree.folder.path.join(gitDir, "HEAD"))) ?? ""
  // With the reftable format, `HEAD` names `.invalid`.
  const [, branch = ""] =
    /^ref: refs\/heads\/([^.\s]\S*)/.exec(head) ?? /(\S+?)(\.\.\.\S+|(?<!\)))$/.exec(heading.replace(/ \[.*/, "")) ?? []
  const url = [`remote.${settings.get(`branch.${branch}.remote`)}.url`, "remote.origin.url"]
    .concat(keys.filter((key) => /^remote\..*\.url$/.test(key)))
    .map((key) => settings.get(key))
    .find((value) => value !== undefined)
  const state = { root, branch, remote: url && withoutCredentials(url) }
  if (printed === undefined) {
    // A folder that Git itself does not take for a repository has no status to miss.
    if (settings.has("core.repositoryformatversion"))
      warnings.push(`git status failed or took too long in ${root}, so the model is not told what has changed.`)
    return state
  }
  let status = ""
  for (const [at, change] of changes.entries()) {
    const line = `${change.slice(0, 3)}${shown(change.slice(3))}\n`
    if (at >= MAX_JUDGED_CHANGES || status.length + line.length > MAX_STATUS_CHARS) {
      warnings.push(`The Git status is cut: the model is not told of ${changes.length - at} more changes.`)
      return { ...state, status: `${status}[${changes.length - at} more changes]\n` }
    }
    if (!(yield* isHidden(tree, change.slice(3)))) status += line
  }
  return { ...state, status }
})

/** Two levels. All of the first goes in before any of the second. */
const layoutOf = Effect.fnUntraced(function* ({ folder, visible }: Tree) {
  const [layout, complete, folders] = [new Array<string>(), new Array<string>(), [""]]
  for (const parent of folders) {
    const room = Math.min(MAX_LAYOUT.perFolder, MAX_LAYOUT.entries - layout.length)
    if (room === 0) break
    const entries = yield* visible(folder.path.resolve(folder.root, parent))
    const names = entries.map(({ name, type }) => (type === "Directory" ? `${name}/` : name))
    const kept = names.toSorted((a, b) => Number(b.endsWith("/")) - Number(a.endsWith("/"))).slice(0, room)
    layout.push(...kept.map((name) => parent + name))
    if (kept.length === names.length) complete.push(parent)
    if (parent === "") folders.push(...kept.filter((name) => name.endsWith("/")))
  }
  return { layout: layout.sort(), complete }
})

export const overviewOf = Effect.fnUntraced(function* (
  tree: Tree,
  wants: { readonly git: boolean; readonly layout: boolean },
): Effect.fn.Return<WithWarnings<Overview>> {
  const { repository } = tree.folder
  const warnings: Array<string> = []
  const [git, layout] = yield* Effect.all(
    [
      wants.git && repository ? gitState(tree, repository, warnings) : Effect.undefined,
      wants.layout ? layoutOf(tree) : Effect.succeed({ layout: [], complete: [] }),
    ],
    { concurrency: 2 },
  )
  return { git, ...layout, warnings }
})
