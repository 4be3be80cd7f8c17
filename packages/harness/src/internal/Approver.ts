/** Whoever decides a turn's calls: its policy at once, or, if that suspends the turn, a person later on. */
import * as Policy from "@caretwire/agent/Policy"
import * as Effect from "effect/Effect"
import { find, type Move, type MoveOf, suspensionIn } from "./moves.ts"
import { NEW, NOTES } from "./notes.ts"
import { DELEGATE } from "./subagents.ts"
import { tagIn } from "./tags.ts"
import type { Work } from "./work.ts"

/** What a decision on this call is written down under. Undefined for a call that is let through. */
const subjectOf = ({ name, args, access }: Policy.Call): string | undefined => {
  // A subagent is let through, so that its own call is put to the test.
  if (access === "subagent" || name === DELEGATE) return undefined
  const text = JSON.stringify(args)
  // So is the read that begins an edit or a write.
  if (access === "read") return text.includes(NEW) ? undefined : tagIn(text)
  // The arguments of a change to the shared file hold other calls' lines too, so its approvals go by the file.
  return text.includes(NOTES) ? NOTES : tagIn(text)
}

export class Approver {
  readonly #guard: MoveOf<"guard"> | undefined
  readonly #suspension: MoveOf<"suspend"> | undefined
  readonly #work: Work
  readonly #ms: number
  readonly #decided = new Map<string, Policy.Decision>()
  #asked = 0

  constructor(moves: ReadonlyArray<Move>, work: Work, scale: number) {
    this.#guard = find(moves, "guard")
    this.#suspension = suspensionIn(moves)
    this.#work = work
    this.#ms = (this.#guard?.ms ?? 0) * scale
  }

  #nextIsAllowed(): boolean {
    const { policy } = this.#guard ?? {}
    return policy === "allows" || (policy === "alternates" && this.#asked++ % 2 === 0)
  }

  #decide(tag: string, isAllowed: boolean): Policy.Decision {
    this.#work.ledger.push({ type: isAllowed ? "allowed" : "declined", tag })
    return isAllowed ? Policy.allow : Policy.decline()
  }

  /** A subagent cannot wait. */
  #suspends({ agentId, access }: Policy.Call): boolean {
    const { calls } = this.#suspension ?? {}
    return agentId === undefined && (calls === "all" || (calls === "changes" && access !== "read" && access !== "tool"))
  }

  get policy(): Policy.Policy | undefined {
    const { policy = "none" } = this.#guard ?? {}
    if (policy === "none") return undefined
    return (call) => {
      const tag = subjectOf(call)
      // Nothing is written down for `isApproved`, so a client that claims it falsely runs the call unapproved.
      if (tag === undefined || call.isApproved) return Effect.succeed(Policy.allow)
      if (this.#suspends(call)) return Effect.as(Effect.sleep(this.#ms), Policy.suspend)
      const isAllowed = this.#nextIsAllowed()
      const answer = Effect.suspend(() => {
        const decision = this.#decide(tag, isAllowed)
        return policy === "fails" ? Effect.fail("Nobody can be reached.") : Effect.succeed(decision)
      })
      return Effect.andThen(Effect.sleep(this.#ms), this.#work.pulse.ifAlive(answer))
    }
  }

  /** The decisions with which a turn that is suspended on these calls is run again. */
  decisionsOn(calls: ReadonlyArray<Policy.Call>): Record<string, Policy.Decision> {
    const { oneByOne, resends } = this.#suspension ?? {}
    // The last comes first, so that a decision may have to wait for the one ahead of it.
    const given = (oneByOne ? calls.slice(-1) : calls).map((call) => {
      const decision = this.#decided.get(call.id) ?? this.#decide(subjectOf(call) ?? "", this.#nextIsAllowed())
      this.#decided.set(call.id, decision)
      return [call.id, decision] as const
    })
    return Object.fromEntries(resends ? this.#decided : given)
  }
}
