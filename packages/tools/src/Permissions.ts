/**
 * Permission rules as a policy. The rules are those of Cursor's command line: `Shell(git)`, `Read(glob)`, `Write(glob)`,
 * `WebFetch(host)` and `Mcp(server:tool)`. A denial wins over every allow rule.
 *
 * A workspace follows the denials of the project and the user by itself. This module is needed for allow rules.
 */
import type { AgentError } from "@caretwire/agent/AgentError"
import * as Policy from "@caretwire/agent/Policy"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import type { Query } from "@caretwire/agent/Turn"
import type * as Workspace from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import * as Files from "./internal/permissions/files.ts"
import { denialOf, isAllowed, ofKind, shellRules, type Subject } from "./internal/permissions/matching.ts"
import type { Rule } from "./internal/permissions/tokens.ts"
import * as Store from "./internal/permissions/trustStore.ts"

/** Your own rules, and the project that they are for. */
export interface Options {
  /** The project. Relative globs start at its folder. */
  readonly workspace?: Pick<Workspace.Service, "environment"> | undefined
  readonly allow?: ReadonlyArray<string> | undefined
  /** Give `Read` and `Write` denials to the workspace's own `deny` instead, so that searches and commands follow them. */
  readonly deny?: ReadonlyArray<string> | undefined
}

/** The `approve` option of a turn. */
export type Approve<R = never> = (query: Query) => Effect.Effect<boolean, unknown, R>

/** A set of rules, ready for a turn. */
export interface Permissions {
  /**
   * Declines what a rule denies. Every other call goes on to `next`, which is `Policy.standard` by default. If a rule
   * allows the call, it no longer needs approval there. No rule gives `protected`, `network` or `unconfined`.
   */
  readonly policy: <R = never>(next?: Policy.Policy<R>) => Policy.Policy<NoInfer<R>>
  /** Decides a fetch that a rule names, and leaves other queries to `next`. It is `undefined` if nothing could be approved. */
  readonly approve: <R = never>(next?: Approve<R>) => Approve<NoInfer<R>> | undefined
  /** The allow rules that count. */
  readonly allow: ReadonlyArray<string>
  /** The project's files whose allow rules do not count, because the user has not trusted them as they are. */
  readonly untrusted: ReadonlyArray<string>
  /** One for each saved allow rule that is not understood. */
  readonly warnings: ReadonlyArray<string>
}

const subjectOf = ({ access, args, path, mcp }: Policy.Call): Subject | undefined => {
  if (access === "shell") return { _tag: "Shell", command: String(args["command"] ?? args["text"]) }
  if (access === "write") return path === undefined ? undefined : { _tag: "Write", path }
  return mcp && { _tag: "Mcp", server: mcp.server, tool: mcp.tool }
}

/** No rule allows typed text, because it is not known what will read it. */
const isInput = ({ access, name }: Policy.Call): boolean => access === "shell" && name === "input"

const afterAllowRule = (call: Policy.Call): Policy.Call => {
  const needs = call.needs.filter((need) => need !== "write" && need !== "shell")
  return { ...call, needs, needsApproval: needs.includes("protected") }
}

const fromLists = (lists: ReadonlyArray<Files.Lists>, untrusted: ReadonlyArray<string>): Permissions => {
  const [allow, deny] = [lists.flatMap((list) => list.allow), lists.flatMap((list) => list.deny)]
  return {
    policy: (next = (call) => Effect.succeed(Policy.standard(call))) =>
      Effect.fnUntraced(function* (call) {
        const subject = subjectOf(call)
        const denial = subject && (yield* denialOf(deny, subject))
        if (denial !== undefined) return Policy.decline(denial)
        const isCovered =
          call.needsApproval &&
          !call.mustAsk &&
          !isInput(call) &&
          subject !== undefined &&
          (yield* isAllowed(allow, subject))
        return yield* next(isCovered ? afterAllowRule(call) : call)
      }),
    approve: (next) =>
      next === undefined && ofKind(allow, "WebFetch").length === 0
        ? undefined
        : Effect.fnUntraced(function* (query) {
            if (query.kind === "web-fetch") {
              const subject: Subject = { _tag: "WebFetch", url: query.subject }
              if ((yield* denialOf(deny, subject)) !== undefined) return false
              if (yield* isAllowed(allow, subject)) return true
            }
            return next === undefined ? false : yield* next(query)
          }),
    allow: allow.map(({ token }) => token),
    untrusted,
    warnings: lists.flatMap((list) => list.warnings),
  }
}

