/** The names under which tools are advertised. Events and the stored history keep the caller's own. */
import type { ToolCallPart } from "../../Message.ts"
import { digest } from "../text/digest.ts"

/** The `provider_identifier` of every tool. The model sees a name as `mcp_caretwire_<name>`. */
export const PROVIDER = "caretwire"

/** Vendors refuse a whole request over one name outside this. */
const SAFE = /^[\w-]{1,64}$/
const MAX_LENGTH = 64
/** The service drops a tool that has the name of one of its own, or confuses the two. */
const BUILT_IN = /^(?:read|write|edit|delete|ls|grep|glob|shell)$/i

/** Whether a caller's tool of this name could be taken for one that caretwire serves. */
export const isBuiltinName = (name: string): boolean => BUILT_IN.test(name)

const clean = (name: string): string => name.replace(/[^\w-]/g, "_")

/** The end of a long name says the most, since a server's name comes first. */
const withHash = (name: string): string => `t${digest(name).slice(0, 8)}_${clean(name).slice(10 - MAX_LENGTH)}`

/** The caller's tools as they are advertised. */
export interface Naming {
  readonly renames: ReadonlyMap<string, string>
  readonly context: { readonly tools: ReadonlyArray<{ readonly name: string }> }
}

/** The advertised name of each tool that cannot go by its own. */
export const renamesFor = (names: ReadonlyArray<string>): ReadonlyMap<string, string> => {
  const taken = new Set(names)
  const renames = new Map<string, string>()
  for (const name of names) {
    if (SAFE.test(name) && !BUILT_IN.test(name)) continue
    let safe = BUILT_IN.test(name) ? `app_${name}` : clean(name)
    while (!SAFE.test(safe) || taken.has(safe)) safe = withHash(taken.has(safe) ? `${safe}:${name}` : name)
    taken.add(safe)
    renames.set(name, safe)
  }
  return renames
}

/** The name of a caller's tool, which may no longer be on offer. */
export const wireName = (renames: ReadonlyMap<string, string>, name: string): string =>
  renames.get(name) ?? (SAFE.test(name) ? name : withHash(name))

/** The name of a replayed call. One that the workspace or the user served never takes that of a caller's tool. */
export const replayedName = (
  { renames, context }: Naming,
  { name, memo }: Pick<ToolCallPart, "name" | "memo">,
): string => {
  if (memo === undefined) return wireName(renames, name)
  if (memo.kind === "tool") return wireName(renames.has(name) ? renames : renamesFor([name]), name)
  return SAFE.test(name) && !context.tools.some((tool) => tool.name === name) ? name : withHash(name)
}

/** The tools by their own names, their advertised ones, and the long forms that a model may echo. */
export const byEveryName = <T extends { readonly name: string }>(
  tools: ReadonlyArray<T>,
  renames: ReadonlyMap<string, string>,
): ReadonlyMap<string, T> => {
  const short = tools.flatMap((tool) => [[tool.name, tool] as const, [wireName(renames, tool.name), tool] as const])
  return new Map([...short.map(([name, tool]) => [`mcp_${PROVIDER}_${name}`, tool] as const), ...short])
}
