/**
 * Trust in a project's files. What a project grants, such as the allow rules of its `.cursor/cli.json`, the servers of its
 * `.cursor/mcp.json` or the hooks of its `.cursor/hooks.json`, counts only after the user has trusted that file. Trust is
 * for one path and one content, so a change or a copy must be trusted again.
 */
import type { AgentError } from "@caretwire/agent/AgentError"
import * as Effect from "effect/Effect"
import { nodeDisk, projectFolders, readText } from "./internal/permissions/files.ts"
import { GRANTING } from "./internal/permissions/granting.ts"
import * as Store from "./internal/permissions/trustStore.ts"

/** A project's file that grants something. */
export interface ProjectFile {
  /** Absolute. */
  readonly path: string
  /** Names the content that `grants` describes. */
  readonly digest: string
  /** What trust would allow, in words for a person. */
  readonly grants: ReadonlyArray<string>
  /** `changed` if another content was trusted at this path. */
  readonly status: "trusted" | "untrusted" | "changed"
}

const placesOf = Effect.fnUntraced(function* (root: string) {
  const disk = yield* nodeDisk
  return (yield* projectFolders(disk, root)).flatMap((base) =>
    Object.entries(GRANTING).map(([name, kind]) => ({ file: disk.path.join(base, name), base, kind, disk })),
  )
})

/**
 * The files that grant something in a folder, or above it in its repository. Nothing is changed.
 *
 * ```ts
 * import { Trust } from "caretwire"
 * import { Effect } from "effect"
 *
 * export const trustIfHarmless = Effect.flatMap(Trust.review("."), (files) =>
 *   Trust.grant(files.filter(({ grants }) => grants.every((rule) => rule === "Shell(npm test)"))),
 * )
 * ```
 */
export const review = (root: string): Effect.Effect<ReadonlyArray<ProjectFile>, AgentError> =>
  Effect.gen(function* () {
    const files: Array<ProjectFile> = []
    for (const { disk, kind, ...place } of yield* placesOf(root)) {
      const orNothing = <A>(effect: Effect.Effect<A, AgentError>): Effect.Effect<A | undefined, AgentError> =>
        kind.mayDeny ? effect : Effect.orElseSucceed(effect, () => undefined)
      const text = yield* orNothing(readText(disk, place.file))
      const grants = text === undefined ? [] : ((yield* orNothing(kind.grants(place, text))) ?? [])
      if (text === undefined || grants.length === 0) continue
      const [digest, known] = [Store.digestOf(text), (yield* Store.trusted).get(place.file)]
      const status = known === digest ? "trusted" : known === undefined ? "untrusted" : "changed"
      files.push({ path: place.file, digest, grants, status })
    }
    return files
  })

/** Trusts the files as {@link review} saw them. One that has changed since is not trusted. */
export const grant = (files: ReadonlyArray<Pick<ProjectFile, "path" | "digest">>): Effect.Effect<void, AgentError> =>
  files.length === 0
    ? Effect.void
    : Store.update((digests) => {
        for (const { path, digest } of files) digests.set(path, digest)
      })

/** Takes back the trust in every file that counts for a folder, and gives their paths. */
export const revoke = (root: string): Effect.Effect<ReadonlyArray<string>, AgentError> =>
  Effect.flatMap(placesOf(root), (places) =>
    Store.update((digests) => places.map(({ file }) => file).filter((file) => digests.delete(file))),
  )
