/** What a chat does with each line. */
import { suggestion } from "@caretwire/agent/shared/Nearest"
import { randomUUID } from "node:crypto"
import * as Agent from "@caretwire/agent/Agent"
import type { AgentError } from "@caretwire/agent/AgentError"
import * as Catalog from "@caretwire/agent/Catalog"
import * as Compaction from "@caretwire/agent/Compaction"
import type { ConversationStore } from "@caretwire/agent/ConversationStore"
import { Models } from "@caretwire/agent/Models"
import type * as Turn from "@caretwire/agent/Turn"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { aside, compactionLine } from "../output/describe.ts"
import { display, spinner } from "../output/Display.ts"
import type { Screen } from "../output/Screen.ts"
import { table } from "../output/table.ts"
import type { Input } from "./input.ts"
import { help, type Line } from "./slash.ts"

type Step = Effect.Effect<void, AgentError, Agent.Agent | ConversationStore | Models | Scope.Scope>

export const newName = (): string => `chat-${randomUUID().slice(0, 8)}`

export class Chat {
  readonly #screen: Screen
  readonly #input: Input
  #options: Turn.Options & { readonly conversation: string }

  constructor(screen: Screen, input: Input, options: Turn.Options & { readonly conversation: string }) {
    ;[this.#screen, this.#input, this.#options] = [screen, input, options]
  }

  get conversation(): string {
    return this.#options.conversation
  }

  take(line: Exclude<Line, { _tag: "Exit" }>): Step {
    if (line._tag === "Prompt") return this.#prompt(line.text)
    // A script's lines are its data, and one that merely looks like a command is sent.
    if (line._tag === "Mistake")
      return this.#input.consent === undefined
        ? this.#prompt(line.text)
        : Effect.sync(() => this.#screen.tell(line.message))
    if (line.name === "model") return this.#model(line.argument)
    if (line.name === "undo" || line.name === "redo" || line.name === "diff")
      return this.#undo(line.name, line.argument)
    if (line.name === "compact") return this.#compact(line.argument)
    return Effect.sync(() => (line.name === "new" ? this.#begin() : this.#screen.tell(help())))
  }

  #prompt(prompt: string): Step {
    const { steering, consent, permissions } = this.#input
    return Effect.flatMap(display(this.#screen, { logsCalls: this.#options.workspace !== undefined }), (shown) => {
      const policy = consent?.policy((id) => shown.markShown(id), permissions) ?? this.#options.policy
      const events = Agent.stream({ ...this.#options, prompt, steering, policy, onQuestion: consent?.onQuestion })
      return Stream.runForEachArray(events, shown.show)
    })
  }

  #model(id: string): Step {
    return Effect.gen({ self: this }, function* () {
      const catalog = yield* Models.use((models) => models.list())
      if (id === "") {
        const rows = Catalog.families(catalog).map(({ models }) => [models.map((model) => model.id).join(" ")])
        return this.#screen.tell(`${table(rows, "  ")}\nThe model is ${this.#options.model || "the default one"}.`)
      }
      const hint = suggestion(
        id,
        catalog.models.map((model) => model.id),
      )
      // The list may lag behind the service, so an unlisted id is still tried.
      const doubt = Catalog.find(catalog, id) === undefined ? ` It is not among the account's models.${hint}` : ""
      this.#options = { ...this.#options, model: id }
      this.#screen.tell(`The model is now ${id}.${doubt}`)
    })
  }

  #compact(instructions: string): Step {
    const { conversation, model } = this.#options
    return Effect.gen({ self: this }, function* () {
      yield* spinner(this.#screen)
      const report = yield* Compaction.compact(conversation, { model, instructions: instructions || undefined })
      this.#screen.lines([report === undefined ? aside("There is nothing to compact yet.") : compactionLine(report)])
    })
  }

  #undo(name: "undo" | "redo" | "diff", turn: string): Step {
    const { workspace } = this.#options
    if (!workspace) return Effect.sync(() => this.#screen.tell(`/${name} needs a chat with --workspace DIR.`))
    const options = { root: workspace.environment.folder, turn: turn || undefined }
    return Effect.flatMap(
      Effect.promise(() => import("./undo.ts")),
      ({ undoInChat }) => undoInChat(name, options, this.#screen, this.#input),
    )
  }

  #begin(): void {
    this.#options = { ...this.#options, conversation: newName() }
    this.#screen.tell(`Conversation ${this.#options.conversation}.`)
  }
}
