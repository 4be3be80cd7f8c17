/** The errors of file operations that are no failure: a file that is missing, and one that is briefly in use. */
import { setTimeout as sleep } from "node:timers/promises"
import * as Predicate from "effect/Predicate"

export const codeOf = (error: unknown): string | undefined =>
  Predicate.hasProperty(error, "code") ? String(error.code) : undefined

export const orMissing = <A>(operation: Promise<A>): Promise<A | undefined> =>
  operation.catch((error: unknown) => (codeOf(error) === "ENOENT" ? undefined : Promise.reject(error)))

const PAUSES_MS = [5, 10, 25, 50, 100, 200, 400, 800]

/** Windows, and its drives on other systems, refuse a file that is open elsewhere or is still being deleted. */
const isInUse = (code: string | undefined): boolean =>
  code === "EPERM" || code === "EBUSY" || (code === "EACCES" && process.platform === "win32")

/** Tries again, for about a second and a half, while the file is in use. */
export const patiently = async <A>(operation: () => A | Promise<A>): Promise<A> => {
  for (const pause of PAUSES_MS) {
    try {
      return await operation()
    } catch (error) {
      if (!isInUse(codeOf(error))) throw error
    }
    await sleep(pause)
  }
  return operation()
}
