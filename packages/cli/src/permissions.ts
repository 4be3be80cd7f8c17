/** From `--allow`, `--deny` and the saved rules to a turn's policy. */
import type { AgentError } from "@caretwire/agent/AgentError"
import type * as Turn from "@caretwire/agent/Turn"
import type * as Workspace from "@caretwire/agent/Workspace"
import type { Permissions } from "@caretwire/tools/Permissions"
import type { ProjectFile } from "@caretwire/tools/Trust"
import * as Effect from "effect/Effect"
import type { Invocation } from "./Command.ts"
import { misuse } from "./failures.ts"
import { revealLine } from "./output/clean.ts"
import { warn } from "./output/print.ts"

const PERMISSIONS: ReadonlyArray<Workspace.Permission> = ["write", "shell", "network", "unconfined"]

/** What `--allow` gives for the whole turn. */
export const givenPermissions = (args: Invocation): Array<Workspace.Permission> =>
  PERMISSIONS.filter((permission) => args.texts("allow").includes(permission))

const allowRules = (args: Invocation): Array<string> =>
  args.texts("allow").filter((text) => !PERMISSIONS.some((permission) => permission === text))

/** The rules themselves are checked where they are parsed. */
export const checkPermissionFlags = Effect.fnUntraced(function* (args: Invocation): Effect.fn.Return<void, AgentError> {
  if (allowRules(args).some((text) => !text.includes("(")))
    return yield* misuse(`--allow takes one of ${PERMISSIONS.join(", ")}, or a rule such as "Shell(git)".`)
  for (const flag of ["allow", "deny"] as const)
    if (!args.has("workspace") && args.texts(flag).some((text) => !/^\s*(mcp|webfetch)\b/i.test(text)))
      return yield* misuse(`--${flag} needs --workspace DIR.`)
})

export const grantLines = ({ path, grants }: ProjectFile): Array<string> => [
  `${revealLine(path)} allows, without asking:`,
  ...grants.map((grant) => `  ${revealLine(grant)}`),
]

/** Asks about each of the project's files that is not trusted as it is. */
export const offerTrust = Effect.fnUntraced(function* (
  { environment }: Workspace.Service,
  confirm: (lines: ReadonlyArray<string>, question: string) => Effect.Effect<boolean>,
): Effect.fn.Return<void, AgentError> {
  const Trust = yield* Effect.promise(() => import("@caretwire/tools/Trust"))
  for (const file of yield* Trust.review(environment.folder)) {
    const question = file.status === "changed" ? "It has changed since you trusted it. Trust it again?" : "Trust it?"
    if (file.status !== "trusted" && (yield* confirm(grantLines(file), question))) yield* Trust.grant([file])
  }
})

export const warningsOf = ({ warnings, untrusted }: Permissions): Array<string> => [
  ...warnings,
  ...untrusted.map(
    (file) => `The allow rules of ${revealLine(file)} do not count until you run \`caretwire trust\` there.`,
  ),
]

/** Nothing is loaded for a turn that has nothing to decide. */
export const permissionsOf = Effect.fnUntraced(function* (
  args: Invocation,
  workspace: Workspace.Service | undefined,
): Effect.fn.Return<Permissions | undefined, AgentError> {
  if (!(["workspace", "mcp-config", "allow-web", "allow", "deny"] as const).some(args.has)) return undefined
  const { load } = yield* Effect.promise(() => import("@caretwire/tools/Permissions"))
  // A workspace has the denials itself.
  const permissions = yield* load({ workspace, allow: allowRules(args), deny: workspace ? [] : args.texts("deny") })
  yield* Effect.forEach(warningsOf(permissions), warn)
  return permissions
})

/** For a turn in which nobody is asked. With a policy the model is offered every tool, so there is none without need. */
export const byRules = (
  permissions: Permissions | undefined,
  { workspace }: Turn.Options,
  defaults: Turn.Settings | undefined,
): Pick<Turn.Options, "policy" | "approve"> => {
  if (permissions === undefined) return {}
  const approve = permissions.approve(defaults?.approve)
  const hasPolicy = !workspace || permissions.allow.length > 0
  return { ...(approve && { approve }), ...(hasPolicy && { policy: permissions.policy() }) }
}
