/** Finds every command that a line of shell would run, as far as its text shows. */
import { type Command, forEachChild, parse, type Redirect, type SyntaxNode, type Word as Syntax } from "unbash"

/** A word after its quotes are removed, or `undefined` if only running the line would tell. */
export type Word = string | undefined

export interface CommandLine {
  /** The program and the arguments of each part. A wrapper such as `sudo rm x` gives two. */
  readonly commands: Array<ReadonlyArray<Word>>
  /** The files that its output is redirected to. */
  readonly writes: Array<Word>
  /** False if it cannot be parsed, or runs something that its text does not name. */
  isKnown: boolean
  /** False if it does more than run commands, such as set `PATH` or define a function. */
  isPlain: boolean
}

const MAX_LENGTH = 256 * 1024
const MAX_WRAPPED = 200
/** The parser reads a substitution's text once more at each level. */
const MAX_DEPTH = 8
/** It reads the rest of the line once for each that is not closed. */
const MAX_SUBSTITUTIONS = 500

const setOf = (names: string): ReadonlySet<string> => new Set(names.split(/\s+/))

/** Syntax that has no effect of its own. Any other can set a variable, or run code that a variable holds. */
const PLAIN = setOf(`Script Statement CompoundList AndOr Pipeline Time Negation Command Redirected Subshell BraceGroup
  If Elif While Case CaseItem Redirect FileDescriptor HereString HereDoc HereDocDelimiter HereDocBody Word Literal Glob
  SingleQuoted DoubleQuoted AnsiCQuoted BraceExpansion SimpleExpansion CommandExpansion ProcessSubstitution`)
const HARMLESS_VARIABLE = /^(CI|NODE_ENV|NO_COLOR|FORCE_COLOR|DEBUG|TZ|LANG|LC_[A-Z]+|RUST_BACKTRACE|RUST_LOG)$/

interface Wrapper {
  /** The letters of its options that take a value. */
  readonly valued?: string
  /** The letter of the option whose value is a command line. */
  readonly script?: string
  /** How many operands come before the command. */
  readonly operands?: number
}

/** Programs that run their arguments as a command. */
const WRAPPERS: ReadonlyMap<string, Wrapper> = new Map([
  ...[...setOf("command builtin nohup setsid busybox pkexec")].map((name): [string, Wrapper] => [name, {}]),
  ...[...setOf("npx bunx pnpx")].map((name): [string, Wrapper] => [name, { valued: "p", script: "c" }]),
  ...[...setOf("chroot taskset chrt")].map((name): [string, Wrapper] => [name, { operands: 1 }]),
  ...Object.entries({
    env: { valued: "auCP", script: "S" },
    sudo: { valued: "CDghpRrTtUu" },
    doas: { valued: "Cu" },
    exec: { valued: "a" },
    nice: { valued: "n" },
    ionice: { valued: "cn" },
    stdbuf: { valued: "ioe" },
    time: { valued: "fo" },
    xargs: { valued: "adEIJLnPRSs" },
    strace: { valued: "abeEIoOpPsSuUX" },
    unshare: { valued: "GRSw" },
    caffeinate: { valued: "tw" },
    timeout: { valued: "ks", operands: 1 },
    flock: { valued: "Ew", script: "c", operands: 1 },
  }),
])
const SHELLS = setOf("sh bash dash ash zsh ksh mksh fish su runuser script")
const FIND_ACTIONS = setOf("-exec -execdir -ok -okdir")

export const programName = (word: string): string =>
  word
    .slice(Math.max(word.lastIndexOf("/"), word.lastIndexOf("\\")) + 1)
    .toLowerCase()
    .replace(/\.exe$/, "")

const isLiteral = (node: SyntaxNode, allowsGlob: boolean): boolean =>
  node.type === "Word" || node.type === "DoubleQuoted"
    ? (node.parts ?? []).every((part) => isLiteral(part, allowsGlob))
    : ["Literal", "SingleQuoted", "AnsiCQuoted"].includes(node.type) || (allowsGlob && node.type === "Glob")

/** The shell ends a word at a NUL. */
const wordOf = (word: Syntax | undefined, allowsGlob = false): Word =>
  word && isLiteral(word, allowsGlob) && !word.value.includes("\0") ? word.value : undefined

/** `find` and `xargs` put a file's name in place of `{}`, or of the text that `-I` names. */
const withPlaceholders = (words: ReadonlyArray<Word>, placeholder = "{}"): Array<Word> =>
  words.map((word) => (word?.includes(placeholder) && !word.startsWith("-") ? undefined : word))

const placeholderOf = (args: ReadonlyArray<Word>): string | undefined => {
  const REPLACE = /^(?:-[0oprtx]*[IJ]|-i(?=.)|--replace=)(.*)/s
  const at = args.findIndex((word) => REPLACE.test(word ?? ""))
  return at < 0 ? undefined : REPLACE.exec(args[at] ?? "")?.[1] || args[at + 1]
}

