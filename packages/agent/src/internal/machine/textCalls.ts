/** Models sometimes imitate a call syntax in their text. Such a call is never run, but the caller should hear of it. */
import type { Config } from "./types.ts"

/** The markers with which the model families open a call. */
const MARKER =
  /\[TOOL_CALLS?\]|\[tool[ _]call:|<\|?(?:[\w-]{1,20}:)?(?:tool_call|tool_use|function_call|invoke|function=)|<[|｜]tool.call.begin[|｜]>|\bto=functions\./gi

/** How far after its marker a call's name may stand. */
const REACH = 200

const BUILT_IN = /^(?:read|ls|grep|glob|edit|write|delete|shell|bash)$/i

/** The name of an offered tool that `text` spells out a call to. */
export const toolWrittenAsText = (text: string, { tools, workspaceAllows }: Config): string | undefined => {
  if (tools.size === 0 && workspaceAllows === undefined) return undefined
  for (const { 0: marker, index } of text.matchAll(MARKER)) {
    const start = index + marker.length
    for (const word of text.slice(start, start + REACH).match(/[\w.-]+/g) ?? []) {
      const tool = tools.get(word.replace(/^functions\./, ""))
      if (tool !== undefined) return tool.name
      if (workspaceAllows !== undefined && BUILT_IN.test(word)) return word
    }
  }
  return undefined
}