const callersLists = Effect.fnUntraced(function* (options: Options): Effect.fn.Return<Files.Lists, AgentError> {
  const { workspace, allow: _allow, deny: _deny, ...rest } = options
  // A mistyped `deny` would quietly deny nothing.
  const [unknown] = Object.keys(rest)
  if (unknown !== undefined) return yield* invalidInput(`Permissions have no option ${unknown}. Use allow or deny.`)
  const base = workspace?.environment.folder ?? process.cwd()
  const rulesIn = (list: "allow" | "deny"): Effect.Effect<Array<Rule>, AgentError> =>
    Files.rulesOf(options[list] ?? [], { list, file: undefined, base })
  const [allow, deny] = [yield* rulesIn("allow"), yield* rulesIn("deny")]
  const misplaced = deny.find(({ kind }) => kind === "Read" || kind === "Write")
  if (misplaced !== undefined)
    return yield* invalidInput(
      `Give the denial ${misplaced.token} to the workspace's deny option, so that searches and commands follow it too.`,
    )
  return { allow, deny, warnings: [] }
})

/**
 * Your own rules alone. No file is read.
 *
 * ```ts
 * import { Agent, NodeWorkspace, Permissions } from "caretwire"
 * import { Effect } from "effect"
 *
 * export const mend = Effect.gen(function* () {
 *   const workspace = yield* NodeWorkspace.make({ root: "." })
 *   const rules = yield* Permissions.make({ workspace, allow: ["Shell(npm test)", "Write(src/**)"] })
 *   return yield* Agent.run({ prompt: "Make the tests pass.", workspace, policy: rules.policy() })
 * })
 * ```
 */
export const make = (options: Options): Effect.Effect<Permissions, AgentError> =>
  Effect.map(callersLists(options), (lists) => fromLists([lists], []))

/**
 * Like {@link make}, joined with the user's own `cli-config.json` and the project's `.cursor/cli.json` files. A project's
 * allow rules count only if `Trust` says so. It fails if a file is there and cannot be understood.
 */
export const load = (options: Options = {}): Effect.Effect<Permissions, AgentError> =>
  Effect.gen(function* () {
    const lists = [yield* callersLists(options)]
    const untrusted: Array<string> = []
    const disk = yield* Files.nodeDisk
    const folders = options.workspace ? yield* Files.projectFolders(disk, options.workspace.environment.folder) : []
    for (const location of Files.locationsFor(disk, folders)) {
      const text = (yield* Files.readText(disk, location.file)) ?? ""
      const found = yield* Files.parseLists(location, text)
      const counts =
        location.owner === "user" ||
        found.allow.length === 0 ||
        (yield* Store.trusted).get(location.file) === Store.digestOf(text)
      if (!counts) untrusted.push(location.file)
      lists.push(counts ? found : { ...found, allow: [] })
    }
    return fromLists(lists, untrusted)
  })

/**
 * Rules for a person's "always": they allow this command or MCP call and others like it. For `npm test -- a.ts` that is
 * `Shell(npm test)`. There are none for other calls, nor for a command that no rule can allow.
 */
export const suggest = (call: Policy.Call): Effect.Effect<ReadonlyArray<string>> => {
  const subject = subjectOf(call)
  if (subject?._tag === "Shell" && !isInput(call))
    return Effect.map(shellRules, ({ readCommandLine, tokensFor }) => tokensFor(readCommandLine(subject.command)))
  const isNameable = subject?._tag === "Mcp" && !/[*?()]/.test(subject.server) && /^[\w./-]+$/.test(subject.tool)
  return Effect.succeed(isNameable ? [`Mcp(${subject.server}:${subject.tool})`] : [])
}
