/** Finds a file whose name a model cannot see to spell, as with the narrow space in the name of a macOS screenshot. */
import type { Change, WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import { failure } from "./errors.ts"
import { entriesOf } from "./findRules.ts"
import { type Folder, locate, locateFolder } from "./Folder.ts"

const plainly = (name: string): string => name.normalize().replace(/\p{Zs}/gu, " ")

/** Nothing else has a second spelling. */
const MAY_DIFFER = /[^!-~]/

/**
 * The exact name wins. Failing that, each name on the way may be the one entry that differs only in its kind of spaces or
 * its Unicode form. If that leads to nothing that the model may see, the path stays as it was given.
 */
export const respelt = (folder: Folder, given: string): Effect.Effect<string> =>
  Effect.gen(function* () {
    if (!MAY_DIFFER.test(given) || (yield* locate(folder, given)).info !== undefined) return given
    const names = given.replaceAll(folder.path.sep, "/").split("/")
    for (const [index, name] of names.entries()) {
      if (!MAY_DIFFER.test(name)) continue
      const parent = yield* Effect.option(locateFolder(folder, [...names.slice(0, index), "."].join("/")))
      const entries = parent._tag === "Some" ? yield* entriesOf(folder, parent.value.real) : []
      const [twin, another] = entries.filter((entry) => plainly(entry.name) === plainly(name))
      if (twin !== undefined && another === undefined) names[index] = twin.name
    }
    const path = names.join("/")
    return (yield* locate(folder, path)).info === undefined ? given : path
  }).pipe(Effect.orElseSucceed(() => given))

/** An edit is a read and a write. If the read found another spelling, the write must not make a second file. */
export const refuseTwin = Effect.fnUntraced(function* (
  folder: Folder,
  { path, seen }: Change,
): Effect.fn.Return<void, WorkspaceError> {
  const twin = yield* respelt(folder, path)
  if (twin === path || seen?.get((yield* locate(folder, twin)).relative) === undefined) return
  const spelt = twin.replace(/[^ -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`)
  return yield* failure("InvalidRequest", `The file that you read as ${path} is spelt "${spelt}". Use that name.`)
})
