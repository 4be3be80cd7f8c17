/** Which calls are put to a person, what they may answer, and what "always" then covers. The terminal and editors share it. */
import * as Policy from "@caretwire/agent/Policy"
import * as Effect from "effect/Effect"
import * as Permissions from "../Permissions.ts"

/** A call to ask about. "Always" may be offered if it has `rules` or `isChange`. */
export interface Offer {
  readonly call: Policy.Call
  /** The person must see these before they answer. */
  readonly warnings: ReadonlyArray<string>
  /** What "always" would allow. */
  readonly rules: ReadonlyArray<string>
  /** If true, "always" would allow every change to a file that is not protected. */
  readonly isChange: boolean
  readonly offersNetwork: boolean
}

/** `network` is `once`, with the network for that command. */
export type Answer = "once" | "network" | "always" | Extract<Policy.Decision, { _tag: "Decline" }>

/** What `permissions` decide is not asked. */
export type PolicyOf = (
  ask: (offer: Offer) => Effect.Effect<Answer>,
  permissions: Permissions.Permissions | undefined,
) => Policy.Policy

/** An MCP server can do anything, so only a tool that says it merely reads runs unasked. */
const withMcpDoubt = (call: Policy.Call): Policy.Call =>
  call.mcp && call.mcp.hints.readOnlyHint !== true ? { ...call, needsApproval: true } : call

const isUnconfined = ({ needs }: Policy.Call): boolean => needs.includes("unconfined")

/** The question has said so if the command is not confined. */
const yes = (call: Policy.Call): Policy.Decision => (isUnconfined(call) ? Policy.allowWith("unconfined") : Policy.allow)

const offerOf = Effect.fnUntraced(function* (call: Policy.Call): Effect.fn.Return<Offer> {
  return {
    call,
    warnings: [
      isUnconfined(call) ? "It would not be confined: it could do whatever you can." : "",
      call.mcp?.hints.destructiveHint ? "Its server says that it is destructive." : "",
      call.caution ?? "",
    ].filter((text) => text !== ""),
    // "Always" would not cover such a call the next time, and would allow others.
    rules: call.mustAsk ? [] : yield* Permissions.suggest(call),
    isChange: !call.mustAsk && call.access === "write" && !call.needs.includes("protected"),
    offersNetwork: call.access === "shell" && call.name !== "input" && !isUnconfined(call),
  }
})

/** One person's answers, which the policies that it gives share. `inTurn` lets one question through at a time. */
export const make = (inTurn: <A, E>(asking: Effect.Effect<A, E>) => Effect.Effect<A, E>): PolicyOf => {
  const always: Array<string> = []
  let allowsChanges = false

  /** "Always" never covers a protected path. */
  const isSettled = Effect.fnUntraced(function* (call: Policy.Call) {
    if (call.mustAsk) return false
    if (call.access === "write") return allowsChanges && !call.needs.includes("protected")
    const rules = yield* Effect.orDie(Permissions.make({ allow: always }))
    return (yield* rules.policy()({ ...call, needsApproval: true }))._tag === "Allow"
  })

  return (ask, permissions) => {
    const decide = Effect.fnUntraced(function* (call: Policy.Call) {
      // The answer to an earlier question may have covered this call while it waited.
      if (yield* isSettled(call)) return yes(call)
      const offer = yield* offerOf(call)
      const answer = yield* ask(offer)
      if (typeof answer === "object") return answer
      if (answer === "always") {
        allowsChanges ||= offer.isChange
        always.push(...offer.rules)
      }
      return answer === "network" ? Policy.allowWith("network") : yes(call)
    })
    const person: Policy.Policy = Effect.fnUntraced(function* (call) {
      if (call.isApproved || (!call.needsApproval && !isUnconfined(call))) return Policy.allow
      return (yield* isSettled(call)) ? yes(call) : yield* inTurn(decide(call))
    })
    const policy = permissions?.policy(person) ?? person
    return (call) => policy(withMcpDoubt(call))
  }
}
