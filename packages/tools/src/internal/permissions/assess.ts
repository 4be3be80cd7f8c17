/** What a workspace says about an action before the policy is asked, and what it checks again when the action runs. */
import {
  type Action,
  type Assessment,
  Caller,
  type Change,
  type Need,
  type Permission,
  type WorkspaceError,
} from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import type { Terminals } from "../workspace/commands/Terminals.ts"
import { failure } from "../workspace/errors.ts"
import { type Folder, locate } from "../workspace/Folder.ts"
import { follow } from "../workspace/links.ts"
import type { Denials } from "./denials.ts"
import { denialOf, ofKind, shellRules } from "./matching.ts"

export interface Guard {
  readonly folder: Folder
  readonly allow: ReadonlyArray<Permission>
  readonly denials: Effect.Effect<Denials, WorkspaceError>
  readonly terminals: Terminals
  /** Why no sandbox works, and what to do about it. Nothing if one does. */
  readonly whyUnconfined: Effect.Effect<string | undefined>
}

type ShellAction = Extract<Action, { _tag: "Shell" }>
type InputAction = Extract<Action, { _tag: "Input" }>

const missing = ({ allow }: Guard, permission: Permission): Array<Need> =>
  allow.includes(permission) ? [] : [permission]

/** A path is denied as it is written, at each link on its way, and where it ends. */
const writeDenial = Effect.fnUntraced(function* ({ folder, denials }: Guard, given: string) {
  const { rules } = yield* denials
  if (ofKind(rules, "Write").length === 0) return undefined
  const { ignoresCase } = yield* folder.rules
  const { real, links } = yield* follow(folder, folder.root, given)
  for (const path of [folder.path.resolve(folder.root, given), ...links, real]) {
    const denial = yield* denialOf(rules, { _tag: "Write", path, ignoresCase })
    if (denial !== undefined) return denial
  }
  return undefined
})

/** The sandbox cannot guard a file that does not exist yet, so a redirection is checked here too. */
const shellDenial = Effect.fnUntraced(function* (guard: Guard, { command, cwd = "." }: ShellAction) {
  const { rules } = yield* guard.denials
  let denial = yield* denialOf(rules, { _tag: "Shell", command })
  if (denial !== undefined || ofKind(rules, "Write").length === 0) return denial
  const { path, root } = guard.folder
  for (const file of (yield* shellRules).readCommandLine(command).writes)
    if (file !== undefined) denial ??= yield* writeDenial(guard, path.resolve(root, cwd, file))
  return denial
})

const assessChange = Effect.fnUntraced(function* (
  guard: Guard,
  { _tag, path }: Change,
): Effect.fn.Return<Assessment, WorkspaceError> {
  const needs = missing(guard, "write")
  const denial = yield* writeDenial(guard, path)
  if (denial !== undefined) return { needs, denial }
  // A path that is refused fails in the same way when the change runs, with the reason that fits.
  const place = yield* Effect.orElseSucceed(
    locate(guard.folder, path, _tag === "Delete" ? "keep" : "follow"),
    () => undefined,
  )
  if (place?.verdict.access !== "protected") return { needs, path: place?.real }
  const caution = `${place.relative} is protected, because ${place.verdict.reason}.`
  // A sandbox guards the file that was there when it started, and not one that has taken its place.
  const confined = guard.terminals.running.filter(({ command }) => !command.powers.includes("unconfined"))
  if (confined.length > 0) {
    const pids = confined.flatMap(({ command }) => command.pid ?? []).join(", ")
    return { needs, denial: `${caution} It cannot be changed while a background command runs. First kill ${pids}.` }
  }
  return { needs: [...needs, "protected"], path: place.real, caution }
})

const assessShell = Effect.fnUntraced(function* (
  guard: Guard,
  action: ShellAction,
): Effect.fn.Return<Assessment, WorkspaceError> {
  const needs = missing(guard, "shell")
  const denial = yield* shellDenial(guard, action)
  if (denial !== undefined || guard.allow.includes("unconfined")) return { needs, denial }
  const caution = yield* guard.whyUnconfined
  return caution === undefined ? { needs } : { needs: [...needs, "unconfined"], caution }
})

/** What is typed may be run by a shell, with all that its command may do. A line can be typed in several pieces. */
const assessInput = Effect.fnUntraced(function* (
  guard: Guard,
  { id, text }: InputAction,
): Effect.fn.Return<Assessment, WorkspaceError> {
  const needs = missing(guard, "shell")
  const terminal = guard.terminals.find(id, yield* Caller)
  // A subagent's own workspace is asked too, and knows none of the commands.
  if (terminal === undefined) return { needs, denial: yield* shellDenial(guard, { _tag: "Shell", command: text }) }
  const {
    typed,
    command: { request, cwd, powers },
  } = terminal
  const begun = typed.slice(typed.replaceAll("\\\n", "  ").lastIndexOf("\n") + 1)
  const denial = yield* shellDenial(guard, { _tag: "Shell", command: begun + text, cwd })
  const more = powers.filter((power) => !guard.allow.some((allowed) => allowed === power))
  return { needs: [...needs, ...more], denial, caution: `It goes to the command ${JSON.stringify(request.command)}.` }
})

const assessAny = (guard: Guard, action: Action): Effect.Effect<Assessment, WorkspaceError> => {
  switch (action._tag) {
    case "Write":
    case "Edit":
    case "Delete":
      return assessChange(guard, action)
    case "Shell":
      return assessShell(guard, action)
    case "Input":
      return assessInput(guard, action)
    case "Mcp":
    case "WebFetch":
      return Effect.flatMap(guard.denials, ({ rules }) =>
        Effect.map(denialOf(rules, action), (denial) => ({ needs: [], denial })),
      )
    default:
      // The judge of paths hides what may not be read.
      return Effect.succeed({ needs: [] })
  }
}

/** While a file of rules is broken, everything is denied. */
export const assess = (guard: Guard, action: Action): Effect.Effect<Assessment> =>
  Effect.catch(assessAny(guard, action), ({ message }) => Effect.succeed({ needs: [], denial: message }))

/** A command may have moved a link since the call was decided, and a caller may use the workspace without a turn. */
export const check = Effect.fnUntraced(function* (
  guard: Guard,
  request: Change | ShellAction | InputAction,
): Effect.fn.Return<void, WorkspaceError> {
  const { needs, denial, caution } =
    request._tag === "Shell"
      ? { needs: [], denial: yield* shellDenial(guard, request), caution: undefined }
      : yield* request._tag === "Input" ? assessInput(guard, request) : assessChange(guard, request)
  if (denial !== undefined) return yield* failure("Denied", denial)
  if (needs.some((need) => need === "protected") && !request.granted?.includes("protected"))
    return yield* failure("Denied", `${caution} A change needs the user's approval for that one call.`)
})
