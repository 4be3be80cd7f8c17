/** What the clauses of the stores' contract share. */
import { deepStrictEqual } from "node:assert"
import type { AgentError } from "@caretwire/agent/AgentError"
import type { Entry } from "@caretwire/agent/Conversation"
import type { Service } from "@caretwire/agent/ConversationStore"
import { textOf, user } from "@caretwire/agent/Message"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"

/** By name. `other` is a second client of the same storage, as another process would have. */
export type Clauses = Record<string, (store: Service, other: Service) => Effect.fn.Return<void, unknown, Scope.Scope>>

export const ODD = "nul \0 lone \ud800 lines \n\r\u2028 quotes '\"\\ $1 %s 🦀 \uFEFF"

/** A clone has plain objects, and a `Uint8Array` for a `Buffer`, so a store may give either. */
export const same = (actual: unknown, expected: unknown): void =>
  deepStrictEqual(structuredClone(actual), structuredClone(expected))

export const entry = (text: string, more: Partial<Entry> = {}): Entry => ({
  at: Date.now(),
  messages: [user(text)],
  blobs: [],
  ...more,
})

export const save = (store: Service, name: string, ...entries: Array<Entry>): Effect.Effect<void, AgentError> =>
  Effect.scoped(
    Effect.flatMap(store.lease(name, "wait"), (lease) =>
      Effect.forEach(entries, (next) => lease.append(next), { discard: true }),
    ),
  )

export const texts = (store: Service, name: string): Effect.Effect<Array<string> | undefined, AgentError> =>
  Effect.map(store.read(name), (conversation) => conversation?.messages.map(textOf))

export const reasonOf = <R>(effect: Effect.Effect<unknown, AgentError, R>): Effect.Effect<string, never, R> =>
  Effect.match(effect, { onFailure: (error) => error.reason._tag, onSuccess: () => "no failure" })
