/** The upload half of the HTTP/1.1 mode. An append may come before its download has, or after that has ended. */
import type * as AiServerV1 from "@caretwire/protocol/shared/AiServerV1"

interface Upload {
  next: bigint
  readonly waiting: Array<Uint8Array>
  receive: ((message: Uint8Array) => void) | undefined
}

const KEPT_UPLOADS = 10_000

export class Appends {
  readonly #uploads = new Map<string, Upload>()

  #upload(requestId: string): Upload {
    const upload = this.#uploads.get(requestId) ?? { next: 0n, waiting: [], receive: undefined }
    // Setting it again moves it to the end, so the longest unused is forgotten first.
    this.#uploads.delete(requestId)
    this.#uploads.set(requestId, upload)
    if (this.#uploads.size > KEPT_UPLOADS) this.#uploads.delete(this.#uploads.keys().next().value ?? "")
    return upload
  }

  /** Throws if the append is out of order. */
  add({ requestId, appendSeqno, data, dataBinary }: AiServerV1.BidiAppendRequest): void {
    const upload = this.#upload(requestId?.requestId ?? "")
    if (appendSeqno !== upload.next++) throw new Error("append_seqno is out of order")
    const message = data === "" ? dataBinary : Buffer.from(data, "hex")
    if (upload.receive === undefined) upload.waiting.push(message)
    else upload.receive(message)
  }

  attach(requestId: string, receive: (message: Uint8Array) => void): void {
    const upload = this.#upload(requestId)
    upload.receive = receive
    for (const message of upload.waiting.splice(0)) receive(message)
  }

  detach(requestId: string): void {
    this.#upload(requestId).receive = () => {}
  }
}
