/** What the parts of `Turns` work with, and the check of its options. */
import type * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type * as Scope from "effect/Scope"
import type * as Agent from "../../Agent.ts"
import type { AgentError } from "../../AgentError.ts"
import type * as ConversationStore from "../../ConversationStore.ts"
import type { Names } from "../../shared/Nearest.ts"
import * as Table from "../../shared/OptionTable.ts"
import type * as TurnEventStore from "../../TurnEventStore.ts"
import type * as Turns from "../../Turns.ts"
import { invalidInput } from "../errors/own.ts"
import type { EventLog } from "./EventLog.ts"

export const DEFAULT_AGENT = "default"

export interface Runtime {
  readonly agent: Agent.Service
  readonly store: ConversationStore.Service
  readonly log: EventLog
  readonly batchMs: number
  readonly agents: ReadonlyMap<string, MakeSetup>
}

export type MakeSetup = (turn: Parameters<Turns.MakeSetup>[0]) => Effect.Effect<Turns.Setup, unknown, Scope.Scope>

export const unknownAgent = ({ agents }: Runtime, name: string): AgentError =>
  invalidInput(
    `No agent is registered as ${JSON.stringify(name)}. This process has: ${[...agents.keys()].join(", ")}. Add it to the agents of the Turns Layer.`,
  )

const { duration, row, shaped } = Table
const areAgents = (value: unknown): boolean =>
  Predicate.isObject(value) && Object.values(value).every((one) => Predicate.isObject(one) || Predicate.isFunction(one))

export const OPTIONS = {
  agents: row(
    shaped<NonNullable<Turns.Options["agents"]>>(
      areAgents,
      "an object of turns' settings, or functions that give them",
    ),
    {},
  ),
  retention: row(duration, 7 * 24 * 3_600_000),
  batchInterval: row(duration, 100),
  pollInterval: row(duration, 250),
  events: row(shaped<TurnEventStore.Service>((value) => Predicate.hasProperty(value, "append"), "a TurnEventStore")),
} satisfies Names<Turns.Options>
