/** Finds the rules and skills that one folder holds, and says which files they apply to. */
import type { Instruction, Rule } from "@caretwire/agent/ProjectContext"
import type { WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import * as Glob from "effect/Glob"
import { isWithin } from "../workspace/access.ts"
import { entriesOf } from "../workspace/findRules.ts"
import type { Folder } from "../workspace/Folder.ts"
import { realPathOf, upFrom } from "../workspace/links.ts"
import { boundary } from "../workspace/text.ts"
import { type Header, parseRule, parseSkill } from "./frontMatter.ts"
import { attachment, mentionsIn } from "./mentions.ts"
import { pathFrom, readSaved, type Saved, type Tree } from "./Tree.ts"

/** Of all rules together, and so of any one. They go with every request, which may hold 512 KiB on some models. */
export const MAX_RULE_BYTES = 128 * 1024
const MAX_SKILL_HEAD_BYTES = 16 * 1024
const MAX_DESCRIPTION = 1_024
const MAX_GLOBS = 100
const MAX_MENTIONS = 50
const MAX_MENTION_DEPTH = 4
/** Below one `.cursor/rules`, or one root of skills. */
const MAX_BELOW = { files: 200, folders: 1_000 }

const PLAIN_RULES = ["AGENTS.md", "CLAUDE.md", ".cursorrules"]
const SKILL_ROOTS = [".agents", ".cursor", ".claude", ".codex"]
export const SKILL_FILE = "SKILL.md"
/** A folder that holds none of these has no rules and no skills. */
export const SOURCES: ReadonlySet<string> = new Set([...PLAIN_RULES, ".cursor", ...SKILL_ROOTS])

export type Located<A> = A & {
  /** Where its path leads. */
  readonly real: string
  /** For `files`: whether it applies to this absolute path. */
  readonly matches: (file: string) => boolean
}

export interface Found {
  readonly rules: Array<Located<Rule>>
  readonly skills: Array<Located<Instruction>>
  readonly warnings: Array<string>
}

export const nothingFound = (): Found => ({ rules: [], skills: [], warnings: [] })

/** Cursor anchors these globs. One that names a folder means all that is in it, and a `!` takes files out. */
const matcherOf = (folder: Folder, base: string, globs: ReadonlyArray<string>): Located<object>["matches"] => {
  const compile = (glob: string): Array<Glob.Glob> =>
    (/[*?]$/.test(glob) ? [glob] : [glob, `${glob.replace(/\/$/, "")}/**`])
      // A name such as `[id]` also counts as it is written.
      .flatMap((one) => [...new Set([one, one.replace(/[[\]]/g, "\\$&")])])
      .map((one) => Glob.make(one, { dot: true }))
  const wanted = globs.filter((glob) => !glob.startsWith("!")).flatMap(compile)
  const unwanted = globs.filter((glob) => glob.startsWith("!")).flatMap((glob) => compile(glob.slice(1)))
  return (file) => {
    const path = pathFrom(folder, base, file)
    const isIn = (list: ReadonlyArray<Glob.Glob>): boolean => list.some((glob) => Glob.match(glob, path))
    return !path.startsWith("../") && (wanted.length === 0 || isIn(wanted)) && !isIn(unwanted)
  }
}

/** A glob that starts at `base`, as one that starts at the workspace's folder. */
const rebased = (folder: Folder, base: string, glob: string): string => {
  if (glob.startsWith("!")) return `!${rebased(folder, base, glob.slice(1))}`
  const [down, up] = [pathFrom(folder, folder.root, base), `${pathFrom(folder, base, folder.root)}/`]
  if (down === "" || (`${down}/`.startsWith("../") && glob.startsWith("**/"))) return glob
  return glob.startsWith(up) ? glob.slice(up.length) : `${Glob.escape(down)}/${glob}`
}

/** What a subfolder holds counts only for the files below it. */
const place = (
  folder: Folder,
  base: string,
  header: Header,
  isUnconditional: boolean,
): Omit<Located<Instruction>, "name" | "path" | "real"> => {
  const isNested = !upFrom(folder.path, folder.root).includes(base)
  const globs = isNested && isUnconditional ? ["**"] : header.globs.slice(0, MAX_GLOBS).map((one) => one.slice(0, 500))
  return {
    when: globs.length > 0 ? "files" : header.when,
    globs: globs.map((glob) => rebased(folder, base, glob)),
    matches: matcherOf(folder, base, globs),
    description: header.description.slice(0, boundary(header.description, MAX_DESCRIPTION)),
  }
}

const problemsOf = (file: string, { problems, globs, description }: Header): Array<string> =>
  [
    ...problems,
    ...(globs.length > MAX_GLOBS ? [`has more than ${MAX_GLOBS} globs, and the rest do not count`] : []),
    ...(description.length > MAX_DESCRIPTION ? [`has a description that is cut at ${MAX_DESCRIPTION} characters`] : []),
  ].map((problem) => `${file} ${problem}.`)

const orWarn = (found: Found, read: Effect.Effect<Saved, WorkspaceError>): Effect.Effect<Saved | undefined> =>
  Effect.catch(read, ({ reason, message }) => {
    if (reason._tag !== "NotFound") found.warnings.push(`${message} The model is not told of it.`)
    return Effect.undefined
  })

/** The files that `pick` takes below a folder. It follows links that `mayEnter` allows, since skills are often linked. */
const filesBelow = Effect.fnUntraced(function* (
  folder: Folder,
  start: string,
  mayEnter: (real: string) => boolean,
  pick: (name: string) => boolean,
  found: Found,
) {
  const [files, folders, seen] = [new Array<string>(), [start], new Set<string>()]
  for (const [at, given] of folders.entries()) {
    if (at >= MAX_BELOW.folders || files.length > MAX_BELOW.files) break
    const real = yield* realPathOf(folder, folder.root, given)
    if (seen.has(real)) continue
    seen.add(real)
    if (!mayEnter(real)) {
      found.warnings.push(`${given} leads out of the project, so it is not read.`)
      continue
    }
    const entries = yield* Effect.catch(entriesOf(folder, real), ({ reason }) => {
      if (reason._tag === "PermissionDenied") found.warnings.push(`The system denied permission for ${given}.`)
      return Effect.succeed([])
    })
    const picked = entries.filter(({ name, type }) => type !== "Directory" && pick(name))
    for (const { name } of picked) files.push(folder.path.join(given, name))
    // The rest of a skill's folder is its own.
    if (picked.some(({ name }) => name === SKILL_FILE)) continue
    for (const { name, type } of entries)
      if (type !== "File" && !pick(name) && name !== ".git" && name !== "node_modules")
        folders.push(folder.path.join(given, name))
  }
  if (files.length > MAX_BELOW.files || folders.length > MAX_BELOW.folders)
    found.warnings.push(`Only the first ${MAX_BELOW.files} files in ${MAX_BELOW.folders} folders of ${start} are read.`)
  return files.slice(0, MAX_BELOW.files)
})

/** A rule's text with the files that it names by `@`. They start at the rule's own folder, or else at `base`. */
const withMentioned = Effect.fnUntraced(function* (
  tree: Tree,
  base: string,
  rule: Saved,
  own: Set<string>,
  found: Found,
) {
  const { folder } = tree
  // The model may write a rule in the workspace, so such a rule reaches no further than the model's own read.
  const isOwn = isWithin(tree.rules, folder.root, rule.real)
  const reader = isOwn ? folder : { ...tree.widened(), linkTargets: folder.linkTargets }
  const seen = new Set([...own, rule.real])
  const texts = [{ ...rule, depth: 0 }]
  let [size, left] = [rule.text.length, MAX_MENTIONS]
  for (const { real, text, depth } of texts) {
    if (depth >= MAX_MENTION_DEPTH || (depth > 0 && !/\.mdc?$/i.test(real))) continue
    for (const { spellings } of mentionsIn(text).filter(({ sign }) => sign === "@")) {
      const starts = [...new Set([folder.path.dirname(real), base])]
      const files = spellings.flatMap((name) => starts.map((start) => folder.path.resolve(start, name)))
      const [file] = yield* Effect.filter(files, (one) =>
        Effect.match(folder.fs.stat(one), { onSuccess: ({ type }) => type === "File", onFailure: () => false }),
      )
      if (file === undefined) continue
      if (left-- === 0 || size > MAX_RULE_BYTES) {
        found.warnings.push(`${rule.real} names too much by @, so ${file} and what follows it are not sent.`)
        return texts
      }
      const saved = yield* orWarn(found, readSaved(reader, file, MAX_RULE_BYTES + 4))
      if (saved === undefined || seen.has(saved.real)) continue
      seen.add(saved.real)
      size += saved.text.length
      texts.push({ ...saved, depth: depth + 1 })
    }
  }
  return texts
})

/** `names` are the folder's entries. */
export const rulesIn = Effect.fnUntraced(function* (
  tree: Tree,
  base: string,
  names: ReadonlyArray<string>,
  found: Found,
) {
  const folder = tree.widened()
  const { join, basename } = folder.path
  const { rules } = tree
  const plain = PLAIN_RULES.filter((name) => names.includes(name)).map((name) => join(base, name))
  const isInside = (real: string): boolean => isWithin(rules, tree.top, real)
  const headed = names.includes(".cursor")
    ? yield* filesBelow(folder, join(base, ".cursor", "rules"), isInside, (name) => /\.mdc$/i.test(name), found)
    : []
  const sent = new Set<string>()
  for (const path of [...plain, ...headed]) {
    // A link to another kind of file is rare, and worth the look for hidden names that lead to the same place.
    const isUsual = /(\.mdc?|\.cursorrules)$/i.test(yield* realPathOf(folder, folder.root, path))
    const reader = isUsual ? folder : { ...folder, linkTargets: tree.folder.linkTargets }
    // A few bytes more, so that a file past the limit is still past it after a cut character is dropped.
    const saved = yield* orWarn(found, readSaved(reader, path, MAX_RULE_BYTES + 4))
    if (saved === undefined) continue
    const isPlain = plain.includes(path)
    const header: Header = isPlain
      ? { when: "always", globs: [], description: "", body: saved.text, problems: [] }
      : parseRule(saved.text)
    found.warnings.push(...problemsOf(path, header))
    // `CLAUDE.md` is often a copy of `AGENTS.md`, a link to it or only its name.
    if (header.body === "" || (isPlain && (sent.has(saved.text) || sent.has(saved.real)))) continue
    const [, ...mentioned] = yield* withMentioned(tree, base, { ...saved, text: header.body }, sent, found)
    if (isPlain) for (const one of [saved, ...mentioned]) sent.add(one.real).add(one.text)
    const text = [header.body, ...mentioned.map((one) => attachment("file", one.real, one.text))].join("\n\n")
    const name = isPlain ? pathFrom(folder, folder.root, path) : basename(path).replace(/\.mdc$/i, "")
    found.rules.push({ name, path, real: saved.real, text, ...place(folder, base, header, header.when === "always") })
    if (saved.isCut && Buffer.byteLength(text) <= MAX_RULE_BYTES)
      found.warnings.push(`${path} is cut, because it has more than ${MAX_RULE_BYTES} bytes.`)
  }
})

/** The user's own links may lead anywhere. A project's must stay in it, or any repository could open a folder to the model. */
export const skillsIn = Effect.fnUntraced(function* (
  tree: Tree,
  base: string,
  names: ReadonlyArray<string> | "home",
  found: Found,
) {
  const { folder, rules } = tree
  const { join, dirname, basename } = folder.path
  const mayEnter = (real: string): boolean => names === "home" || isWithin(rules, tree.top, real)
  for (const root of SKILL_ROOTS.filter((name) => names === "home" || names.includes(name)))
    for (const path of yield* filesBelow(
      folder,
      join(base, root, "skills"),
      mayEnter,
      (name) => name === SKILL_FILE,
      found,
    )) {
      const target = dirname(yield* realPathOf(folder, folder.root, path))
      const saved = yield* orWarn(
        found,
        readSaved(tree.widened(names === "home" ? [target] : []), path, MAX_SKILL_HEAD_BYTES),
      )
      if (saved === undefined) continue
      if (target !== folder.root && [folder.root, base].some((inner) => isWithin(rules, target, inner))) {
        found.warnings.push(`${path} is not used, because it would open all of ${target} to the model.`)
        continue
      }
      const header = parseSkill(saved.text)
      found.warnings.push(...problemsOf(path, header))
      const placed = place(folder, names === "home" ? folder.root : base, header, header.when === "relevant")
      found.skills.push({ name: basename(dirname(path)), path, real: saved.real, ...placed })
    }
})
