/** The skills, rules and files that a message may name. */
import type { Service } from "@caretwire/agent/Workspace"
import type { Name } from "@caretwire/tools/Project"
import * as Effect from "effect/Effect"
import { aside } from "../output/describe.ts"
import type { Screen } from "../output/Screen.ts"
import type { Completion } from "../terminal/Editor.ts"
import { complete } from "./complete.ts"
import { COMMAND_NAMES } from "./slash.ts"

const COMPLETION_TIMEOUT = "2 seconds"

const loadProject = Effect.promise(() => import("@caretwire/tools/Project"))

/** Nothing here fails: the turn reports a project that cannot be read. */
export class Mentions {
  readonly #workspace: Service | undefined
  readonly #screen: Screen

  constructor(workspace: Service | undefined, screen: Screen) {
    ;[this.#workspace, this.#screen] = [workspace, screen]
  }

  /** They are read each time, since the model or the user may add one. */
  readonly #names: Effect.Effect<ReadonlyArray<Name>> = Effect.gen({ self: this }, function* () {
    return this.#workspace === undefined ? [] : yield* (yield* loadProject).names(this.#workspace)
  }).pipe(Effect.orElseSucceed(() => []))

  readonly skills: Effect.Effect<ReadonlyArray<Name>> = Effect.map(this.#names, (names) =>
    names.filter(({ name }) => name.startsWith("/")),
  )

  /** The message as the model gets it. The person is told what was attached. */
  readonly expand = (text: string): Effect.Effect<string> =>
    Effect.gen({ self: this }, function* () {
      if (this.#workspace === undefined) return text
      const { prompt, attached, warnings } = yield* (yield* loadProject).expand(this.#workspace, text)
      const inside = `${this.#workspace.environment.folder}/`
      const paths = attached.map((path) => (path.startsWith(inside) ? path.slice(inside.length) : path))
      this.#screen.lines([...(paths.length > 0 ? [`attached: ${paths.join(", ")}`] : []), ...warnings].map(aside))
      return prompt
    }).pipe(Effect.orElseSucceed(() => text))

  complete(before: string): Effect.Effect<Completion | undefined> {
    const commands = /\s/.test(before.trimStart()) ? [] : COMMAND_NAMES
    return Effect.flatMap(this.#names, (names) =>
      complete(before, [...commands, ...names.map(({ name }) => name)], this.#workspace),
    ).pipe(Effect.timeoutOrElse({ duration: COMPLETION_TIMEOUT, orElse: () => Effect.undefined }))
  }
}
