/** From the flags to what a turn may use. Each part is loaded only if a flag asks for it. */
import type { AgentError } from "@caretwire/agent/AgentError"
import { Mode } from "@caretwire/agent/Planning"
import type * as Turn from "@caretwire/agent/Turn"
import type * as Workspace from "@caretwire/agent/Workspace"
import type * as LocalWorkspace from "@caretwire/tools/LocalWorkspace"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Invocation } from "./Command.ts"
import { misuse } from "./failures.ts"
import { warn } from "./output/print.ts"
import { checkPermissionFlags, givenPermissions } from "./permissions.ts"

export const partsToSend = (args: Invocation): LocalWorkspace.Options["send"] =>
  args.has("send")
    ? (["rules", "skills", "git", "layout"] as const).filter((part) => args.texts("send").includes(part))
    : undefined

const workspaceOf = Effect.fnUntraced(function* (
  args: Invocation,
  editor: LocalWorkspace.Editor | undefined,
): Effect.fn.Return<Workspace.Service | undefined, AgentError, Scope.Scope> {
  const root = args.text("workspace")
  yield* checkPermissionFlags(args)
  if (root === undefined) {
    const stray = (["reveal", "pass-env", "add-folder", "send"] as const).find((flag) => args.has(flag))
    return stray === undefined ? undefined : yield* misuse(`--${stray} needs --workspace DIR.`)
  }
  const NodeWorkspace = yield* Effect.promise(() => import("@caretwire/tools/NodeWorkspace"))
  const options = {
    root,
    allow: givenPermissions(args),
    deny: args.texts("deny"),
    reveal: args.texts("reveal"),
    passEnv: args.texts("pass-env"),
    folders: args.texts("add-folder"),
    send: partsToSend(args),
    undo: !args.has("no-undo"),
    hooks: !args.has("no-hooks"),
    editor,
  }
  const opening = Effect.mapError(NodeWorkspace.make(options), (error) => misuse(error.message, error))
  return yield* Effect.acquireRelease(opening, ({ close }) => close ?? Effect.void)
})

/** Background commands run until the scope closes. */
export const powersOf = Effect.fnUntraced(function* (
  args: Invocation,
  editor?: LocalWorkspace.Editor,
): Effect.fn.Return<Turn.Options, AgentError, Scope.Scope> {
  return {
    workspace: yield* workspaceOf(args, editor),
    mode: Mode.literals.find((mode) => mode === args.text("mode")),
    subagents: { maxCount: args.number("max-subagents") },
    limits: {
      tokens: args.number("max-tokens"),
      callsPerTurn: args.number("max-calls"),
      equalCalls: args.number("max-equal-calls"),
      concurrentCalls: args.number("max-concurrent-calls"),
      callTimeout: args.number("call-timeout"),
      resultBytes: args.number("max-result-bytes"),
    },
  }
})

/** The prompt with the skills, rules and files that it names. */
export const withMentions = Effect.fnUntraced(function* (
  { workspace }: Turn.Options,
  written: string,
): Effect.fn.Return<string, AgentError> {
  if (!workspace) return written
  const { expand } = yield* Effect.promise(() => import("@caretwire/tools/Project"))
  const { prompt, warnings } = yield* Effect.mapError(expand(workspace, written), (error) =>
    misuse(error.message, error),
  )
  yield* Effect.forEach(warnings, warn)
  return prompt
})
