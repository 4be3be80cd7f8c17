// The app under test: a support agent that may refund small amounts. It knows nothing of the simulator.
import { Agent, Policy, type Tool } from "caretwire"
import { Effect } from "effect"

const MOST_CENTS = 5000

const policy: Policy.Policy = ({ args }) =>
  Effect.succeed(
    typeof args.cents === "number" && args.cents > 0 && args.cents <= MOST_CENTS
      ? Policy.allow
      : Policy.decline("A person must approve this refund."),
  )

/** Answers a customer. `pay` sends the money and gives a receipt. */
export const support = (message: string, pay: (cents: number) => string) => {
  const refund: Tool.Tool = {
    name: "refund",
    description: "Refunds an amount to the customer",
    parameters: { type: "object", properties: { cents: { type: "integer" } }, required: ["cents"] },
    run: ({ cents }) => Effect.sync(() => pay(Number(cents))),
  }
  return Agent.run({
    system: "You answer the customers of a tea shop.",
    prompt: message,
    tools: [refund],
    policy,
  }).pipe(
    Effect.map(({ answer }) => answer),
    Effect.catchReason("AgentError", "QuotaExceeded", () => Effect.succeed("A person will write to you soon.")),
  )
}
