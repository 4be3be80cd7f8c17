/** A built-in call with other arguments. Only what a model could have asked for can be set, and never a permission. */
import { isDeepStrictEqual } from "node:util"
import * as Schema from "effect/Schema"
import type { BuiltinWork, Request } from "./registry.ts"

const [Flag, Text, Literals, maybe] = [Schema.Boolean, Schema.String, Schema.Literals, Schema.optional]
const Count = maybe(Schema.Int.check(Schema.isGreaterThanOrEqualTo(0)))

const search = {
  path: maybe(Text),
  offset: Count,
  limit: Count,
  sort: maybe(Literals(["path", "modified", "accessed", "created"])),
  descending: maybe(Flag),
}

const FIELDS: Partial<Record<string, Record<string, Schema.Codec<unknown>>>> = {
  read: { path: Text, offset: maybe(Schema.Int), limit: Count },
  ls: { path: Text, ignore: maybe(Schema.Array(Text)), limit: Count },
  glob: { ...search, glob: Text },
  grep: {
    ...search,
    pattern: Text,
    glob: maybe(Text),
    type: maybe(Text),
    mode: maybe(Literals(["content", "files", "count"])),
    ignoreCase: maybe(Flag),
    literal: maybe(Flag),
    multiline: maybe(Flag),
    before: Count,
    after: Count,
  },
  write: { path: Text, content: Text },
  edit: { path: Text, edits: Schema.Array(Schema.Struct({ oldText: Text, newText: Text })) },
  delete: { path: Text },
  bash: { command: Text, cwd: maybe(Text), timeoutMs: Count, title: maybe(Text) },
  input: { text: Text },
  task: { kind: Text, prompt: Text, model: maybe(Text), readonly: maybe(Flag) },
}

/** The call without what was granted to it, or why it cannot have these arguments. */
export const withArguments = (call: BuiltinWork, args: Schema.JsonObject): BuiltinWork | string => {
  const changes: Record<string, unknown> = { granted: undefined }
  const fields = FIELDS[call.name] ?? {}
  for (const key of new Set([...Object.keys(call.args), ...Object.keys(args)])) {
    if (isDeepStrictEqual(call.args[key], args[key])) continue
    const schema = Object.hasOwn(fields, key) ? fields[key] : undefined
    if (schema === undefined) return `The argument ${key} of ${call.name} cannot be set.`
    if (!Schema.is(schema)(args[key])) return `The new ${key} is not valid for ${call.name}.`
    changes[key] = args[key]
  }
  // The service's edit is a write of the whole file, from which its replacements were worked out.
  const base = "edits" in changes ? { _tag: "Edit", path: args["path"] } : call.request
  // Each changed field has been checked against its tool's row.
  return { ...call, args, request: { ...base, ...changes } as Request }
}
