/** What `Steps` keeps between steps. `matchStep` decides what a request does with it. */
import type * as Duration from "effect/Duration"
import type { ChatState, HostedTurn } from "./HostedTurn.ts"
import { type Keys, sequelKey } from "./keys.ts"
import { type Chat, type Decision, isRepeatable, matchStep, type Outcome, type Parked } from "./matchStep.ts"
import { Shelf, type ShelfOptions, trim } from "./Shelf.ts"
import { bytesOfPart } from "./size.ts"
import type { Event, Finish } from "./types.ts"

type KeptRun = Parked & { readonly turn: HostedTurn; readonly bytes: number }
type KeptOutcome = Outcome & { readonly events: ReadonlyArray<Event>; readonly bytes: number }
type KeptChat = Chat & { readonly state: ChatState; readonly bytes: number }

export interface MemoryOptions {
  readonly parkTimeout: Duration.Input
  readonly maxParked: number
  readonly maxBytes: number
  readonly fork: ShelfOptions<unknown>["fork"]
  readonly onParkedCount: (change: number) => void
}

/** A step that has ended. `historyBytes` is the size of its request. */
export interface EndedStep {
  readonly keys: Keys
  readonly turn: HostedTurn
  readonly historyBytes: number
  readonly events: ReadonlyArray<Event>
  readonly finish: Finish
  /** Whether the step brought results for which no Run was parked. */
  readonly isResume: boolean
}

/** How long a chat keeps its wire id and checkpoint between turns. */
const CHAT_TIME_TO_LIVE = "1 hour"
/** An open Run holds its history as messages, as JSON blobs and as protobuf blobs. */
const COPIES_IN_A_RUN = 3
const BYTES_PER_EVENT = 64

/** A stop sequence cancels the turn even if calls came before it. Their results then resume from the history. */
export const staysParked = (finish: Finish | undefined): boolean =>
  finish?.reason === "tool-calls" && finish.stopSequence === undefined

export class StepMemory {
  readonly #parked: Shelf<KeptRun>
  readonly #outcomes: Shelf<KeptOutcome>
  readonly #chats: Shelf<KeptChat>
  readonly #maxBytes: number

  constructor({ parkTimeout: timeToLive, maxParked: capacity, maxBytes, fork, onParkedCount: onCount }: MemoryOptions) {
    this.#parked = new Shelf({ capacity, timeToLive, fork, onCount, release: ({ turn }) => turn.close() })
    this.#outcomes = new Shelf({ capacity, timeToLive, fork })
    this.#chats = new Shelf({ capacity, timeToLive: CHAT_TIME_TO_LIVE, fork })
    this.#maxBytes = maxBytes
  }

  /** Decides, and takes out what the decision uses up, so that no two requests get the same Run or chat. */
  claim(keys: Keys): Decision<KeptRun, KeptOutcome, KeptChat> {
    const kept = { parked: this.#parked.items, outcomes: this.#outcomes.items, chats: this.#chats.items }
    const decision = matchStep(kept, keys)
    if (decision._tag === "Continue") this.#parked.take(decision.parked)
    if (decision._tag === "Start" && decision.chat !== undefined) this.#chats.take(decision.chat)
    for (const item of decision.forget) {
      if (item.kind === "parked") this.#parked.discard(item)
      else this.#outcomes.discard(item)
    }
    return decision
  }

  remember({ keys, turn, historyBytes, events, finish, isResume }: EndedStep): void {
    const content = events.filter((event) => event.type === "text" || event.type === "tool-call")
    const callIds = content.filter((part) => part.type === "tool-call").map(({ id }) => id)
    const answered = { keys, sequel: sequelKey(keys.account, keys.history, { role: "assistant", content }) }
    let outputBytes = 0
    for (const event of events)
      if (event.type === "text" || event.type === "thinking" || event.type === "tool-call")
        outputBytes += bytesOfPart(event)

    const hasCalls = callIds.length > 0
    if (isRepeatable(keys, hasCalls)) {
      const bytes = outputBytes + BYTES_PER_EVENT * events.length
      this.#outcomes.put({ ...answered, kind: "outcome", hasCalls, events, bytes })
    }
    const { chat: state } = turn
    if (staysParked(finish)) {
      const bytes = COPIES_IN_A_RUN * historyBytes + outputBytes + state.blobBytes
      const run: KeptRun = { ...answered, kind: "parked", callIds, allowsWeb: turn.allowsWeb, turn, bytes }
      turn.onAbandoned = this.#discarder(run)
      // With more chats than fit, each that resumes would push out the next one to return, and none would ever continue.
      if (isResume && !this.#hasRoomFor(run)) this.#parked.release(run)
      else this.#parked.put(run)
    } else {
      this.#chats.put({ ...answered, kind: "chat", state, bytes: historyBytes + outputBytes + state.blobBytes })
    }
    // Losing a chat costs a checkpoint, and losing a Run a resume. Losing an outcome may have a tool run twice.
    trim([this.#chats, this.#parked, this.#outcomes], this.#maxBytes)
  }

  #hasRoomFor({ bytes }: KeptRun): boolean {
    return !this.#parked.isFull && this.#parked.bytes + this.#outcomes.bytes + bytes <= this.#maxBytes
  }

  /** Made apart, so that the closure does not hold the step's events. */
  #discarder(run: KeptRun): () => void {
    return () => this.#parked.discard(run)
  }

  /** For when the Layer closes, which itself cancels the turns. */
  clear(): void {
    for (const run of this.#parked.items) this.#parked.take(run)
  }
}
