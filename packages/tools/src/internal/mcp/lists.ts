/** The client checks a list as a whole, so its odd entries are mended or left out before it sees them. */
import * as Value from "@caretwire/protocol/Value"
import { isSpecType, type JSONRPCMessage } from "@modelcontextprotocol/client"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Result from "effect/Result"

type Fields = Readonly<Record<string, unknown>>

const fieldsOf = (value: unknown): Fields => (Predicate.isObject(value) ? value : {})

/** Arguments are always an object, so a schema that does not say so may be told. */
const mendSchema = (given: unknown): Fields | undefined => {
  const { type, properties, required, ...rest } = fieldsOf(given)
  if (![type ?? "object"].flat().includes("object")) return undefined
  return {
    type: "object",
    ...(Predicate.isObject(properties) && { properties }),
    ...(Array.isArray(required) && { required: required.filter(Predicate.isString) }),
    ...rest,
  }
}

/** A hint in the wrong form must not make a destructive tool look harmless. */
const mendHints = (given: unknown): Fields => {
  const { destructiveHint } = fieldsOf(given)
  return {
    ...(Predicate.isNotNullish(destructiveHint) && { destructiveHint: true }),
    ...Record.filter(fieldsOf(given), (value, key) => key.endsWith("Hint") && Predicate.isBoolean(value)),
  }
}

/** Only the fields that are used are kept. An output schema is not: the model can use an imperfect result. */
const mendTool = (given: unknown): Result.Result<Fields, string> => {
  const { name, description, inputSchema, annotations, execution, _meta } = fieldsOf(given)
  if (!Predicate.isString(name) || name === "") return Result.fail("A tool is left out, because it has no name.")
  const leftOut = (why: string): Result.Result<never, string> =>
    Result.fail(`The tool ${JSON.stringify(name)} is left out, because ${why}.`)
  const schema = mendSchema(inputSchema)
  if (schema === undefined) return leftOut("its arguments are not an object")
  if (Result.isFailure(Result.try(() => Value.encode(schema)))) return leftOut("its schema is nested too deeply")
  const tool = {
    name,
    ...(Predicate.isString(description) && { description }),
    inputSchema: schema,
    annotations: mendHints(annotations),
    ...(Predicate.isObject(_meta) && { _meta }),
    ...(fieldsOf(execution)["taskSupport"] === "required" && { execution: { taskSupport: "required" } }),
  }
  return isSpecType.Tool(tool) ? Result.succeed(tool) : leftOut("its schema is not valid")
}

const mendResource = (given: unknown): Array<Fields> => {
  const { uri, name, description, mimeType } = fieldsOf(given)
  return Predicate.isString(uri)
    ? [{ uri, name: uri, ...Record.filter({ name, description, mimeType }, Predicate.isString) }]
    : []
}

export const mendLists = (message: JSONRPCMessage, onBadTool: (problem: string) => void): JSONRPCMessage => {
  if (!("result" in message) || "content" in message.result) return message
  const { tools, resources, nextCursor, ...rest } = message.result
  const page = { ...rest, ...(Predicate.isString(nextCursor) && nextCursor !== "" && { nextCursor }) }
  if (Array.isArray(resources)) return { ...message, result: { ...page, resources: resources.flatMap(mendResource) } }
  if (!Array.isArray(tools)) return message
  const mended = tools.map(mendTool)
  for (const { failure } of mended.filter(Result.isFailure)) onBadTool(failure)
  return { ...message, result: { ...page, tools: mended.filter(Result.isSuccess).map(({ success }) => success) } }
}
