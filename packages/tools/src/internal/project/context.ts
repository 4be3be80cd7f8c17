/** Puts a project's context together for one turn: from the repository's top down, without repeats, and bounded. */
import { homedir } from "node:os"
import type { Instruction, Instructions, ProjectContext, Rule } from "@caretwire/agent/ProjectContext"
import type { WorkspaceError } from "@caretwire/agent/Workspace"
import * as Cache from "effect/Cache"
import * as Effect from "effect/Effect"
import { isWithin } from "../workspace/access.ts"
import type { Folder } from "../workspace/Folder.ts"
import { realPathOf, upFrom } from "../workspace/links.ts"
import {
  type Found,
  type Located,
  MAX_RULE_BYTES,
  nothingFound,
  rulesIn,
  SKILL_FILE,
  skillsIn,
  SOURCES,
} from "./instructions.ts"
import { overviewOf } from "./overview.ts"
import { openTree, upperFolders } from "./Tree.ts"

export const PARTS = ["rules", "skills", "git", "layout"] as const
export type Part = (typeof PARTS)[number]

const MAX_RULES = 300
/** Of the rules that the model or the user has to ask for, which are not in the prompt. */
const MAX_FETCHED_BYTES = 1024 ** 2
/** Of the paths, globs and descriptions in the list of rules, and again in that of skills. */
const MAX_LIST_BYTES = 48 * 1024

/** The largest size that lets all fit, so that one huge rule does not crowd out the others. */
const fairShare = (sizes: ReadonlyArray<number>, room: number): number => {
  for (const [at, size] of sizes.toSorted((a, b) => a - b).entries()) {
    if (size * (sizes.length - at) > room) return Math.floor(room / (sizes.length - at))
    room -= size
  }
  return Infinity
}

const cutTo = (rule: Located<Rule>, bytes: number, warnings: Array<string>): Located<Rule> => {
  if (Buffer.byteLength(rule.text) <= bytes) return rule
  warnings.push(`${rule.path} is cut at ${bytes} bytes, to leave room for the rest of the request.`)
  const start = new TextDecoder().decode(Buffer.from(rule.text).subarray(0, bytes), { stream: true })
  return { ...rule, text: `${start}\n[This rule is cut here. Read its file for the rest.]` }
}

const boundList = <A extends Instruction>(all: ReadonlyArray<A>, what: string, warnings: Array<string>): Array<A> => {
  let room = MAX_LIST_BYTES
  const kept = all.map((one): A => {
    if (one.when === "named" || one.when === "always") return one
    room -= Buffer.byteLength(one.path + one.description + one.globs.join())
    return room < 0 ? { ...one, when: "named", globs: [] } : one
  })
  if (room < 0)
    warnings.push(`The list of ${what} is cut at ${MAX_LIST_BYTES} bytes. The rest count only where you name them.`)
  return kept
}

const boundRules = (all: Found["rules"], warnings: Array<string>): Found["rules"] => {
  if (all.length > MAX_RULES)
    warnings.push(`Only the first ${MAX_RULES} of the project's ${all.length} rules are sent.`)
  const rules = boundList(all.slice(0, MAX_RULES), "rules", warnings)
  const isInPrompt = ({ when }: Rule): boolean => when === "always" || when === "files"
  const shareOf = (inPrompt: boolean, room: number): number =>
    fairShare(
      rules.filter((rule) => isInPrompt(rule) === inPrompt).map(({ text }) => Buffer.byteLength(text)),
      room,
    )
  const [sent, fetched] = [shareOf(true, MAX_RULE_BYTES), Math.min(MAX_RULE_BYTES, shareOf(false, MAX_FETCHED_BYTES))]
  return rules.map((rule) => cutTo(rule, isInPrompt(rule) ? sent : fetched, warnings))
}

/** `all` has the nearest first, which wins over another of its name for the same files. */
const boundSkills = (all: Found["skills"], warnings: Array<string>): Found["skills"] => {
  const seen = new Set<string>()
  const skills = all.filter(({ real, name, globs }) => {
    const keys = [real, `${name}\0${globs.join()}`]
    if (keys.some((key) => seen.has(key))) return false
    for (const key of keys) seen.add(key)
    return true
  })
  return boundList(skills, "skills", warnings)
}

