/**
 * The turn's own credentials, where a workspace's files or output hold them. The model, the events and the history get
 * a stand-in, and a write to a file that holds the secret gets the secret back.
 */
import type { AccessToken } from "@caretwire/auth/Credentials"
import * as Secrets from "@caretwire/protocol/shared/Secrets"
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"

/** A shorter secret is a test's placeholder, and would match ordinary words. */
export const MIN_SECRET_LENGTH = 20

/** A copy of plain data, with each string changed. */
export function mapStrings<A>(data: A, change: (text: string) => string): A
export function mapStrings(data: unknown, change: (text: string) => string): unknown {
  if (typeof data === "string") return change(data)
  if (Array.isArray(data)) return data.map((item) => mapStrings(item, change))
  if (!Predicate.isObject(data) || Object.getPrototypeOf(data) !== Object.prototype) return data
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, mapStrings(value, change)]))
}

export class KnownSecrets {
  #tokens: ReadonlyArray<AccessToken> | undefined
  #standIns: ReadonlyArray<Secrets.StandIn> | undefined

  /** A token that was replaced stays a secret. */
  add(token: AccessToken | undefined): void {
    if (token === undefined || token === this.#tokens?.at(-1)) return
    this.#tokens = [...(this.#tokens ?? []), token]
    this.#standIns = undefined
  }

  get #all(): ReadonlyArray<Secrets.StandIn> {
    return (this.#standIns ??= Secrets.standIns(
      (this.#tokens ?? [])
        .flatMap(({ value, apiKey }) => (apiKey ? [value, apiKey] : [value]).map(Redacted.value))
        .filter((secret) => secret.length >= MIN_SECRET_LENGTH),
    ))
  }

  conceal<A>(data: A): A {
    return mapStrings(data, (text) =>
      this.#all.reduce((rest, { secret, standIn }) => rest.replaceAll(secret, standIn), text),
    )
  }

  /** Only into a file that has the secret, so that the model cannot put it anywhere else. */
  restore(text: string, file: string): string {
    return this.#all.reduce(
      (rest, { secret, standIn }) => (file.includes(secret) ? rest.replaceAll(standIn, () => secret) : rest),
      text,
    )
  }
}
