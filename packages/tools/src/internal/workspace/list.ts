import type { ListRequest, ListResult, WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import { fromPlatform } from "./errors.ts"
import { type Folder, locate, locateFolder } from "./Folder.ts"
import { compileGlob } from "./globs.ts"
import { makePace } from "./pace.ts"
import { entriesOf } from "./walk.ts"

export const list = Effect.fnUntraced(function* (
  folder: Folder,
  { path, ignore = [], limit = Infinity }: ListRequest,
): Effect.fn.Return<ListResult, WorkspaceError> {
  const { real } = yield* locateFolder(folder, path)
  const ignored = yield* Effect.forEach(ignore, compileGlob)
  const entries = yield* Effect.mapError(entriesOf(folder, real), fromPlatform(path))
  const leadsToFolder = (name: string): Effect.Effect<boolean> =>
    Effect.match(locate(folder, folder.path.join(real, name)), {
      onSuccess: ({ info }) => info?.type === "Directory",
      onFailure: () => false,
    })

  const isDue = makePace()
  const files: Array<string> = []
  const folders: Array<string> = []
  let omitted = 0
  for (const { name, type } of entries) {
    if (isDue()) yield* Effect.yieldNow
    if (ignored.some((matches) => matches(type === "Directory" ? `${name}/` : name))) continue
    if (files.length + folders.length >= Math.min(limit, folder.limits.results)) omitted++
    else if (type === "Directory" || (type === "SymbolicLink" && (yield* leadsToFolder(name)))) folders.push(name)
    else files.push(name)
  }
  return { path: real, files, folders, omitted }
})