const plain = ({ name, path, when, globs, description }: Instruction): Instruction => ({
  name,
  path,
  when,
  globs,
  description,
})

const published = ({ rules, skills }: Omit<Found, "warnings">): Instructions => ({
  rules: rules.map((rule) => ({ ...plain(rule), text: rule.text })),
  skills: skills.map(plain),
})

/** `open` is told the places outside the workspace that the model must be able to read. */
export const readContext = Effect.fnUntraced(function* (
  folder: Folder,
  parts: ReadonlyArray<Part>,
  open: (readable: ReadonlyArray<string>) => void,
): Effect.fn.Return<ProjectContext, WorkspaceError> {
  const { path, root } = folder
  yield* folder.refresh
  // This fails if it is not known what to hide. The turn must not start then, be there any rules or not.
  const tree = yield* openTree(folder)
  const foundIn = Effect.fnUntraced(function* (base: string) {
    const found = nothingFound()
    const names = (yield* tree.list(base))?.entries.map(({ name }) => name) ?? []
    if (parts.includes("rules")) yield* rulesIn(tree, base, names, found)
    if (parts.includes("skills")) yield* skillsIn(tree, base, names, found)
    return found
  })
  const folders = yield* Cache.make({ capacity: 10_000, lookup: foundIn })
  const read = (bases: ReadonlyArray<string>): Effect.Effect<Array<Found>> =>
    Effect.forEach(bases, (base) => Cache.get(folders, base), { concurrency: 8 })

  const above = upFrom(path, root).filter((base) => isWithin(tree.rules, tree.top, base))
  const nested = parts.includes("rules") || parts.includes("skills") ? yield* upperFolders(tree, SOURCES) : []
  const [outer, inner, own] = [yield* read(above), yield* read(nested), nothingFound()]
  if (parts.includes("skills")) yield* skillsIn(tree, yield* realPathOf(folder, root, homedir()), "home", own)
  const warnings = [...outer, ...inner, own].flatMap((found) => found.warnings)
  const rules = boundRules(
    [...outer.toReversed(), ...inner].flatMap((found) => found.rules),
    warnings,
  )
  const skills = boundSkills(
    [...outer, own, ...inner].flatMap((found) => found.skills),
    warnings,
  )
  // A `SKILL.md` that is a link to some other file does not make a skill of that file's folder.
  const places = skills.map(({ real }) => (path.basename(real) === SKILL_FILE ? path.dirname(real) : real))
  const readable = [...places, ...rules.map(({ real }) => real)]
  open(readable.filter((real) => !isWithin(tree.rules, root, real)))

  const known = new Set([...above, ...nested])
  const forFile: ProjectContext["forFile"] = Effect.fnUntraced(function* (given) {
    const file = yield* realPathOf(folder, root, given.slice(0, 4096).replaceAll("\0", ""))
    const way = upFrom(path, file).slice(1).reverse()
    // A package's own rules are for those who work on it, not on this project.
    const isOurs = (base: string): boolean =>
      isWithin(tree.rules, root, base) && !path.relative(root, base).split(path.sep).includes("node_modules")
    const deep = yield* read(way.filter((base) => !known.has(base) && isOurs(base)))
    const warnings = deep.flatMap((found) => found.warnings)
    const applies = (one: Located<Instruction>): boolean => one.when === "files" && one.matches(file)
    const all = {
      rules: [
        ...rules,
        ...boundRules(
          deep.flatMap((found) => found.rules),
          warnings,
        ),
      ],
      skills: [...skills, ...deep.flatMap((found) => found.skills)],
    }
    return { ...published({ rules: all.rules.filter(applies), skills: all.skills.filter(applies) }), warnings }
  })
  const overview = overviewOf(tree, { git: parts.includes("git"), layout: parts.includes("layout") })
  return { ...published({ rules, skills }), warnings: [...new Set(warnings)], overview, forFile }
})
