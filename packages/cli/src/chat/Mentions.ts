/** What a message may name: a command, a skill, a rule or a file. */
import type * as Workspace from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import type { Screen } from "../output/Screen.ts"
import type { Completion } from "../terminal/Editor.ts"
import { complete } from "./complete.ts"
import { COMMAND_NAMES, type Line, readLine } from "./slash.ts"

export class Mentions {
  readonly #workspace: Workspace.Service | undefined

  constructor(workspace: Workspace.Service | undefined, _screen: Screen) {
    this.#workspace = workspace
  }

  readonly read = (line: string): Line => readLine(line)

  readonly expand = (text: string): Effect.Effect<string> => Effect.succeed(text)

  complete(before: string): Effect.Effect<Completion | undefined> {
    return complete(before, before.trimStart().includes(" ") ? [] : COMMAND_NAMES, this.#workspace)
  }
}
