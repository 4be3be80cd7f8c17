/** Reading and writing Node's HTTP messages: a bounded body, JSON, and server-sent events with backpressure. */
import type { IncomingMessage, ServerResponse } from "node:http"
import * as Effect from "effect/Effect"
import { parseJson } from "@caretwire/agent/shared/HostParts"
import { type Refusal, refusal } from "./Refusal.ts"

export const readJson = (request: IncomingMessage, maxBytes: number): Effect.Effect<unknown, Refusal> =>
  Effect.callback((resume) => {
    const tooLarge = Effect.fail(refusal(413, "request_too_large", `The body is larger than ${maxBytes} bytes.`))
    if (Number(request.headers["content-length"]) > maxBytes) return resume(tooLarge)
    const chunks: Array<Buffer> = []
    let size = 0
    // Past the limit the rest is read and dropped: a client that is cut off while it writes never sees the answer.
    request.on("data", (chunk: Buffer) => {
      size += chunk.length
      if (size <= maxBytes) return void chunks.push(chunk)
      chunks.length = 0
      resume(tooLarge)
    })
    request.once("end", () => {
      const body = parseJson(new TextDecoder().decode(Buffer.concat(chunks.splice(0))))
      resume(
        body === undefined ? Effect.fail(refusal(400, "invalid_json", "The body is not JSON.")) : Effect.succeed(body),
      )
    })
  })

export const sendJson = (
  response: ServerResponse,
  status: number,
  body: unknown,
  headers: Refusal["headers"] = {},
): void => void response.writeHead(status, { ...headers, "content-type": "application/json" }).end(JSON.stringify(body))

const event = (data: unknown): string => `data: ${JSON.stringify(data)}\n\n`

/** The head waits for the first events, so that a failure before any output still has its own status. */
export const sendEvents = (response: ServerResponse, events: ReadonlyArray<unknown>): Effect.Effect<void> =>
  Effect.callback((resume) => {
    if (!response.headersSent) {
      response.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-cache" })
    }
    if (response.write(events.map(event).join(""))) resume(Effect.void)
    else response.once("drain", () => resume(Effect.void))
  })

export const endEvents = (response: ServerResponse): void => void response.end("data: [DONE]\n\n")

/** In mid-stream the failure is an event, because OpenAI's client takes a stream that is merely cut for a success. */
export const sendRefusal = (response: ServerResponse, { status, headers, error }: Refusal): void => {
  if (response.destroyed || response.writableEnded) return
  if (response.headersSent) response.end(event({ error }))
  else sendJson(response, status, { error }, headers)
}