const isReadable = (source: string): boolean =>
  source.length <= MAX_LENGTH && !source.includes("\0") && (source.match(/[$<>]\(/g)?.length ?? 0) <= MAX_SUBSTITUTIONS

class Reader {
  readonly line: CommandLine = { commands: [], writes: [], isKnown: true, isPlain: true }
  #wrapped = 0
  #depth = 0

  script(source: Word): void {
    if (source !== undefined && isReadable(source)) this.#visit(parse(source))
    else this.line.isKnown = false
  }

  readonly #visit = (node: SyntaxNode): void => {
    const nests = node.type === "Script" || node.type === "ParameterExpansion" || node.type === "ArithmeticExpansion"
    if (node.type === "Script" && node.errors?.length) this.line.isKnown = false
    if (nests && this.#depth >= MAX_DEPTH) this.line.isKnown = false
    if (!this.line.isKnown && this.#depth > 1) return
    if ("script" in node && node.script === undefined) this.line.isKnown = false
    if (node.type === "Command") this.#command(node)
    if (node.type === "Redirect") this.#redirect(node)
    if (node.type === "Assignment") this.#assign(node.name)
    else if (node.type === "ParameterExpansion") this.line.isPlain &&= /^\$\{\w+\}$/.test(node.text)
    else this.line.isPlain &&= PLAIN.has(node.type)
    this.#depth += Number(nests)
    forEachChild(node, this.#visit)
    this.#depth -= Number(nests)
  }

  #assign(name: string): void {
    this.line.isPlain &&= HARMLESS_VARIABLE.test(name)
  }

  #redirect({ operator, target }: Redirect): void {
    const file = wordOf(target)
    const isStream = /^\/dev\/(null|stdout|stderr)$/.test(file ?? "")
    if (isStream || (operator.endsWith("&") && /^(\d+-?|-)$/.test(file ?? ""))) return
    if (operator.includes(">")) this.line.writes.push(file)
  }

  #command({ name, args }: Command): void {
    if (name === undefined) return
    this.#run([wordOf(name), ...args.map((arg) => (arg.type === "Word" ? wordOf(arg, true) : arg.text))])
  }

  #run(words: ReadonlyArray<Word>): void {
    const [first, ...args] = words
    if (first === undefined) return void (this.line.isKnown = false)
    this.line.commands.push(words)
    const program = programName(first)
    if (program === "command" && /^-[vV]$/.test(args[0] ?? "")) return
    const wrapper = WRAPPERS.get(program)
    // `xargs` adds what it reads to the arguments.
    if (wrapper)
      this.#wrapper(wrapper, program === "xargs" ? [...withPlaceholders(args, placeholderOf(args)), undefined] : args)
    else if (SHELLS.has(program)) this.#shell(args)
    else if (program === "find") this.#find(args)
    else if (program === "eval") this.#nested(args)
    else if (program === "watch") this.#nested(args.slice(args.findIndex((word) => !/^[-\d]/.test(word ?? ""))))
    else if (program === "trap") this.#nested(args.filter((word) => word !== "--").slice(0, 1))
    else if (program === "alias" || (program === "hash" && args.includes("-p"))) this.line.isKnown = false
  }

  /** Wrappers can nest without end, and each is read again in full. */
  #mayUnwrap(): boolean {
    if (++this.#wrapped > MAX_WRAPPED) this.line.isKnown = false
    return this.#wrapped <= MAX_WRAPPED
  }

  #nested(words: ReadonlyArray<Word>): void {
    if (this.#mayUnwrap()) this.script(words.includes(undefined) ? undefined : words.join(" "))
  }

  #wrapper(wrapper: Wrapper, args: ReadonlyArray<Word>): void {
    const { valued = "", script = "" } = wrapper
    let { operands = 0 } = wrapper
    for (let at = 0; at < args.length && this.line.isKnown; at++) {
      const word = args[at]
      const [, variable] = /^(\w+)=/.exec(word ?? "") ?? []
      if (variable !== undefined) this.#assign(variable)
      else if (!word?.startsWith("-")) {
        if (operands-- <= 0) return void (this.#mayUnwrap() && this.#run(args.slice(at)))
      } else if (/^--(split-string|command|call)\b/.test(word)) this.line.isKnown = false
      // A long option may take the next word as its value or not, so both readings are followed.
      else if (word.startsWith("--")) {
        if (/^--[\w-]+$/.test(word) && this.#mayUnwrap()) this.#wrapper({ ...wrapper, operands }, args.slice(at + 2))
      } else {
        const letter = word.split("").findIndex((each) => (valued + script).includes(each))
        const value = letter < 0 ? "" : word.slice(letter + 1) || args[++at]
        if (letter >= 0 && word[letter] === script) return this.#nested([value, ...args.slice(at + 1)])
      }
    }
  }

  /** With neither `-c` nor a file, a shell runs what it is piped. */
  #shell(args: ReadonlyArray<Word>): void {
    const isOption = (word: Word, index: number): boolean =>
      /^[-+]/.test(word ?? "") || /^[-+]\w*[oO]$/.test(args[index - 1] ?? "")
    const flag = args.findIndex((word) => /^(-[a-zA-Z]*c[a-zA-Z]*|--command)$/.test(word ?? ""))
    const operand = args.find((word, index) => index > flag && !isOption(word, index))
    if (flag >= 0) return this.#nested([operand])
    if (args.includes("--version") || args.includes("--help")) return
    if (operand === undefined || args.includes("-s") || operand.startsWith("/dev/")) this.line.isKnown = false
  }

  #find(args: ReadonlyArray<Word>): void {
    for (const [index, word] of args.entries()) {
      if (!FIND_ACTIONS.has(word ?? "") || !this.#mayUnwrap()) continue
      const end = args.findIndex((later, at) => at > index && (later === ";" || later === "+"))
      this.#run(withPlaceholders(args.slice(index + 1, end < 0 ? undefined : end)))
    }
  }
}

export const readCommandLine = (source: string): CommandLine => {
  const reader = new Reader()
  try {
    reader.script(source)
  } catch (error) {
    // The line is nested more deeply than the stack allows.
    if (!(error instanceof RangeError)) throw error
    reader.line.isKnown = false
  }
  return reader.line
}
