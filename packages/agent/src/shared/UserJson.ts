/** Reads JSON as people save it, with a BOM, CRLF, comments or trailing commas, and says where it is broken. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as SchemaIssue from "effect/SchemaIssue"
import type { ParseError } from "jsonc-parser"
import type { AgentError } from "../AgentError.ts"
import { invalidInput } from "../internal/errors/own.ts"

type Path = ReadonlyArray<string | number>

/** Where an offset and a path in the text are in the file, for text that is only a part of it. */
type Locate = (offset: number, path: Path) => { readonly line: number; readonly column: number; readonly path: Path }

const locateIn =
  (text: string): Locate =>
  (offset, path) => {
    const lines = text.slice(0, offset).split("\n")
    return { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1, path }
  }

const firstIssue = (issue: SchemaIssue.Issue): { path: Array<string | number>; message: string } => {
  const [first] = SchemaIssue.makeFormatterStandardSchemaV1()(issue).issues
  const keys = (first?.path ?? []).map((segment) => (typeof segment === "object" ? segment.key : segment))
  return { path: keys.map((key) => (typeof key === "number" ? key : String(key))), message: first?.message ?? "" }
}

/** `file` is only for the message, which begins `file:line:column`. */
export const decode = <A, I>(
  schema: Schema.Codec<A, I>,
  file: string,
  saved: string,
  locate?: Locate,
): Effect.Effect<A, AgentError> =>
  Effect.gen(function* () {
    const jsonc = yield* Effect.promise(() => import("jsonc-parser"))
    const text = saved.replace(/^\uFEFF/, "")
    const at = (offset: number, problem: string, within: Path = []): AgentError => {
      const { line, column, path } = (locate ?? locateIn(text))(offset, within)
      return invalidInput(`${file}:${line}:${column}: ${path.length > 0 ? `${path.join(".")}: ` : ""}${problem}.`)
    }
    if (text.includes("\0")) return yield* at(0, "this is not UTF-8 text; if it is UTF-16, save it again as UTF-8")

    const errors: Array<ParseError> = []
    const [tree, json] = yield* Effect.try({
      try: () => {
        const root = jsonc.parseTree(text, errors, { allowTrailingComma: true })
        return [root, root && structuredClone<unknown>(jsonc.getNodeValue(root))] as const
      },
      catch: () => at(0, "it is nested too deeply"),
    })
    const [error] = errors
    if (error !== undefined) {
      const problem = jsonc.printParseErrorCode(error.error).replace(/\B[A-Z]/g, " $&")
      return yield* at(error.offset, `this is not valid JSON: ${problem.toLowerCase()}`)
    }
    return yield* Effect.mapError(Schema.decodeUnknownEffect(schema)(json), ({ issue }) => {
      const { path, message } = firstIssue(issue)
      // A missing key has no place of its own, so the nearest parent stands in.
      const places = path.map((_, index) => tree && jsonc.findNodeAtLocation(tree, path.slice(0, index + 1)))
      const offset = places.findLast((node) => node !== undefined)?.offset ?? tree?.offset ?? 0
      return at(offset, message, path)
    })
  })
