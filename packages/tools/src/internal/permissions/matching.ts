/** Whether rules deny an action, or allow it. */
import { isAbsolute, relative, sep } from "node:path"
import * as Effect from "effect/Effect"
import * as Glob from "effect/Glob"
import { fold } from "../workspace/access.ts"
import { type Paths, type Rule, wildcard } from "./tokens.ts"

/** What rules are matched against. A path is absolute. */
export type Subject =
  | { readonly _tag: "Shell"; readonly command: string }
  | { readonly _tag: "Write"; readonly path: string; readonly ignoresCase?: boolean }
  | { readonly _tag: "Mcp"; readonly server: string; readonly tool: string }
  | { readonly _tag: "WebFetch"; readonly url: string | undefined }

export const shellRules = Effect.promise(() => import("./shellRules.ts"))

export const ofKind = <Kind extends Rule["kind"]>(
  rules: ReadonlyArray<Rule>,
  kind: Kind,
): Array<Rule & { readonly kind: Kind }> =>
  rules.filter((rule): rule is Rule & { readonly kind: Kind } => rule.kind === kind)

/** A folder that matches counts with all that is in it, unless `isExact`. */
const covers = ({ base, glob }: Paths, path: string, spell: (text: string) => string, isExact: boolean): boolean => {
  const below = relative(spell(base), spell(path))
  const names = below.split(sep)
  if (names[0] === ".." || isAbsolute(below)) return false
  if (glob === undefined) return true
  const compiled = Glob.make(spell(glob), { dot: true })
  return names.some(
    (_, last) => (!isExact || last === names.length - 1) && Glob.match(compiled, names.slice(0, last + 1).join("/")),
  )
}

/** Nothing unless every reader of the address would find the same host in it. */
const hostOf = (url: string | undefined): string | undefined => {
  const text = url?.trim() ?? ""
  const parsed = /[\\\s]/.test(text.replace(/(?<=\/\/.*)[/?#].*/s, ""))
    ? null
    : URL.parse(text.includes("://") ? text : `https://${text}`)
  return parsed && /^https?:$/.test(parsed.protocol) ? parsed.hostname.replace(/\.+$/, "") : undefined
}

/** A denial gets the benefit of every doubt, and an allow rule of none. */
const matches = (rule: Rule, subject: Subject, isDenial: boolean): boolean => {
  if (rule.kind === "Write" && subject._tag === "Write")
    return rule.paths.some((paths) => covers(paths, subject.path, subject.ignoresCase ? fold : String, !isDenial))
  if (rule.kind === "Mcp" && subject._tag === "Mcp") {
    const spell = isDenial ? fold : String
    return wildcard(spell(rule.server), spell(subject.server)) && wildcard(spell(rule.tool), spell(subject.tool))
  }
  if (rule.kind !== "WebFetch" || subject._tag !== "WebFetch") return false
  const host = hostOf(subject.url)
  return rule.host === "*" || (host === undefined ? isDenial : wildcard(rule.host, host))
}

export const nameOf = ({ token, file }: Rule): string => `the rule ${token}${file === undefined ? "" : ` in ${file}`}`

const forbidding = (rule: Rule | undefined): string | undefined =>
  rule && `It is denied by ${nameOf(rule)}. Do not try to do it another way.`

/** Why the subject is denied, in words for the model. */
export const denialOf = Effect.fnUntraced(function* (
  deny: ReadonlyArray<Rule>,
  subject: Subject,
): Effect.fn.Return<string | undefined> {
  if (subject._tag !== "Shell") return forbidding(deny.find((rule) => matches(rule, subject, true)))
  const rules = ofKind(deny, "Shell")
  const [first] = rules
  if (first === undefined) return undefined
  const { denying, readCommandLine } = yield* shellRules
  const line = readCommandLine(subject.command)
  const rule = denying(rules, line)
  if (rule !== undefined || line.isKnown) return forbidding(rule)
  return `It cannot be checked against ${nameOf(first)}, because its text does not show all that it would run. Write valid shell, spell out each program's name, and pipe no script into a shell.`
})

export const isAllowed = Effect.fnUntraced(function* (
  allow: ReadonlyArray<Rule>,
  subject: Subject,
): Effect.fn.Return<boolean> {
  if (subject._tag !== "Shell") return allow.some((rule) => matches(rule, subject, false))
  const rules = ofKind(allow, "Shell")
  // `cmd.exe` reads quotes differently, and would find other commands in the line.
  if (rules.length === 0 || (process.platform === "win32" && /['\\^%#]/.test(subject.command))) return false
  const { allows, readCommandLine } = yield* shellRules
  return allows(rules, readCommandLine(subject.command))
})
