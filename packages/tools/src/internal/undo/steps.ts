/** What a turn did to each path, and what taking it back means. All of it is pure. */
import type { ChangedFile } from "@caretwire/agent/Workspace"
import * as Schema from "effect/Schema"

export const KIND_BITS = 0o170000
export const [FILE, FOLDER, LINK] = [0o100000, 0o040000, 0o120000]

/** What was at a path at one moment. */
export const Version = Schema.Struct({
  /** The kind and the permissions, as `stat` gives them. */
  mode: Schema.Number,
  /** A file's hash as Git would give it, or a link's target. */
  id: Schema.String,
  /** Where the store has a file's bytes. It is empty if they were not kept. */
  at: Schema.String,
  size: Schema.Number,
  ino: Schema.Number,
  uid: Schema.Number,
  gid: Schema.Number,
})
export interface Version extends Schema.Schema.Type<typeof Version> {}

/** One change of one path. A missing version means that nothing was there. */
export const Step = Schema.Struct({
  path: Schema.String,
  before: Schema.optional(Version),
  after: Schema.optional(Version),
  /** It is `unknown` if the turn died before it could look, so that the change may be the user's. */
  cause: Schema.Literals(["tool", "command", "unknown"]),
  time: Schema.Number,
  isUndone: Schema.optional(Schema.Boolean),
})
export interface Step extends Schema.Schema.Type<typeof Step> {}

export type Transition = Pick<Step, "path" | "before" | "after">

export const kindOf = (version: Pick<Version, "mode"> | undefined): number => (version?.mode ?? 0) & KIND_BITS

export const isSame = (a: Version | undefined, b: Version | undefined): boolean =>
  a?.mode === b?.mode && a?.id === b?.id

/** Whether the store can make this version again. */
export const isKept = (version: Version | undefined): boolean =>
  version === undefined || version.at !== "" || kindOf(version) === FOLDER || kindOf(version) === LINK

/** Sorted by path, so that a folder comes before what is in it. */
export const byPath = <A extends Transition>(steps: ReadonlyArray<A>): Map<string, Array<A>> => {
  const groups = new Map<string, Array<A>>(
    steps
      .map(({ path }) => path)
      .sort()
      .map((path) => [path, []]),
  )
  for (const step of steps) groups.get(step.path)?.push(step)
  return groups
}

/** Joins the steps of one path that follow on from each other. Where somebody else changed it in between, two remain. */
export const joined = (steps: ReadonlyArray<Transition>): Array<Transition> => {
  const spans: Array<Transition> = []
  for (const { path, before, after } of steps) {
    const first = spans.length > 0 && isSame(spans.at(-1)?.after, before) ? spans.pop()?.before : before
    if (!isSame(first, after)) spans.push({ path, before: first, after })
  }
  return spans
}

export const netChanges = (steps: ReadonlyArray<Step>): Array<Transition> => [...byPath(steps).values()].flatMap(joined)

/** Folders are not listed, as Git does not list them. */
export const describe = ({ path, before, after }: Transition): Array<ChangedFile> => {
  const [was, is] = [before, after].map((version) => version !== undefined && kindOf(version) !== FOLDER)
  return was || is ? [{ path, change: was ? (is ? "modified" : "deleted") : "added" }] : []
}

export const changedFiles = (steps: ReadonlyArray<Step>): Array<ChangedFile> =>
  [...byPath(steps)].flatMap(([path, own]) => {
    const spans = joined(own)
    // A file that the turn made, somebody else changed and the turn removed again has lost that change.
    const before = spans[0]?.before ?? (spans.at(-1)?.after ? undefined : spans.at(-1)?.before)
    return describe({ path, before, after: spans.at(-1)?.after })
  })

/** What a turn changed, by its steps and by an `earlier` list, which counts for the paths whose first steps are gone. */
export const joinChanges = (earlier: ReadonlyArray<ChangedFile>, steps: ReadonlyArray<Step>): Array<ChangedFile> => {
  const changes = new Map(earlier.map(({ path, change }) => [path, change]))
  for (const { path, change } of changedFiles(steps)) {
    const wasThere = (changes.get(path) ?? change) !== "added"
    if (change !== "deleted") changes.set(path, wasThere ? "modified" : "added")
    else if (wasThere) changes.set(path, change)
    else changes.delete(path)
  }
  return Array.from(changes, ([path, change]) => ({ path, change })).sort((a, b) => (a.path < b.path ? -1 : 1))
}

/** The parts of a change that the given steps of other turns do not explain. */
export const without = ({ path, before, after }: Transition, others: ReadonlyArray<Step>): Array<Transition> =>
  [...others, { before: after }]
    .map((next, index) => ({ path, before: index === 0 ? before : others[index - 1]?.after, after: next.before }))
    .filter((gap) => !isSame(gap.before, gap.after))

/**
 * Follows one path's moves from what is there now, as far as they fit. A move whose result is already there counts as
 * made. It stops at anything else, since that is a change which somebody made later.
 */
export const travel = (
  now: Version | undefined,
  moves: ReadonlyArray<Transition>,
): { readonly target: Version | undefined; readonly made: number } => {
  let target = now
  let made = 0
  for (let index = 0, move = moves[0]; move !== undefined; move = moves[++index]) {
    if (isSame(target, move.before)) target = move.after
    else if (!isSame(target, move.after)) {
      if (made === 0 && joined(moves).length === 1 && isSame(now, moves.at(-1)?.after)) made = moves.length
      break
    }
    made++
  }
  return { target, made }
}
