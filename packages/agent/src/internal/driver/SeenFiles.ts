/** Which of a conversation's reads and writes the model knew of when it asked for a call. */
import * as Effect from "effect/Effect"
import * as HashMap from "effect/HashMap"
import * as Option from "effect/Option"
import type { SeenNote } from "../../Message.ts"
import type * as Seen from "../../shared/Seen.ts"
import type * as Workspace from "../../Workspace.ts"
import { noteOf, recall } from "../builtins/seenNotes.ts"
import type { Journal } from "../history/Journal.ts"
import type { OpenCall } from "../machine/callTypes.ts"
import type { State } from "../machine/types.ts"
import { cutOffsIn, viewAtCutOff } from "./cutOffChanges.ts"

interface Turn {
  readonly journal: Journal
  readonly state: State
}

/** What one call gives its workspace, and the note for its result. */
export interface CallSight {
  readonly seen: Workspace.Seen
  /** Must run before `seen` is used. It finds what a change that was cut off says of the call's file. */
  readonly aimAt: (workspace: Workspace.Service, path: string) => Effect.Effect<void>
  /** The view that the call has left. */
  readonly shown: () => ReadonlyArray<string> | undefined
  readonly note: () => SeenNote | undefined
}

export class SeenFiles {
  readonly #driver: Turn
  /** For each read of this turn, which calls cannot have been asked for with its result in view. */
  #reads: Map<SeenNote, (call: OpenCall) => boolean> | undefined

  constructor(driver: Turn) {
    this.#driver = driver
  }

  /** From the whole transcript: a summary changes what the model reads, but not what it has read. */
  #recorded(): Array<SeenNote> {
    return this.#driver.journal.transcript.flatMap((message) => (message.role === "tool" && message.memo?.seen) || [])
  }

  /** Of reads that are answered and not yet recorded. The read inside an edit goes to the service, not to the model. */
  #pending(): Array<SeenNote> {
    const { heldReads } = this.#driver.state.turn
    return heldReads.flatMap(({ hold, settlement }) => (hold === "may-be-edit" && settlement.seen) || [])
  }

  /** The calls that the model has asked for by now. An edit whose write is still to come is a held read, or has a place. */
  #askedBefore(readId: string): (call: OpenCall) => boolean {
    const { state } = this.#driver
    const { open, heldReads, attempt } = state.turn
    const underWay = new Set([...HashMap.keys(open), ...heldReads.map(({ call }) => call.id)])
    const moves = "run" in state ? state.run.moves : -1
    return ({ call, place, ownRead }) =>
      ownRead === readId ||
      underWay.has(call.id) ||
      (attempt === this.#driver.state.turn.attempt && place.order <= moves)
  }

  #atCutOff(workspace: Workspace.Service, path: string): Effect.Effect<Seen.View | undefined> {
    const { journal, state } = this.#driver
    const open = [...HashMap.values(state.turn.open), ...state.turn.kept].map(({ call }) => call)
    const cutOffs = cutOffsIn(journal.transcript, open)
    return cutOffs.length === 0 ? Effect.undefined : viewAtCutOff(workspace, cutOffs, path)
  }

  forCall(id: string, isRead: boolean): CallSight {
    const call = Option.getOrUndefined(HashMap.get(this.#driver.state.turn.open, id))
    let shown: readonly [path: string, lines: ReadonlyArray<string>] | undefined
    let atCutOff: Seen.View | undefined
    const get: Workspace.Seen["get"] = (path) => {
      const isTooLate = (note: SeenNote): boolean =>
        !isRead && call !== undefined && this.#reads?.get(note)?.(call) === true
      return recall([...this.#recorded(), ...this.#pending()], path, isTooLate) ?? atCutOff
    }
    return {
      seen: { get, set: (...file) => void (shown = file) },
      aimAt: (...file) => Effect.map(this.#atCutOff(...file), (view) => void (atCutOff = view)),
      shown: () => shown?.[1],
      note: () => {
        const note = shown && noteOf(...shown, this.#recorded(), this.#pending())
        if (note && isRead) (this.#reads ??= new Map()).set(note, this.#askedBefore(id))
        return note
      },
    }
  }
}
