/** A rule as it is written, such as `Shell(git)`, and what it means. */
import { homedir } from "node:os"
import { resolve } from "node:path"
import { domainToASCII } from "node:url"
import * as Result from "effect/Result"

export interface ShellRule {
  readonly kind: "Shell"
  readonly program: string
  /** The words that must follow the program, as in `Shell(git status)`. */
  readonly words: ReadonlyArray<string>
  /** A pattern for all the arguments, as in `Shell(git:log*)`. */
  readonly args: string | undefined
}

/** An absolute path and all below it, or only those paths below it that a glob matches. */
export interface Paths {
  readonly base: string
  readonly glob: string | undefined
}

type Meaning =
  | ShellRule
  | { readonly kind: "Read" | "Write"; readonly paths: ReadonlyArray<Paths> }
  | { readonly kind: "WebFetch"; readonly host: string }
  | { readonly kind: "Mcp"; readonly server: string; readonly tool: string }

/** Where a rule was written. */
export interface Origin {
  readonly list: "allow" | "deny"
  /** The file, if it came from one. */
  readonly file: string | undefined
  /** The folder at which a relative glob starts. */
  readonly base: string
}

export type Rule = Meaning & { readonly token: string; readonly file: string | undefined }

const MAX_LENGTH = 1000
const MAX_BRACES = 64

/** `*` stands for any text, and `?` for one character. It takes no more time than the product of the two lengths. */
export const wildcard = (pattern: string, text: string): boolean => {
  let [at, star, resume] = [0, -1, 0]
  for (let index = 0; index < text.length;) {
    if (pattern[at] === "*") [star, resume] = [at++, index]
    else if (pattern[at] === "?" || pattern[at] === text[index]) [at, index] = [at + 1, index + 1]
    else if (star < 0) return false
    else [at, index] = [star + 1, ++resume]
  }
  return /^\**$/.test(pattern.slice(at))
}

const shell = (text: string): Meaning => {
  const [, program, args] = /^([^\s:]+)\s*:\s*(.*)$/s.exec(text) ?? []
  if (program !== undefined)
    return { kind: "Shell", program, words: [], args: /^\**$/.test(args ?? "") ? undefined : args }
  const [first = "", ...words] = text.replace(/\s+\*$/, "").split(/\s+/)
  return { kind: "Shell", program: first, words, args: undefined }
}

/** `*.{pem,key}` as two globs. Nothing if there would be too many. */
const withoutBraces = (glob: string): Array<string> | undefined => {
  const BRACES = /\{([^{}]*,[^{}]*)\}/
  let globs = [glob]
  while (globs.some((each) => BRACES.test(each))) {
    globs = globs.flatMap((each) =>
      (BRACES.exec(each)?.[1]?.split(",") ?? [""]).map((one) => each.replace(BRACES, () => one)),
    )
    if (globs.length > MAX_BRACES) return undefined
  }
  return globs
}

/** Brackets are no wildcards, so that `app/[id]/*.tsx` means that folder. */
const escaped = (glob: string): string => glob.replace(/[[\]{}()!]/g, "\\$&")

/** A denial with no slash counts at any depth. Otherwise the names before the first wildcard lead to the base. */
const pathsOf = (glob: string, { list, base }: Origin): Paths => {
  const [, name = ""] = /^([^/]*)\/*$/.exec(glob) ?? []
  if (list === "deny" && !/^(~|\.\.?|\*\*|)$/.test(name)) return { base, glob: `**/${escaped(name)}` }
  const names = glob.replace(/(^|\/)\*\*\/*$/, "$1.").split("/")
  const wild = names.findIndex((each) => /[*?]/.test(each))
  const fixed = [...names.slice(0, wild < 0 ? undefined : wild), "."].join("/")
  const rest = wild < 0 ? [] : names.slice(wild).filter((each) => each !== "" && each !== ".")
  return {
    base: resolve(
      base,
      fixed.replace(/^~(?=\/)/, () => homedir()),
    ),
    glob: rest.length === 0 ? undefined : escaped(rest.join("/")),
  }
}

const paths =
  (kind: "Read" | "Write") =>
  (text: string, origin: Origin): Meaning | undefined => {
    const globs = withoutBraces(text.replaceAll("\\", "/"))
    return globs && !/^!|\n/.test(text) ? { kind, paths: globs.map((glob) => pathsOf(glob, origin)) } : undefined
  }

/** People paste a whole address, with its scheme. */
const webFetch = (text: string): Meaning | undefined => {
  const [, star = "", name = ""] = /^(?:https?:\/\/|domain:)?(\*\.)?(.*?)\.?\/?$/is.exec(text) ?? []
  const host = name === "*" ? name : /[/*]/.test(name) ? "" : domainToASCII(name)
  return host === "" ? undefined : { kind: "WebFetch", host: star + host }
}

/** A server's name may hold a colon, and a tool's may not. */
const mcp = (text: string): Meaning | undefined => {
  const [, server = text, tool = "*"] = /^(.*?)\s*:\s*([^:]*)$/s.exec(text) ?? []
  return server === "" || tool === "" ? undefined : { kind: "Mcp", server, tool }
}

const KINDS = new Map<string, (text: string, origin: Origin) => Meaning | undefined>([
  ["shell", shell],
  ["read", paths("Read")],
  ["write", paths("Write")],
  ["webfetch", webFetch],
  ["mcp", mcp],
])

/** The failure is a sentence without its full stop. */
export const parseToken = (written: string, origin: Origin): Result.Result<Rule, string> => {
  if (written.length > MAX_LENGTH) return Result.fail(`A rule has at most ${MAX_LENGTH} characters`)
  const token = written.trim()
  const [, kind = "", text = ""] = /^(\w+)\s*\((.*)\)$/s.exec(token) ?? []
  // `Shell(a), Shell(b)` would otherwise be one rule that matches nothing.
  const isOne = text.trim() !== "" && !/\)[\s,;]*\w+\(/.test(text)
  const meaning = isOne ? KINDS.get(kind.toLowerCase())?.(text.trim(), origin) : undefined
  return meaning === undefined
    ? Result.fail(
        `${JSON.stringify(written)} is not a rule. Write one such as Shell(git), Read(*.pem), Write(src/**), WebFetch(example.com) or Mcp(server:tool)`,
      )
    : Result.succeed({ ...meaning, token, file: origin.file })
}

/** The rules of a caller, who may have no types. */
export const parseTokens = (tokens: unknown, origin: Origin): Result.Result<Array<Rule>, string> =>
  Array.isArray(tokens) && tokens.every((token) => typeof token === "string")
    ? Result.all(tokens.map((token) => parseToken(token, origin)))
    : Result.fail(`${origin.list} must be an array of rules, such as ["Shell(git)"]`)
