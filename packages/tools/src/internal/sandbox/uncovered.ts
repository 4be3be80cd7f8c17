/** A cover lies on a file and not on its name. An editor that saves by replacing the file leaves the new one bare. */
import { statSync } from "node:fs"
import type { Profile } from "../../Sandbox.ts"
import { isWithin, orNothing } from "./host.ts"

/** A file system may give a freed number to the next file. Without a time of birth, Node gives the last change. */
const identityOf = (path: string): string | undefined => {
  const info = orNothing(() => statSync(path, { bigint: true, throwIfNoEntry: false }))
  return info && `${info.ino} ${info.birthtimeNs}`
}

/**
 * Gives a function that names a hidden path of the project that has been replaced since. Git's config is left out,
 * because Git replaces it all day.
 */
export const watchCovers = ({ hidden, folder, readable }: Profile): (() => string | undefined) => {
  const covered = hidden
    .filter(({ path, isNeeded }) => !isNeeded && [folder, ...readable].some((top) => isWithin(top, path)))
    .map(({ path }) => ({ path, identity: identityOf(path) }))
  return () => covered.find(({ path, identity }) => (identityOf(path) ?? identity) !== identity)?.path
}
