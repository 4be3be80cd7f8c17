/** Makes a server's words fit for an error: secrets are removed first, and only then is the text cut. */
import * as Secrets from "@caretwire/protocol/shared/Secrets"
import type { ServiceStatus } from "@caretwire/protocol/ServiceStatus"

const MAX_INFO_ENTRIES = 64
/** A shorter start of a secret gives nothing away, and may be ordinary text. */
const MIN_PREFIX_LENGTH = 4

export class Redactor {
  readonly #secrets: ReadonlyArray<string>
  readonly maxBytes: number

  constructor(secrets: ReadonlyArray<string>, maxBytes: number) {
    this.#secrets = secrets
    this.maxBytes = maxBytes
  }

  text(text: string): string {
    const scrubbed = Secrets.scrubber(this.#secrets)(text)
    if (Buffer.byteLength(scrubbed) <= this.maxBytes) return scrubbed
    const { read } = new TextEncoder().encodeInto(scrubbed, new Uint8Array(this.maxBytes))
    return scrubbed.slice(0, read)
  }

  /** For a text that broke off, perhaps inside a secret. */
  fragment(text: string): string {
    const overlap = Math.max(0, ...this.#secrets.map((secret) => overlapOf(text, secret)))
    return this.text(overlap === 0 ? text : text.slice(0, -overlap) + Secrets.REDACTED)
  }

  status(status: ServiceStatus): ServiceStatus {
    const { unknownCode, kind, title, detail, additionalInfo, suggestedModel } = status
    const entries = Object.entries(additionalInfo ?? {}).slice(0, MAX_INFO_ENTRIES)
    return {
      ...status,
      message: this.text(status.message),
      ...(unknownCode && { unknownCode: this.text(unknownCode) }),
      ...(kind && { kind: this.text(kind) }),
      ...(title && { title: this.text(title) }),
      ...(detail && { detail: this.text(detail) }),
      ...(suggestedModel && { suggestedModel: this.text(suggestedModel) }),
      ...(additionalInfo && {
        additionalInfo: Object.fromEntries(entries.map(([key, value]) => [this.text(key), this.text(value)])),
      }),
    }
  }

  /** A copy with the name and the message alone, since any other property may hold the reply. */
  error(thrown: unknown): Error {
    const { name, message } = thrown instanceof Error ? thrown : new Error(String(thrown))
    return Object.assign(new Error(this.text(message)), { name })
  }
}

/** The length of the longest start of `secret` with which `text` ends. */
const overlapOf = (text: string, secret: string): number => {
  for (let length = secret.length; length >= MIN_PREFIX_LENGTH; length--) {
    if (text.endsWith(secret.slice(0, length))) return length
  }
  return 0
}
