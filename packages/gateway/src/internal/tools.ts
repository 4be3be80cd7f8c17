/** The tools that a request offers, its choice among them, and their results. */
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import type { Entry } from "@caretwire/agent/shared/HostHistory"
import { type HostPart, text } from "@caretwire/agent/shared/HostParts"
import type * as Steps from "@caretwire/agent/Steps"
import type { Definition } from "@caretwire/agent/Tool"

export const definition = (
  name: string,
  description: string | null | undefined,
  parameters: Definition["parameters"] | null,
): Definition => ({ name, description: description ?? undefined, parameters: parameters ?? undefined })

export interface Choice {
  readonly mode: Steps.ToolChoice
  /** Only these tools are offered. */
  readonly among?: ReadonlyArray<string>
}

/** A choice that needs a tool which was dropped is dropped with it. One that names no tool at all is an error. */
export const choose = (
  offered: ReadonlyArray<Definition>,
  { mode, among }: Choice,
  hasDropped: boolean,
): { readonly settings: Pick<Steps.Request, "tools" | "toolChoice">; readonly ignored: Array<string> } => {
  const names = new Set(offered.map(({ name }) => name))
  const missing = (typeof mode === "object" ? [mode.name] : among)?.find((name) => !names.has(name))
  if (missing !== undefined && !hasDropped) {
    throw invalidInput(`tool_choice names ${missing}, which is not among the tools.`)
  }
  const allowed = among === undefined ? names : new Set(among)
  const tools = offered.filter(({ name }) => allowed.has(name))
  const isImpossible = typeof mode === "object" ? missing !== undefined : mode === "required" && tools.length === 0
  return { settings: { tools, toolChoice: isImpossible ? "auto" : mode }, ignored: isImpossible ? ["tool_choice"] : [] }
}

/** What a search for tools found. */
export const toolsFound = (names: ReadonlyArray<string>): HostPart =>
  text(`Tools found, which you can call: ${names.join(", ") || "none"}`)

/** A result that names its function and no call. */
export const looseResult = (name: string | null | undefined, content: ReadonlyArray<HostPart>): Entry => ({
  role: "user",
  content: [text(`The function ${name ?? "that you called"} gave:`), ...content],
})

/** No protocol names the tool in a result. The agent takes the name from the call. */
export const toolResult = (id: string, content: ReadonlyArray<HostPart>, isError = false): Entry => ({
  role: "tool",
  id,
  name: "unknown",
  content,
  isError,
})
