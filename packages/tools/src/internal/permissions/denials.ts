/** The denials that hold in a workspace: the caller's, and those of the files as they are saved now. */
import type { AgentError } from "@caretwire/agent/AgentError"
import { WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import type { ExtraPattern, ExtraRules } from "../workspace/findRules.ts"
import { type Disk, realPathOf } from "../workspace/links.ts"
import { locationsFor, parseLists, projectFolders, readText, rulesOf } from "./files.ts"
import { nameOf, ofKind } from "./matching.ts"
import { namedFiles } from "./namedFiles.ts"
import type { Rule } from "./tokens.ts"

export interface Denials {
  readonly rules: ReadonlyArray<Rule>
  /** The same for the judge of paths, and so for searches and the sandbox. */
  readonly extra: ExtraRules
}

const invalid = ({ message }: AgentError): WorkspaceError =>
  new WorkspaceError({ reason: { _tag: "InvalidRequest" }, message })

const unreadable = ({ message }: AgentError): WorkspaceError =>
  new WorkspaceError({
    reason: { _tag: "UnreadableRules" },
    message: `${message} So it is not known what that file denies. Mend or remove it.`,
  })

const patternsOf = (rules: ReadonlyArray<Rule>, kind: "Read" | "Write"): Array<ExtraPattern> =>
  ofKind(rules, kind).flatMap((rule) =>
    rule.paths.map(({ base, glob = "." }) => ({ base, glob: `./${glob}`, reason: `${nameOf(rule)} denies it` })),
  )

/** A denied folder may be a link, and a change is judged by where it lands. */
const withRealBases = (disk: Disk, rule: Rule): Effect.Effect<Rule> =>
  rule.kind !== "Write"
    ? Effect.succeed(rule)
    : Effect.map(
        Effect.forEach(rule.paths, ({ base, glob }) =>
          Effect.map(realPathOf(disk, base, base), (real) => ({ base: real, glob })),
        ),
        (real) => ({ ...rule, paths: [...rule.paths, ...real] }),
      )

/** Fails if a rule or a file is bad. The effect that it gives reads the files again, and parses them if they changed. */
export const openDenials = Effect.fnUntraced(function* (
  disk: Disk,
  root: string,
  deny: ReadonlyArray<string>,
): Effect.fn.Return<Effect.Effect<Denials, WorkspaceError>, WorkspaceError> {
  const given = yield* Effect.mapError(rulesOf(deny, { list: "deny", file: undefined, base: root }), invalid)
  const folders = yield* Effect.mapError(projectFolders(disk, root), invalid)
  const [locations, findNamed] = [locationsFor(disk, folders), namedFiles(disk, folders)]
  let last:
    | { texts: ReadonlyArray<string | undefined>; named: ReadonlyArray<ExtraPattern>; denials: Denials }
    | undefined
  const current = Effect.gen(function* () {
    const texts = yield* Effect.forEach(locations, ({ file }) => readText(disk, file), { concurrency: "unbounded" })
    const named = yield* findNamed
    if (last?.named === named && last.texts.every((text, index) => text === texts[index])) return last.denials
    const lists = yield* Effect.forEach(locations, (location, index) => parseLists(location, texts[index] ?? ""))
    const written = [...given, ...lists.flatMap((list) => list.deny)]
    // A file of rules may be a link to an ordinary file, or the user's may lie in the folder.
    const files = locations
      .filter(({ owner }, index) => owner === "user" || texts[index] !== undefined)
      .map(({ file }) => ({ base: file, glob: "./.", reason: "it grants permissions" }))
    const denials = {
      rules: yield* Effect.forEach(written, (rule) => withRealBases(disk, rule)),
      extra: { hidden: patternsOf(written, "Read"), protected: [...patternsOf(written, "Write"), ...files, ...named] },
    }
    last = { texts, named, denials }
    return denials
  }).pipe(Effect.mapError(unreadable))
  yield* current
  return current
})
