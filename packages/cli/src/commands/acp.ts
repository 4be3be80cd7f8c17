import { Readable, Writable } from "node:stream"
import * as Acp from "@caretwire/adapters/Acp"
import * as Effect from "effect/Effect"
import type { Command, Invocation } from "../Command.ts"
import { misuse } from "../failures.ts"
import { mcpOf } from "../mcpServers.ts"
import { warn } from "../output/print.ts"
import { byRules, checkPermissionFlags, permissionsOf, warningsOf } from "../permissions.ts"
import { powersOf } from "../powers.ts"
import { compactionOf, modelOf, withServices } from "../services.ts"
import { beginTurn, keepChoices, readSession, resume, withModel, withWorkspace } from "../sessions.ts"

/** Editors keep standard error as the agent's log. */
const log = (text: string): void => void Effect.runFork(warn(text))

const describe = (args: Invocation, id: string): Effect.Effect<Acp.Listing | undefined> =>
  Effect.match(readSession(args, id), {
    onFailure: () => undefined,
    onSuccess: (session) =>
      session && { title: session.title, cwd: session.flags["workspace"]?.[0] ?? session.directory },
  })

const serve: Command = withServices(
  Effect.fnUntraced(function* (given, options) {
    const compaction = yield* compactionOf(given, true)
    yield* checkPermissionFlags(withWorkspace(given, "."))
    if (given.text("mcp-config") === "-")
      return yield* misuse("Standard input is needed twice. Name a file in place of a -.")
    return yield* Acp.serve(Readable.toWeb(process.stdin), Writable.toWeb(process.stdout), {
      loginArgs: ["--login"],
      describe: (id) => describe(given, id),
      open: Effect.fnUntraced(function* ({ id, cwd, mcpServers, editor }) {
        // The editor names the folder, but what narrowed a stored conversation's workspace still counts.
        const args = withWorkspace(yield* resume(given, id, log), cwd)
        const powers = yield* powersOf(args, editor)
        const permissions = yield* permissionsOf(args, powers.workspace || undefined)
        const { approve } = byRules(permissions, powers, options.defaults)
        const mcp = yield* mcpOf(args, options.ca, mcpServers)
        // A stored mode can only narrow what the flags allow.
        const left = (yield* readSession(args, id))?.mode
        const mode = left === "ask" || left === "plan" ? left : powers.mode
        const argsFor = (model: string | undefined): Invocation => (model ? withModel(args, model) : args)
        return {
          turn: { ...powers, ...modelOf(args), mode, approve, mcp, compaction },
          permissions,
          warnings: permissions && warningsOf(permissions),
          beforeTurn: (prompt: string, model: string | undefined) => beginTurn(argsFor(model), id, prompt, log),
          keep: (choices: Acp.Choices) => keepChoices(argsFor(choices.model), id, choices.mode, log),
        }
      }),
    })
  }),
)

/** An editor logs in by running its configured command at a terminal, with `--login` added. */
export const acp: Command = (args) => {
  if (!args.has("login")) return serve(args)
  if (args.has("sim")) return Effect.fail(misuse("--login cannot go with --sim, which needs no account."))
  return Effect.flatMap(
    Effect.promise(() => import("./account.ts")),
    ({ login }) => login(args),
  )
}
