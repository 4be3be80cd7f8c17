/** Reads a body of Connect frames into messages and one ending. It does no I/O. */
import * as Envelope from "@caretwire/protocol/Envelope"
import * as ServiceStatus from "@caretwire/protocol/ServiceStatus"
import type { Headers } from "../Http.ts"
import type { DuplexCall } from "./types.ts"
import type { TransportError } from "../TransportError.ts"
import type { Prepared } from "./call.ts"
import { fromService, truncated, undecodable } from "./errors.ts"
import { isGzip } from "./exchange.ts"
import type { Redactor } from "./Redactor.ts"

export class Frames<A> {
  /** Set by the end-stream frame or by the first bad frame. What follows either is ignored. */
  ending: "complete" | TransportError | undefined
  /** Whether the server sent its end-stream frame, with or without an error. */
  hasEndStream = false
  readonly #decoder: Envelope.Decoder
  readonly #redactor: Redactor
  readonly #decode: DuplexCall<A>["decode"]
  #batch: Array<A> = []

  /** Throws if the headers declare a compression that we lack. */
  constructor(call: Prepared, headers: Headers, decode: DuplexCall<A>["decode"]) {
    const options = { maxFrameBytes: call.maxFrameBytes, isGzip: isGzip(call, headers["connect-content-encoding"]) }
    this.#decoder = new Envelope.Decoder(options)
    this.#redactor = call.redactor
    this.#decode = decode
  }

  get missingBytes(): number {
    return this.#decoder.missingBytes
  }

  /** The messages that this range completes, up to the ending. */
  decode(chunk: Uint8Array, from: number, to: number): Array<A> {
    try {
      this.#decoder.push(chunk, this.#visit, from, to)
    } catch (thrown) {
      this.ending ??= undecodable(thrown, this.#redactor)
    }
    const batch = this.#batch
    this.#batch = []
    return batch
  }

  /** The error of a body that ended before its end-stream frame. */
  atEndOfBody(trailers: Headers): TransportError {
    const status = ServiceStatus.fromTrailers(trailers)
    if (status !== undefined) return fromService(status, this.#redactor)
    return truncated(this.#decoder.isMidFrame ? "inside a frame" : "without an end-stream frame")
  }

  readonly #visit: Envelope.Visitor = (bytes, start, end, isEndStream) => {
    if (this.ending !== undefined) return
    if (isEndStream) {
      const status = ServiceStatus.fromEndStream(bytes.subarray(start, end))
      this.ending = status === undefined ? "complete" : fromService(status, this.#redactor)
      this.hasEndStream = true
    } else {
      this.#batch.push(this.#decode(bytes, start, end))
    }
  }
}
