/** What `Shell(...)` rules say about a command line. It is loaded with the parser, when a command first meets a rule. */
import { type CommandLine, programName, type Word } from "./commandLine.ts"
import { type ShellRule, wildcard } from "./tokens.ts"

export { readCommandLine } from "./commandLine.ts"

type Words = ReadonlyArray<Word>

/** `push:*` at the end of a rule is also how other tools spell "push, with any arguments". */
const isWord = (pattern: string, word: string): boolean => wildcard(pattern, word) || pattern === `${word}:*`

/** Options may come between a denial's words, as in `git -C app push`, and a denied option may stand anywhere. */
const mayHaveWords = (patterns: ReadonlyArray<string>, args: Words): boolean => {
  const [pattern, ...rest] = patterns
  if (pattern === undefined) return true
  const mayBe = (word: Word): boolean => word === undefined || isWord(pattern, word)
  if (pattern.startsWith("-")) return args.some(mayBe) && mayHaveWords(rest, args)
  for (const [index, word] of args.entries()) {
    if (mayBe(word)) return word === undefined || mayHaveWords(rest, args.toSpliced(index, 1))
    if (!word?.startsWith("-") && !args[index - 1]?.startsWith("-")) return false
  }
  return false
}

const mayHaveText = (pattern: string, args: Words): boolean => {
  const unknown = args.indexOf(undefined)
  if (unknown < 0) return wildcard(pattern, args.join(" "))
  const [known, [fixed = ""]] = [args.slice(0, unknown).join(" "), pattern.split(/[*?]/)]
  return known.startsWith(fixed) || fixed.startsWith(known)
}

/** A denial reads a command widely: `/bin/rm` is `rm`, and a word that is not known could be anything. */
const mayMatch = (rule: ShellRule, [first = "", ...args]: Words): boolean =>
  (wildcard(rule.program, first) || wildcard(programName(rule.program), programName(first))) &&
  mayHaveWords(rule.words, args) &&
  (rule.args === undefined || mayHaveText(rule.args, args))

/** An allow rule reads it narrowly: `./git` is not `git`. */
const matches = (rule: ShellRule, [first = "", ...args]: Words): boolean =>
  [first, first.replace(/^(\/usr)?\/bin\/(?=[^/]+$)/, "")].some((name) => wildcard(rule.program, name)) &&
  rule.words.every((pattern, index) => args[index] !== undefined && isWord(pattern, args[index])) &&
  (rule.args === undefined || (!args.includes(undefined) && wildcard(rule.args, args.join(" "))))

/** The first rule that denies some part of the line. */
export const denying = <R extends ShellRule>(rules: ReadonlyArray<R>, line: CommandLine): R | undefined =>
  rules.find((rule) => line.commands.some((words) => mayMatch(rule, words)))

const isRuly = ({ isKnown, isPlain, commands, writes }: CommandLine): boolean =>
  isKnown && isPlain && commands.length > 0 && writes.length === 0

export const allows = (rules: ReadonlyArray<ShellRule>, line: CommandLine): boolean =>
  isRuly(line) && line.commands.every((words) => rules.some((rule) => matches(rule, words)))

const SUBCOMMAND = /^[a-z][\w:-]*$/
/** Subcommands that say nothing until the next word, as in `npm run build`. */
const LEADING = new Set(["run", "run-script", "exec", "x", "dlx", "compose", "tool"])

/** The program with its subcommand. Without one it is the whole command, since `node` or `rm` alone would cover anything. */
const prefixOf = (words: Words): Words => {
  const length = LEADING.has(words[1] ?? "") ? 3 : 2
  return words.slice(1, length).every((word) => SUBCOMMAND.test(word ?? "")) ? words.slice(0, length) : words
}

/** The tokens that would allow this line and others that begin as its parts do. None if no rule can say that. */
export const tokensFor = (line: CommandLine): Array<string> => {
  const prefixes = line.commands.map(prefixOf)
  const isWritable = (word: Word, index: number): boolean =>
    /^[^\s*?]+$/.test(word ?? "") && !(index === 0 && word?.includes(":"))
  if (!isRuly(line) || !prefixes.every((words) => words.every(isWritable))) return []
  return [...new Set(prefixes.map((words) => `Shell(${words.join(" ")})`))]
}
