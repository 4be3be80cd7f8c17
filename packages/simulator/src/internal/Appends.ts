/** The upload half of the HTTP/1.1 mode. An append may come before its download has, or after that has ended. */
import type * as AiServerV1 from "@caretwire/protocol/shared/AiServerV1"
import { LRUCache } from "lru-cache"

interface Upload {
  next: bigint
  /** Appends that overtook an earlier one. */
  readonly early: Map<bigint, Uint8Array>
  readonly waiting: Array<Uint8Array>
  receive: ((message: Uint8Array) => void) | undefined
}

const KEPT_UPLOADS = 10_000
/** Far more than the 16 appends that clients keep in flight. */
const MAX_AHEAD = 1024n

export class Appends {
  readonly #uploads = new LRUCache<string, Upload>({
    // With `max`, each simulator would allocate all its slots at once.
    maxSize: KEPT_UPLOADS,
    sizeCalculation: () => 1,
    memoMethod: () => ({ next: 0n, early: new Map(), waiting: [], receive: undefined }),
  })

  /** Passes appends on in the order of their numbers. Throws if a number is repeated or far ahead. */
  add({ requestId, appendSeqno, data, dataBinary }: AiServerV1.BidiAppendRequest): void {
    const upload = this.#uploads.memo(requestId?.requestId ?? "")
    if (appendSeqno < upload.next || appendSeqno > upload.next + MAX_AHEAD || upload.early.has(appendSeqno))
      throw new Error("append_seqno is out of order")
    upload.early.set(appendSeqno, data === "" ? dataBinary : Buffer.from(data, "hex"))
    for (let message; (message = upload.early.get(upload.next)) !== undefined;) {
      upload.early.delete(upload.next++)
      if (upload.receive === undefined) upload.waiting.push(message)
      else upload.receive(message)
    }
  }

  attach(requestId: string, receive: (message: Uint8Array) => void): void {
    const upload = this.#uploads.memo(requestId)
    upload.receive = receive
    for (const message of upload.waiting.splice(0)) receive(message)
  }

  detach(requestId: string): void {
    this.#uploads.memo(requestId).receive = () => {}
  }
}
