/** The model's globs, read as ripgrep reads them. Effect's `Glob` matches them without a `RegExp`. */
import type { GrepRequest, WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import * as Glob from "effect/Glob"
import { failure } from "../errors.ts"
import type { Place } from "../Folder.ts"
import { globsOfType } from "./fileTypes.ts"

const MAX_GLOB_LENGTH = 1_000
const MAX_CHOICES = 256

/** An escape, a whole class, or one character. */
const TOKEN = /\\.|\[[!^]?\]?[^\]]*\]|./gsu

/** The globs that braces stand for, or what is wrong. Unlike `Glob`, ripgrep takes `{ts}` for one choice. */
const choicesOf = (glob: string): Array<string> | string => {
  const groups: Array<{ readonly before: Array<string>; readonly done: Array<string> }> = []
  let choices = [""]
  for (const token of glob.match(TOKEN) ?? []) {
    const group = groups.at(-1)
    if (token === "[") return "has a [ that is not closed"
    if (token === "\\") return "ends in a backslash"
    if (token === "{") {
      groups.push({ before: choices, done: [] })
      choices = [""]
    } else if (token === "," && group !== undefined) {
      group.done.push(...choices)
      choices = [""]
    } else if (token === "}") {
      if (group === undefined) return "has a } that was not opened"
      const inner = [...group.done, ...choices]
      if (inner.length * group.before.length > MAX_CHOICES) return `has more than ${MAX_CHOICES} choices`
      choices = group.before.flatMap((start) => inner.map((rest) => start + rest))
      groups.pop()
    } else choices = choices.map((start) => start + token)
  }
  return groups.length > 0 ? "has a { that is not closed" : choices
}

/** Globs with no braces, each for a whole relative path. One with no slash matches at any depth. */
const plainGlobs = (glob: string): Effect.Effect<Array<string>, WorkspaceError> => {
  if (glob.length > MAX_GLOB_LENGTH)
    return Effect.fail(failure("TooLarge", `A glob has at most ${MAX_GLOB_LENGTH} characters.`))
  const choices = choicesOf(glob.slice(0, -1).includes("/") ? glob.replace(/^\.?\//, "") : `**/${glob}`)
  if (typeof choices === "string") return Effect.fail(failure("InvalidRequest", `The glob ${glob} ${choices}.`))
  if (choices.some((choice) => choice.split("/").includes("..")))
    return Effect.fail(failure("InvalidRequest", `The glob ${glob} has "..". Give the folder to search as the path.`))
  // A last `**` takes what is in a folder, and not the folder.
  return Effect.succeed(choices.map((choice) => choice.replace(/\/\*\*$/, "/**/*")))
}

const anyOf = (globs: ReadonlyArray<string>): ((path: string) => boolean) => {
  const compiled = globs.map((glob) => Glob.make(glob, { dot: true }))
  return (path) => compiled.some((glob) => Glob.match(glob, path))
}

/** Tests a `/`-separated relative path, which ends in `/` for a folder. */
export const compileGlob = (glob: string): Effect.Effect<(path: string) => boolean, WorkspaceError> =>
  Effect.map(plainGlobs(glob), anyOf)

/** Which files a search's glob and type choose. */
export interface Selection {
  /** Takes a path in the workspace. As in ripgrep, what the glob names is searched even if an ignore file lists it. */
  readonly of: (path: string, isFolder: boolean) => "named" | "allowed" | "unwanted"
  /** With these, an `rg` in the searched folder chooses at least the same files. */
  readonly flags: ReadonlyArray<string>
}

/** Such a glob names nothing, so it must not bring in all that is ignored. */
const EVERYTHING = /^(\*\*\/)+\*$/

/** A glob with a slash may start at the workspace or at the searched folder, because models write both. */
export const select = Effect.fnUntraced(function* (
  root: string,
  { relative }: Place,
  { glob = "", type }: Pick<GrepRequest, "glob" | "type">,
): Effect.fn.Return<Selection, WorkspaceError> {
  const not = glob.startsWith("!") ? "!" : ""
  const written = glob.slice(not.length).replace(/(?<![\\ ]) +$/, "")
  const given = written ? yield* plainGlobs(written.startsWith(`${root}/`) ? written.slice(root.length) : written) : []
  const globs = !not && given.some((one) => EVERYTHING.test(one)) ? [] : given
  const matches = anyOf(globs)
  const names = type ? yield* globsOfType(type) : undefined
  const isOfType = names && anyOf(names)

  const forRipgrep = (one: string): Array<string> => {
    // ripgrep has no `[[:alpha:]]`, and below the workspace's top it would try only one of the two starts.
    if (!one.includes("[:") && (relative === "" || /^\*\*\/[^/]*\/?$/.test(one))) return [`--glob=${not}/${one}`]
    return not ? [] : [`--glob=**/${one.includes("[:") ? "*" : one.split("/").at(-1) || "*"}`]
  }
  return {
    of: (path, isFolder) => {
      if (!isFolder && isOfType?.(path.slice(path.lastIndexOf("/") + 1)) === false) return "unwanted"
      if (globs.length === 0) return "allowed"
      const whole = isFolder ? `${path}/` : path
      const isMatch = matches(whole) || (relative !== "" && matches(whole.slice(relative.length + 1)))
      if (not) return isMatch ? "unwanted" : "allowed"
      return isMatch ? "named" : isFolder ? "allowed" : "unwanted"
    },
    flags: [
      ...globs.flatMap(forRipgrep),
      ...(names ? [...names.map((name) => `--type-add=wanted:${name}`), "--type=wanted"] : []),
    ],
  }
})
