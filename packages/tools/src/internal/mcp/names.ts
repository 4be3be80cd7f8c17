import type { Tool } from "@caretwire/agent/Tool"

/** A tool, and the name of its server. */
export interface ServerTool {
  readonly server: string
  readonly tool: Tool
}

/** A name that several tools share gets the server's name in front, as often as it takes to be unique. */
export const withUniqueNames = (offers: ReadonlyArray<ServerTool>, taken: ReadonlyArray<string>): Array<Tool> => {
  const counts = new Map(taken.map((name) => [name, 1]))
  for (const { tool } of offers) counts.set(tool.name, (counts.get(tool.name) ?? 0) + 1)
  return offers.map(({ server, tool }) => {
    if (counts.get(tool.name) === 1) return tool
    let { name } = tool
    while (counts.has(name)) name = `${server.replace(/[^\w-]/g, "_")}_${name}`
    counts.set(name, 0)
    return { ...tool, name }
  })
}
