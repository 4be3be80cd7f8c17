/** What a chat carries from one turn to the next. Each has a store of its own, so that letting go of it frees it all. */
import * as Effect from "effect/Effect"
import type * as ConversationStore from "../../ConversationStore.ts"
import { makeMemoryStore } from "../store/memoryStore.ts"

export class ChatState {
  static readonly NAME = "chat"

  /** Holds the wire id, the checkpoint and its blobs under {@link NAME}. */
  readonly store: ConversationStore.Service
  /** The size of the blobs that the service has had us keep. */
  blobBytes = 0
  /** See `TokenCount`. */
  tokenCorrection = 0

  constructor() {
    const store = makeMemoryStore({})
    this.store = {
      ...store,
      lease: (name, whenBusy) =>
        Effect.map(store.lease(name, whenBusy), (lease) => ({
          ...lease,
          append: (entry) => {
            if (entry.clearsBlobs) this.blobBytes = 0
            for (const [, blob] of entry.blobs) this.blobBytes += blob.length
            return lease.append(entry)
          },
        })),
    }
  }
}
