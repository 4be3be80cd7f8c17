/** What a command is given, and what it gives back. */
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Failure } from "./failures.ts"
import type { FlagName, flags } from "./usage/flags.ts"

export type ChoiceOf<Name extends FlagName> = (typeof flags)[Name] extends { takes: ReadonlyArray<infer Choice> }
  ? Choice
  : never

/** A command's checked flags and operands. */
export interface Invocation {
  readonly operands: ReadonlyArray<string>
  /** The operands that the command takes, as the help shows them. */
  readonly synopsis: string
  readonly has: (name: FlagName) => boolean
  readonly texts: (name: FlagName) => ReadonlyArray<string>
  readonly text: (name: FlagName) => string | undefined
  readonly choice: <Name extends FlagName>(name: Name) => ChoiceOf<Name> | undefined
  /** A whole number, or a time in milliseconds. */
  readonly number: (name: FlagName) => number | undefined
}

/** A command gives its exit code, or nothing for 0. */
export type Command = (args: Invocation) => Effect.Effect<number | void, Failure, Scope.Scope>
