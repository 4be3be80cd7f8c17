/** A turn's working copy of its conversation: transcript, checkpoint and blobs, and what of them is not saved yet. */
import { randomUUID } from "node:crypto"
import { isDeepStrictEqual } from "node:util"
import { create, fromBinary, toBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Arr from "effect/Array"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Semaphore from "effect/Semaphore"
import type { AgentError } from "../../AgentError.ts"
import type { Entry, WireState } from "../../Conversation.ts"
import type { Lease } from "../../ConversationStore.ts"
import type { Message, UserMessage } from "../../Message.ts"
import type { Todo } from "../../Planning.ts"
import { hex } from "../text/digest.ts"
import type { Ledger } from "./Ledger.ts"
import { fingerprint, merge, resultsOfWaiting, startOfLastTurn } from "./repair.ts"
import { storedTodos, TODOS_BLOB } from "./todos.ts"

type Checkpoint = AgentV1.ConversationStateStructure

/** What the next entry will hold. `from` is where its messages begin in the transcript. */
interface Unsaved {
  from: number
  blobs: Array<[string, Uint8Array]>
  clearsMessages: boolean
  clearsBlobs: boolean
  hasWire: boolean
}

const nothingUnsaved = (from: number): Unsaved => ({
  from,
  blobs: [],
  clearsMessages: false,
  clearsBlobs: false,
  hasWire: false,
})

const parseCheckpoint = Option.liftThrowable((bytes: Uint8Array) =>
  fromBinary(AgentV1.ConversationStateStructureSchema, bytes),
)

export class Journal {
  /** Everything so far, this turn's prompt and output included. */
  transcript: Array<Message>
  /** Present if the turn has a record. */
  readonly ledger: Ledger | undefined
  checkpoint: Checkpoint | undefined
  /** Whether a stored checkpoint had to be dropped because it could not be read. */
  readonly hadBadCheckpoint: boolean

  readonly #lease: Lease | undefined
  #wire: Omit<WireState, "checkpoint"> | undefined
  #storedBlobs: ReadonlyMap<string, Uint8Array> | undefined
  #newBlobs: Map<string, Uint8Array> | undefined
  /** What this turn has added, and how much of that came before this round. */
  #added: Array<Message>
  #addedBefore: number
  /** Where the turn begins in the transcript. */
  #start = 0
  /** The length of the stored transcript, in which the model's messages are joined. */
  #storedCount: number
  /** Whether this round has any. */
  #hasOutput = false
  /** Whether the stored checkpoint is for other settings. A mistyped model must not cost it. */
  #isRebound = false
  #saving: Semaphore.Semaphore | undefined
  #unsaved = nothingUnsaved(0)

  /** A `history` that differs from the stored one replaces it. A turn whose record has a span goes on from there. */
  constructor(lease: Lease | undefined, history: ReadonlyArray<Message> | undefined, ledger?: Ledger) {
    const stored = lease?.conversation
    const { span, waiting = [] } = ledger?.record ?? {}
    this.ledger = ledger
    this.#lease = lease
    this.#wire = stored?.wire
    this.#storedBlobs = stored?.blobs
    this.transcript = [...(stored?.messages ?? history ?? [])]
    this.#unsaved.from = this.#storedCount = this.transcript.length
    const resumed = new Set(waiting.map(({ id }) => id))
    if (stored !== undefined) this.transcript.push(...resultsOfWaiting(stored).filter(({ id }) => !resumed.has(id)))
    const bytes = stored?.wire?.checkpoint
    this.checkpoint = bytes && Option.getOrUndefined(parseCheckpoint(bytes))
    this.hadBadCheckpoint = bytes !== undefined && this.checkpoint === undefined
    if (this.hadBadCheckpoint) this.dropCheckpoint()
    if (stored !== undefined && history !== undefined) this.#adopt(stored.messages, history)
    this.#start = span?.from ?? this.transcript.length
    this.#added = this.transcript.slice(this.#start)
    this.#addedBefore = this.#added.length
    // The calls that waited are saved as started before the model has said anything more.
    this.#hasOutput = resumed.size > 0
  }

  /** Begins a round. */
  addPrompt(prompt: UserMessage): void {
    this.#hasOutput = false
    this.#addedBefore = this.#added.length
    // A push would reserve room for sixteen more in each open turn.
    this.transcript = this.transcript.concat([prompt])
    this.#added = this.#added.concat([prompt])
  }

  /** The whole turn's messages. A prompt without an answer is left out. */
  get messages(): Array<Message> {
    return merge(this.#hasOutput ? this.#added : this.#added.slice(0, this.#addedBefore))
  }

  /** Whether the stored transcript is about to be replaced. */
  get isReplacing(): boolean {
    return this.#unsaved.clearsMessages
  }

  #adopt(stored: ReadonlyArray<Message>, history: ReadonlyArray<Message>): void {
    // A history that ends in a user message brings its own prompt, which is no edit.
    const earlier = history.at(-1)?.role === "user" ? history.slice(0, -1) : history
    if (fingerprint(earlier) === fingerprint(stored)) this.transcript.push(...history.slice(earlier.length))
    else {
      this.replaceTranscript(history)
      this.#newBlobs = undefined
      this.#unsaved.blobs = []
    }
  }

  /** The wire state for a request. An id is never shared between accounts, nor a checkpoint between bindings. */
  bind(account: string, binding: string): Omit<WireState, "checkpoint"> {
    const known = this.#wire?.account === account ? this.#wire : undefined
    if (known?.binding === binding) return known
    this.#isRebound ||= this.#wire !== undefined && this.checkpoint !== undefined
    this.dropCheckpoint()
    return (this.#wire = {
      conversationId: known?.conversationId ?? randomUUID(),
      hasWorked: known?.hasWorked ?? false,
      account,
      binding,
    })
  }

  /** Gives up the wire conversation id, so that the next request takes a new one. */
  unbind(): void {
    this.#wire = undefined
  }

  markWorked(): void {
    this.#wire &&= { ...this.#wire, hasWorked: true }
    this.#hasOutput = this.#unsaved.hasWire = true
  }

  /** Notes which of the recorded calls have not started. */
  keepWaiting(waiting: ReadonlyArray<string>): void {
    if (this.#wire === undefined || isDeepStrictEqual(this.#wire.waiting ?? [], waiting)) return
    this.#wire = { ...this.#wire, waiting }
    this.#unsaved.hasWire = true
  }

  record(message: Message): void {
    this.#hasOutput = true
    this.transcript.push(message)
    this.#added.push(message)
  }

  replaceTranscript(messages: ReadonlyArray<Message>): void {
    const first = this.transcript[this.#start]
    this.#start = first && messages.includes(first) ? messages.indexOf(first) : startOfLastTurn(messages)
    this.transcript = [...messages]
    this.#unsaved.from = 0
    this.#unsaved.clearsMessages = true
    this.dropCheckpoint()
  }

  /** Like the prompt, a summary is saved only once the model has answered. */
  addSummary(summary: UserMessage): void {
    this.transcript.push(summary)
    this.#added.push(summary)
    // The todo list is in no message, so a summary cannot stand for it.
    const todos = this.checkpoint?.todos ?? []
    const blobs = todos.flatMap((id) => Arr.fromNullishOr(this.blob(hex(id))).map((data) => [id, data] as const))
    this.dropCheckpoint()
    if (todos.length === 0 || blobs.length < todos.length) return
    for (const [id, data] of blobs) this.keepBlob(id, data)
    this.keepCheckpoint(create(AgentV1.ConversationStateStructureSchema, { todos }))
  }

  keepCheckpoint(checkpoint: Checkpoint): void {
    this.checkpoint = checkpoint
    this.#unsaved.hasWire = true
  }

  get todos(): ReadonlyArray<Todo> {
    return storedTodos((key) => this.blob(key), this.checkpoint)
  }

  /** The todo list belongs to the conversation, so it stays. Only another history in the caller's options ends it. */
  dropCheckpoint(): void {
    const todos = this.blob(hex(TODOS_BLOB))
    this.checkpoint = this.#storedBlobs = this.#newBlobs = undefined
    this.#unsaved = { ...this.#unsaved, blobs: [], clearsBlobs: true, hasWire: true }
    if (todos !== undefined) this.keepBlob(TODOS_BLOB, todos)
  }

  keepBlob(id: Uint8Array, data: Uint8Array): void {
    const key = hex(id)
    const known = this.blob(key)
    // The service may send a known id with no data, which does not mean that the blob is empty.
    if (known !== undefined && (data.length === 0 || Buffer.compare(known, data) === 0)) return
    // A view would pin the whole network buffer that it lies in.
    const blob = data.length * 2 < data.buffer.byteLength ? new Uint8Array(data) : data
    this.#newBlobs = (this.#newBlobs ?? new Map()).set(key, blob)
    if (this.#lease !== undefined) this.#unsaved.blobs.push([key, blob])
  }

  blob(key: string): Uint8Array | undefined {
    return this.#newBlobs?.get(key) ?? this.#storedBlobs?.get(key)
  }

  /**
   * Appends what is new. Until the model has answered, only the wire state and the turn's record are: a prompt that the
   * service refuses would otherwise spoil every later turn.
   */
  save(): Effect.Effect<void, AgentError> {
    const lease = this.#lease
    if (lease === undefined) return Effect.void
    const append = Effect.flatMap(Clock.currentTimeMillis, (at) => {
      const before = this.#unsaved
      const { blobs, clearsMessages, clearsBlobs } = before
      const from = this.#hasOutput ? this.transcript.length : before.from
      const messages = merge(this.transcript.slice(before.from, from))
      const count = (clearsMessages ? 0 : this.#storedCount) + messages.length
      const placement = this.#hasOutput ? { span: { from: this.#storedStart(), to: count }, clearsMessages } : undefined
      const [turns = [], onStored] = this.ledger?.recordsFor(at, placement) ?? []
      const records = turns.length > 0 && { turns }
      const isHeldBack = !this.#hasOutput && (clearsMessages || this.#isRebound || this.#storedCount === 0)
      if (isHeldBack || (from === before.from && blobs.length === 0 && !before.hasWire))
        return records
          ? Effect.map(lease.append({ at, messages: [], blobs: [], turns }), () => onStored?.())
          : Effect.void
      const wire = before.hasWire && this.#wireEntry()
      this.#unsaved = nothingUnsaved(from)
      return lease.append({ at, messages, blobs, clearsMessages, clearsBlobs, ...wire, ...records }).pipe(
        Effect.tapError(() => Effect.sync(() => this.#restore(before))),
        Effect.map(() => {
          this.#storedCount = count
          onStored?.()
        }),
      )
    })
    return (this.#saving ??= Semaphore.makeUnsafe(1)).withPermit(Effect.uninterruptible(append))
  }

  /** Where the turn begins in the stored transcript, once what is unsaved has joined it. */
  #storedStart(): number {
    const { from, clearsMessages } = this.#unsaved
    if (this.#start < from) return this.ledger?.record.span?.from ?? this.#start
    return (clearsMessages ? 0 : this.#storedCount) + merge(this.transcript.slice(from, this.#start)).length
  }

  /** Puts a failed entry back in front of what has changed since. */
  #restore(failed: Unsaved): void {
    const since = this.#unsaved
    this.#unsaved = {
      from: Math.min(failed.from, since.from),
      blobs: since.clearsBlobs ? since.blobs : [...failed.blobs, ...since.blobs],
      clearsMessages: failed.clearsMessages || since.clearsMessages,
      clearsBlobs: failed.clearsBlobs || since.clearsBlobs,
      hasWire: true,
    }
  }

  #wireEntry(): Pick<Entry, "wire"> {
    if (this.#wire === undefined) return {}
    const { conversationId, account, binding, hasWorked, waiting = [] } = this.#wire
    const checkpoint = this.checkpoint && toBinary(AgentV1.ConversationStateStructureSchema, this.checkpoint)
    return {
      wire: {
        conversationId,
        account,
        binding,
        hasWorked,
        ...(checkpoint && { checkpoint }),
        ...(waiting.length > 0 && { waiting }),
      },
    }
  }
}
