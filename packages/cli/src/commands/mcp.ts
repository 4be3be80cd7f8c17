import type { AgentError } from "@caretwire/agent/AgentError"
import * as Mcp from "@caretwire/tools/Mcp"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import type * as Scope from "effect/Scope"
import { offerLink } from "../browser.ts"
import type { Command, Invocation } from "../Command.ts"
import { misuse } from "../failures.ts"
import { readText } from "../files.ts"
import { serversOf, startServers } from "../mcpServers.ts"
import { print, printJson, warn } from "../output/print.ts"
import { table } from "../output/table.ts"

const offering = ({ state, tools, hasResources }: Mcp.Status): string =>
  state === "ready" ? `${tools.length} tool${tools.length === 1 ? "" : "s"}${hasResources ? ", resources" : ""}` : ""

const list = Effect.fnUntraced(function* (
  args: Invocation,
  servers: Mcp.Servers,
  ca: string | undefined,
): Effect.fn.Return<void, AgentError, Scope.Scope> {
  const optional = Record.map(servers, (server) => ({ ...server, isOptional: true }))
  const all = yield* (yield* startServers(args, optional, ca)).status
  if (args.has("json")) return yield* printJson({ servers: all })
  if (all.length === 0) return yield* print("There is no MCP server in .cursor/mcp.json or ~/.cursor/mcp.json.")
  yield* print(table(all.map((status) => [status.name, status.state, offering(status), status.source ?? ""])))
  for (const problem of new Set(all.flatMap(({ problems }) => problems))) yield* print(`\n${problem}`)
})

export const mcp: Command = Effect.fnUntraced(function* (args) {
  const [action = "list", name] = args.operands
  if (name === undefined ? action !== "list" : action !== "login" && action !== "logout")
    return yield* misuse(`Usage: caretwire mcp ${args.synopsis}`)
  const caFile = args.text("ca")
  const ca = caFile === undefined ? undefined : yield* readText(caFile)
  const servers = yield* serversOf(args, args.text("workspace") ?? ".")
  if (name === undefined) return yield* list(args, servers, ca)

  const server = Object.hasOwn(servers, name) ? servers[name] : undefined
  if (server === undefined)
    return yield* misuse(`There is no MCP server ${JSON.stringify(name)}. \`caretwire mcp list\` shows them.`)
  if (action === "logout") {
    const wasThere = yield* Mcp.logout(server)
    if (args.has("json")) return yield* printJson({ deleted: wasThere })
    return yield* print(wasThere ? `The login to ${name} was deleted.` : `There was no login to ${name}.`)
  }
  const onLink = (url: string): Effect.Effect<void> =>
    Effect.andThen(warn(`To log in to ${name}, open this link on this machine:`), offerLink(args, url))
  yield* Mcp.login(server, { onLink, port: args.number("port"), timeout: args.number("timeout"), ca })
  return yield* warn(`Logged in to ${name}.`)
})
