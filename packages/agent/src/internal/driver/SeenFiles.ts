/** Which of a conversation's reads and writes the model knew of when it asked for a call. */
import * as HashMap from "effect/HashMap"
import * as Option from "effect/Option"
import type { SeenNote } from "../../Message.ts"
import type * as Workspace from "../../Workspace.ts"
import { noteOf, recall } from "../builtins/seenNotes.ts"
import type { Journal } from "../history/Journal.ts"
import type { State } from "../machine/types.ts"

interface Turn {
  readonly journal: Journal
  readonly state: State
}

/** What one call gives its workspace, and the note for its result. */
export interface CallSight {
  readonly seen: Workspace.Seen
  readonly note: () => SeenNote | undefined
}

export class SeenFiles {
  readonly #driver: Turn
  /** For each read of this turn, its id and the calls that the model had asked for before it could have the result. */
  #reads: Map<SeenNote, { readonly id: string; readonly underWay: ReadonlySet<string> }> | undefined

  constructor(driver: Turn) {
    this.#driver = driver
  }

  /** From the whole transcript: a summary changes what the model reads, but not what it has read. */
  #recorded(): Array<SeenNote> {
    return this.#driver.journal.transcript.flatMap((message) => {
      // An edit that ended at its own read has shown the model nothing.
      const wasShown = message.role === "tool" && (message.name === "read" || !message.isError)
      return (wasShown && message.memo?.seen) || []
    })
  }

  /** Of reads that are answered and not yet recorded. The read inside an edit goes to the service, not to the model. */
  #pending(): Array<SeenNote> {
    const { heldReads } = this.#driver.state.turn
    return heldReads.flatMap(({ hold, settlement }) => (hold === "may-be-edit" && settlement.seen) || [])
  }

  /** An edit whose write is still to come is a held read. */
  #underWay(): Set<string> {
    const { open, heldReads } = this.#driver.state.turn
    return new Set([...HashMap.keys(open), ...heldReads.map(({ call }) => call.id)])
  }

  forCall(id: string, isRead: boolean): CallSight {
    const ownRead = Option.getOrUndefined(HashMap.get(this.#driver.state.turn.open, id))?.ownRead
    let shown: readonly [path: string, lines: ReadonlyArray<string>] | undefined
    const get: Workspace.Seen["get"] = (path) => {
      const isTooLate = (note: SeenNote): boolean => {
        const read = isRead ? undefined : this.#reads?.get(note)
        return read !== undefined && (read.id === ownRead || read.underWay.has(id))
      }
      return recall([...this.#recorded(), ...this.#pending()], path, isTooLate)
    }
    return {
      seen: { get, set: (...file) => void (shown = file) },
      note: () => {
        const note = shown && noteOf(...shown, this.#recorded(), this.#pending())
        if (note && isRead) (this.#reads ??= new Map()).set(note, { id, underWay: this.#underWay() })
        return note
      },
    }
  }
}
