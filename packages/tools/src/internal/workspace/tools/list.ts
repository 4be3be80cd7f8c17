import type { ListRequest, ListResult, WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import { judge } from "../access.ts"
import { fromPlatform } from "../errors.ts"
import { entering, entriesOf } from "../findRules.ts"
import { type Folder, locateFolder, withAllLinks } from "../Folder.ts"
import { compileGlob } from "../search/globs.ts"
import { follow, look } from "../links.ts"
import { makePace } from "../pace.ts"

export const list = Effect.fnUntraced(function* (
  folder: Folder,
  { path, ignore = [], limit = Infinity }: ListRequest,
): Effect.fn.Return<ListResult, WorkspaceError> {
  const { real, rules: outer } = yield* locateFolder(folder, path)
  const ignored = yield* Effect.forEach(ignore, compileGlob)
  const entries = yield* Effect.mapError(entriesOf(folder, real), fromPlatform(path))
  const rules = yield* entering(folder, yield* withAllLinks(folder, outer), real, entries)
  const leadsToFolder = Effect.fnUntraced(function* (name: string) {
    const { real: target, obstacle } = yield* follow(folder, real, name)
    if (obstacle !== undefined || ["hidden", "outside"].includes(judge(rules, target, true).access)) return false
    return (yield* Effect.orElseSucceed(look(folder, target), () => undefined))?.type === "Directory"
  })

  const isDue = makePace()
  const files: Array<string> = []
  const folders: Array<string> = []
  let omitted = 0
  for (const { name, type } of entries) {
    if (isDue()) yield* Effect.yieldNow
    if (ignored.some((matches) => matches(type === "Directory" ? `${name}/` : name))) continue
    if (judge(rules, folder.path.join(real, name), type === "Directory").access === "hidden") continue
    if (files.length + folders.length >= Math.min(limit, folder.limits.results)) omitted++
    else if (type === "Directory" || (type === "SymbolicLink" && (yield* leadsToFolder(name)))) folders.push(name)
    else files.push(name)
  }
  return { path: real, files, folders, omitted }
})
