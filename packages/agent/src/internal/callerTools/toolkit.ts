/** Translates the tools of an `effect/ai` Toolkit into ours. */
import * as AiError from "effect/ai/AiError"
import type * as Prompt from "effect/ai/Prompt"
import * as AiTool from "effect/ai/Tool"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import type { Content } from "../../Message.ts"
import * as ImageType from "../../shared/ImageType.ts"
import { checkedByTool } from "./checkArguments.ts"
import { asText, type Output, output, report } from "./toolOutput.ts"

type Result = Pick<AiTool.HandlerResult<AiTool.Any>, "encodedResult" | "isFailure" | "preliminary" | "modelOutput">

export const define = (
  tool: AiTool.Any,
): { description: string | undefined; parameters: Record<string, unknown>; isReadOnly: boolean } => ({
  description: AiTool.getDescription(tool),
  parameters: checkedByTool(AiTool.getJsonSchema(tool)),
  isReadOnly: Context.get(tool.annotations, AiTool.Readonly),
})

/** `AiTool.Any` forgets which services a tool's Schemas need. They are among `R`, its handler's. */
const jsonCodec = <R>(schema: Schema.Constraint): Schema.Codec<unknown, unknown, R, R> =>
  Schema.toCodecJson(schema) as Schema.Codec<unknown, unknown, R, R>

/** Arguments that do not decode need no approval: the handler refuses them, and tells the model why. */
export const needsApproval = <R>(
  tool: AiTool.Any,
  asks: (params: unknown, context: AiTool.NeedsApprovalContext) => boolean | Effect.Effect<boolean>,
  args: Schema.JsonObject,
  toolCallId: string,
): Effect.Effect<boolean, never, R> =>
  Effect.matchEffect(Schema.decodeUnknownEffect(jsonCodec<R>(tool.parametersSchema))(args), {
    onFailure: () => Effect.succeed(false),
    onSuccess: (params) => {
      const answer = asks(params, { toolCallId, messages: [] })
      return Effect.isEffect(answer) ? answer : Effect.succeed(answer)
    },
  })

export const handle = <R>(
  tool: AiTool.Any,
  results: Effect.Effect<Stream.Stream<Result, unknown, R>, unknown, R>,
): Effect.Effect<Output | string, unknown, R> =>
  Stream.unwrap(results).pipe(
    Stream.tap(({ preliminary, encodedResult }) => (preliminary ? report(asText(encodedResult)) : Effect.void)),
    Stream.runLast,
    Effect.map(Option.match({ onNone: () => "", onSome: toOutput })),
    Effect.catch((failure) => (AiError.isAiError(failure) ? Effect.fail(failure) : declared<R>(tool, failure))),
  )

/** A failure of the tool's own type goes to the model with its fields. */
const declared = <R>(tool: AiTool.Any, failure: unknown): Effect.Effect<Output, unknown, R> =>
  Effect.mapBoth(Schema.encodeUnknownEffect(jsonCodec<R>(tool.failureSchema))(failure), {
    onFailure: () => failure,
    onSuccess: (encoded) => output(encoded, true),
  })

const toOutput = ({ modelOutput, encodedResult, isFailure }: Result): Output =>
  modelOutput === undefined ? output(encodedResult, isFailure) : { content: modelOutput.map(toPart), isError: false }

const toPart = (part: Prompt.ToolModelOutputPart): Content[number] => {
  if (part.type === "text") return { type: "text", text: part.text }
  const { mediaType, data } = part
  if (data instanceof URL && data.protocol !== "data:") return { type: "text", text: `[${mediaType}] ${data.href}` }
  const bytes = data instanceof Uint8Array ? data : Buffer.from(String(data).replace(/^data:[^,]*,/, ""), "base64")
  const image = { type: "image", mediaType: ImageType.ofFile(mediaType, bytes), data: bytes } as const
  if (image.mediaType.startsWith("image/")) return image
  const isText = mediaType.startsWith("text/") || mediaType.endsWith("json")
  return {
    type: "text",
    text: isText ? new TextDecoder().decode(bytes) : `[A file of ${bytes.length} bytes, of the type ${mediaType}]`,
  }
}
