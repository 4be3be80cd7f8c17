/**
 * The real disk, which is what the kernel confines, whatever `FileSystem` a workspace has. The calls are synchronous
 * because each command makes dozens, and the thread pool costs several times as much as they do.
 */
import { accessSync, constants, lstatSync, readdirSync, realpathSync, type Stats } from "node:fs"
import { delimiter, dirname, isAbsolute, join } from "node:path"
import * as Effect from "effect/Effect"
import * as PlatformError from "effect/PlatformError"

/** For a call whose failure only means that something is not there, or no longer. */
export const orNothing = <A>(call: () => A): A | undefined => {
  try {
    return call()
  } catch {
    return undefined
  }
}

export const look = (path: string): Stats | undefined => orNothing(() => lstatSync(path, { throwIfNoEntry: false }))
export const resolved = (path: string): string | undefined => orNothing(() => realpathSync.native(path))
export const namesIn = (folder: string): Array<string> => orNothing(() => readdirSync(folder)) ?? []

export const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`)

/** From the parent upwards, without the root. */
export const ancestorsOf = (path: string): Array<string> => {
  const parent = dirname(path)
  return parent === dirname(parent) ? [] : [parent, ...ancestorsOf(parent)]
}

export const sandboxError = (cause: unknown): PlatformError.PlatformError =>
  PlatformError.systemError({ _tag: "Unknown", module: "Sandbox", method: "spawn", cause })

export const onHost = <A>(call: () => A): Effect.Effect<A, PlatformError.PlatformError> =>
  Effect.try({ try: call, catch: sandboxError })

/** `npm run` and virtual environments put folders on the PATH in which a command could leave a false program. */
export const findProgram = (
  name: string,
  distrusted: ReadonlyArray<string>,
  ...more: Array<string>
): string | undefined =>
  [...(process.env.PATH ?? "").split(delimiter), ...more]
    .filter((folder) => isAbsolute(folder) && !folder.includes("/node_modules/"))
    .filter((folder) => !distrusted.some((writable) => isWithin(writable, resolved(folder) ?? folder)))
    .flatMap((folder) => resolved(join(folder, name)) ?? [])
    .find((file) => orNothing(() => (accessSync(file, constants.X_OK), true)))
