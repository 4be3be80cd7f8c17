/** The servers of the user's own `mcp.json` and of a project's. Of two with one name, the nearer to the folder counts. */
import { homedir } from "node:os"
import type { AgentError } from "@caretwire/agent/AgentError"
import * as Effect from "effect/Effect"
import { nodeDisk, projectFolders, readText } from "../permissions/files.ts"
import * as TrustStore from "../permissions/trustStore.ts"
import { MCP_FILE, parse, written } from "./config.ts"
import type { ConfigOptions, Server, Servers } from "./Server.ts"

export const find = Effect.fnUntraced(function* (
  root: string,
  options: Omit<ConfigOptions, "workspaceFolder">,
): Effect.fn.Return<Servers, AgentError> {
  const disk = yield* nodeDisk
  const folders = yield* projectFolders(disk, root)
  const home = yield* Effect.orElseSucceed(disk.fs.realPath(homedir()), homedir)
  const found = new Map<string, Server>()

  const add = Effect.fnUntraced(function* (base: string, file: string) {
    const text = (yield* readText(disk, file)) ?? ""
    if (/^\s*(\{\s*\}\s*)?$/.test(text)) return
    if (base === home || (yield* TrustStore.trusted).get(file) === TrustStore.digestOf(text)) {
      // `npx` obeys the .npmrc of its folder, and `python -m` imports from there. So the user's own keep out of the project.
      const servers = yield* base === home
        ? parse(text, file, options, folders[0], disk.path.dirname(file))
        : parse(text, file, options, base)
      for (const [name, server] of Object.entries(servers)) found.set(name, server)
      return
    }
    const untrusted = `The MCP servers of ${file} do not start until you run \`caretwire trust\` there.`
    // Without trust, a project can switch a server off, but cannot put its own in that server's place.
    for (const { name, entry } of yield* written(text, file))
      if (entry === "disabled") found.set(name, { state: entry, problem: `${file} switches it off.`, sources: [file] })
      else
        found.set(found.has(name) ? `${name} (${file})` : name, {
          state: "untrusted",
          problem: untrusted,
          sources: [file],
        })
  })

  for (const base of new Set([home, ...folders.toReversed()])) {
    const file = disk.path.join(base, MCP_FILE)
    yield* Effect.catch(add(base, file), ({ message }) =>
      Effect.sync(() => found.set(file, { state: "invalid", problem: message, sources: [file] })),
    )
  }
  return Object.fromEntries([...found].map(([name, server]) => [name, { ...server, isOptional: true }]))
})
