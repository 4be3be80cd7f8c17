import * as Secrets from "@caretwire/protocol/shared/Secrets"
import type { ServiceStatus } from "@caretwire/protocol/ServiceStatus"
import type { Service as Transport } from "@caretwire/transport/Transport"
import type { TransportError } from "@caretwire/transport/TransportError"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import * as Stream from "effect/Stream"
import { schemas } from "./decodeFrame.ts"
import type { Attempt, RecordingFile } from "./recordingFile.ts"
import { withoutContent, withoutSecrets } from "./redact.ts"

const endingOf = ({ reason }: TransportError): Attempt["ending"] => {
  if (reason._tag === "Service") return { how: "error", error: reason.service }
  if (reason._tag === "Status") return { how: "error", httpStatus: reason.status, error: reason.service }
  if (reason._tag === "Truncated") return { how: "truncate" }
  return { how: reason._tag === "Malformed" ? "malformed" : "drop" }
}

/** An error's texts may quote the prompt, so they count as content. */
const cleanStatus = (status: ServiceStatus, scrub: ((text: string) => string) | undefined): ServiceStatus => {
  const { code, unknownCode, kind, isRetryable, retryAfterMs, message, title, detail, additionalInfo = {} } = status
  const facts = Object.entries(additionalInfo).flatMap(([name, value]) =>
    scrub ? [[scrub(name), scrub(value)]] : name === "providerStatusCode" && /^\d+$/.test(value) ? [[name, value]] : [],
  )
  const texts = scrub && { message: scrub(message), title: title && scrub(title), detail: detail && scrub(detail) }
  const info = facts.length > 0 && { additionalInfo: Object.fromEntries(facts) }
  // A model id is no content, but any other text in its place could be.
  const successor = status.suggestedModel?.match(/^[\w.-]{1,40}$/)?.[0]
  const suggestedModel = successor && (scrub?.(successor) ?? successor)
  return { code, unknownCode, kind, isRetryable, retryAfterMs, suggestedModel, message: "", ...texts, ...info }
}

export const makeRecorder = (
  transport: Transport,
  keepsContent: boolean,
  given: ReadonlyArray<string>,
): { readonly transport: Transport; readonly recording: () => RecordingFile } => {
  const attempts: Array<{ frames: Array<Attempt["frames"][number]>; ending: Attempt["ending"] }> = []
  const secrets = [...given]

  const duplex: Transport["duplex"] = (call) =>
    Effect.suspend(() => {
      const attempt: (typeof attempts)[number] = { frames: [], ending: { how: "open" } }
      const startedAt = performance.now()
      const add = (from: "client" | "server", payload: Uint8Array): void =>
        void attempt.frames.push({ ms: Math.round(performance.now() - startedAt), from, payload })
      const end = (ending: Attempt["ending"]): Effect.Effect<void> => Effect.sync(() => void (attempt.ending = ending))
      if (call.token !== undefined) secrets.push(Redacted.value(call.token))
      attempts.push(attempt)
      add("client", call.opening)
      const decode: typeof call.decode = (bytes, start, stop) => {
        add("server", bytes.subarray(start, stop))
        return call.decode(bytes, start, stop)
      }
      return transport.duplex({ ...call, decode }).pipe(
        Effect.tapError((error) => end(endingOf(error))),
        Effect.map(({ send, messages }) => ({
          send: (payloads: ReadonlyArray<Uint8Array>) => {
            for (const payload of payloads) add("client", payload)
            return send(payloads)
          },
          messages: messages.pipe(
            Stream.tapError((error) => end(endingOf(error))),
            Stream.onEnd(end({ how: "close" })),
          ),
        })),
      )
    })

  // Cleaned only now, when the token of every attempt is known.
  const clean = ({ frames, ending }: Attempt): Attempt => ({
    frames: withoutSecrets(
      keepsContent
        ? frames
        : frames.map((frame) => ({ ...frame, payload: withoutContent(schemas[frame.from], frame.payload) })),
      secrets,
    ),
    ending: {
      ...ending,
      error: ending.error && cleanStatus(ending.error, keepsContent ? Secrets.scrubber(secrets) : undefined),
    },
  })
  return {
    transport: { ...transport, duplex },
    recording: () => ({
      format: "caretwire-recording",
      version: 1,
      clientVersion: transport.endpoint.clientVersion,
      hasContent: keepsContent,
      attempts: attempts.map(clean),
    }),
  }
}
