/** From the judge's rules to what the sandbox enforces for the next command. */
import { createHash } from "node:crypto"
import { mkdirSync } from "node:fs"
import { join } from "node:path"
import type { WorkspaceError } from "@caretwire/agent/Workspace"
import * as PrivateFile from "@caretwire/auth/shared/PrivateFile"
import * as Effect from "effect/Effect"
import * as Semaphore from "effect/Semaphore"
import type { Profile } from "../../Sandbox.ts"
import { failure } from "../workspace/errors.ts"
import type { Folder } from "../workspace/Folder.ts"
import { withCrowdsCovered } from "./crowds.ts"
import { isWithin, orNothing } from "./host.ts"
import { prune } from "./scratch.ts"
import { makeStandIns } from "./standIns.ts"
import { makeSurvey, writableOf } from "./survey.ts"

export type ProfileSource = (network: boolean) => Effect.Effect<Profile, WorkspaceError>

/** Nothing is read or made before the first command. */
export const profileSource = Effect.fnUntraced(function* (folder: Folder): Effect.fn.Return<ProfileSource> {
  const { root, repository } = folder
  const survey = makeSurvey(folder)
  const withStandIns = makeStandIns(folder)
  const lock = yield* Semaphore.make(1)
  const stores = yield* Effect.result(
    Effect.forEach(["cache", "config", "data"] as const, (kind) => PrivateFile.userDirectory(kind)),
  )
  let isPruned = false

  return Effect.fnUntraced(function* (network) {
    const [cache = "", ...others] = yield* Effect.mapError(Effect.fromResult(stores), (error) =>
      failure("SystemFailure", "The sandbox has no folder for its caches. Set HOME or XDG_CACHE_HOME.", error),
    )
    const rules = yield* folder.rules
    const writable = [...new Set(writableOf(rules))]
    const scratch = join(cache, "sandbox", createHash("sha256").update(root).digest("hex").slice(0, 24))
    // Only what exists can be covered, and a command must not be the one to make a store.
    for (const store of [scratch, ...others.filter((path) => writable.some((open) => isWithin(open, path)))])
      orNothing(() => mkdirSync(store, { recursive: true, mode: 0o700 }))
    if (!isPruned) yield* Effect.promise(() => ((isPruned = true), prune(join(cache, "sandbox"), scratch)))
    const found = yield* survey(rules)
    // In one package of a repository, a new `.git` would bring its own hooks.
    const dotGit = repository !== undefined && repository.gitDir !== join(root, ".git") ? [join(root, ".git")] : []
    return {
      folder: root,
      writable,
      readable: [rules.top, ...rules.readable],
      protected: [...new Set([...found.protected, ...dotGit])],
      hidden: withCrowdsCovered(yield* withStandIns(found.hidden, found.logins), [rules.top, ...writable]),
      scratch,
      network,
    }
  }, lock.withPermit)
})
