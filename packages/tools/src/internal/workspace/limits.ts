import { unknownOption } from "@caretwire/agent/shared/Nearest"
import type { WorkspaceError } from "@caretwire/agent/Workspace"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { failure } from "./errors.ts"

type Sizes = Record<"readBytes" | "results" | "outputChars" | "backgroundCommands", number>
type Times<Time> = Record<"searchTime" | "commandTime" | "backgroundTime", Time>
type Given = Sizes & Times<Duration.Input>

/** With the defaults filled in, and times in milliseconds. */
export type ResolvedLimits = Readonly<Sizes & Times<number>>

const millis = (time: Duration.Input): number =>
  Option.match(Duration.fromInput(time), { onNone: () => NaN, onSome: Duration.toMillis })

export const resolveLimits = (given: { readonly [Name in keyof Given]?: Given[Name] | undefined }): Effect.Effect<
  ResolvedLimits,
  WorkspaceError
> => {
  const limits = {
    readBytes: given.readBytes ?? 4 * 1024 * 1024,
    results: given.results ?? 1_000,
    outputChars: given.outputChars ?? 100_000,
    searchTime: millis(given.searchTime ?? "30 seconds"),
    commandTime: millis(given.commandTime ?? "10 minutes"),
    backgroundCommands: given.backgroundCommands ?? 8,
    backgroundTime: millis(given.backgroundTime ?? "2 hours"),
  }
  const problem = unknownOption(given, limits, "workspace.limits.")
  if (problem !== undefined) return Effect.fail(failure("InvalidRequest", problem))
  const [wrong] = Object.entries(limits).find(([, value]) => !(value > 0)) ?? []
  return wrong === undefined
    ? Effect.succeed(limits)
    : Effect.fail(failure("InvalidRequest", `The workspace's limit ${wrong} must be more than 0.`))
}
