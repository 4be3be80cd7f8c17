/** What a chat does with each line. */
import { suggestion } from "@caretwire/agent/shared/Nearest"
import { randomUUID } from "node:crypto"
import * as Agent from "@caretwire/agent/Agent"
import type { AgentError } from "@caretwire/agent/AgentError"
import * as Catalog from "@caretwire/agent/Catalog"
import * as Compaction from "@caretwire/agent/Compaction"
import { ConversationStore } from "@caretwire/agent/ConversationStore"
import { Models } from "@caretwire/agent/Models"
import { Mode } from "@caretwire/agent/Planning"
import type * as Policy from "@caretwire/agent/Policy"
import type * as Turn from "@caretwire/agent/Turn"
import * as TurnRecord from "@caretwire/agent/TurnRecord"
import type { Permissions } from "@caretwire/tools/Permissions"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type { Invocation } from "../Command.ts"
import { misuse } from "../failures.ts"
import { aside, compactionLine } from "../output/describe.ts"
import { display, spinner } from "../output/Display.ts"
import type { Screen } from "../output/Screen.ts"
import { table } from "../output/table.ts"
import { modelOf } from "../services.ts"
import { beginTurn, copySession, withModel } from "../sessions.ts"
import type { Input } from "./input.ts"
import { listJobs, stopJob } from "./jobs.ts"
import type { Mentions } from "./Mentions.ts"
import { help, type Line, readLine } from "./slash.ts"
import type { Status } from "./Status.ts"

type Step = Effect.Effect<void, AgentError, Agent.Agent | ConversationStore | Models | Scope.Scope>

export const newName = (): string => `chat-${randomUUID().slice(0, 8)}`

export interface ChatParts {
  readonly screen: Screen
  readonly input: Input
  readonly status: Status
  /** The rules that answer before a person is asked. */
  readonly permissions: Permissions | undefined
  readonly turn: Turn.Options
  readonly mentions: Mentions
}

export class Chat {
  readonly #parts: ChatParts
  #args: Invocation

  constructor(parts: ChatParts, args: Invocation) {
    ;[this.#parts, this.#args] = [parts, args]
    parts.status.model = modelOf(args).model
  }

  take(line: Exclude<Line, { _tag: "Exit" }>): Step {
    if (line._tag === "Prompt") return this.#prompt(line.text)
    if (line._tag === "Mistake") return this.#unknown(line.text)
    const { mentions, turn } = this.#parts
    const background = turn.workspace ? turn.workspace.background : undefined
    switch (line.name) {
      case "help":
        return Effect.map(mentions.skills, (skills) => this.#tell(help(skills)))
      case "mode":
        return Effect.suspend(() => this.#mode(line.argument))
      case "jobs":
        return Effect.map(listJobs(background), this.#tell)
      case "stop":
        return Effect.map(stopJob(background, line.argument), this.#tell)
      case "model":
        return this.#model(line.argument)
      case "compact":
        return this.#compact(line.argument)
      case "rewind":
        return this.#rewind(line.argument || "1")
      case "new":
        return Effect.suspend(() => this.#begin())
      default:
        return this.#undo(line.name, line.argument)
    }
  }

  readonly #tell = (text: string): void => this.#parts.screen.tell(text)

  #say(text: string): Step {
    return Effect.sync(() => this.#tell(text))
  }

  /** It may be a skill. A script's lines are its data, so one that merely looks like a command is sent. */
  #unknown(text: string): Step {
    const { mentions, input } = this.#parts
    return Effect.flatMap(mentions.skills, (skills) => {
      const line = readLine(
        text,
        skills.map(({ name }) => name),
      )
      return line._tag === "Mistake" && input.consent ? this.#say(line.message) : this.#prompt(text)
    })
  }

  /** In a script too, a misspelt mode is an error. */
  #mode(name: string): Step {
    const { status } = this.#parts
    const mode = name === "" ? status.mode : Mode.literals.find((one) => one === name)
    if (mode === undefined) return Effect.fail(misuse(`/mode takes one of ${Mode.literals.join(", ")}.`))
    status.mode = mode
    return this.#say(`The mode is ${mode}.`)
  }

  /** Has the person decide the calls that wait in this conversation, and goes on with their turn. */
  settle(): Step {
    const { input, status, permissions } = this.#parts
    return Effect.gen({ self: this }, function* () {
      const policy = input.consent?.policy(() => {}, permissions)
      if (policy === undefined) return
      const read = ConversationStore.use((store) => store.read(status.conversation))
      // The next turn reports a store that cannot be read.
      const turns = (yield* Effect.orElseSucceed(read, () => undefined))?.turns.values() ?? []
      const waiting = [...turns].findLast(TurnRecord.holdsUp)
      if (waiting === undefined) return
      this.#tell("A suspended turn waits in this conversation.")
      const decisions: Array<[string, Policy.Decision]> = []
      for (const call of TurnRecord.undecided(waiting)) {
        const answer = yield* Effect.orDie(policy({ ...call, needsApproval: true, mustAsk: true }))
        if (answer._tag !== "Suspend") decisions.push([call.id, answer])
      }
      yield* Effect.scoped(this.#run("", { turn: waiting.id, decisions: Object.fromEntries(decisions) }))
    })
  }

  #prompt(text: string): Step {
    return Effect.andThen(this.settle(), this.#run(text))
  }

  #run(text: string, resumed?: Pick<Turn.Options, "turn" | "decisions">): Step {
    const { screen, input, status, permissions, turn, mentions } = this.#parts
    const { steering, consent } = input
    return Effect.gen({ self: this }, function* () {
      const shown = yield* display(screen, { logsCalls: turn.workspace !== undefined, prose: status.markdown })
      yield* beginTurn(this.#args, status.conversation, text, this.#tell)
      const events = Agent.stream({
        ...turn,
        ...modelOf(this.#args),
        conversation: status.conversation,
        prompt: yield* mentions.expand(text),
        ...resumed,
        mode: status.mode,
        steering,
        policy: consent?.policy(shown.markShown, permissions) ?? turn.policy,
        onQuestion: consent?.onQuestion,
        onProposal: consent?.onProposal(shown),
      })
      yield* Stream.runForEachArray(events, (batch) => {
        for (const event of batch) status.note(event)
        return shown.show(batch)
      })
    })
  }

  #model(id: string): Step {
    const { status } = this.#parts
    return Effect.gen({ self: this }, function* () {
      const catalog = yield* Models.use((models) => models.list())
      if (id === "") {
        const rows = Catalog.families(catalog).map(({ models }) => [models.map((model) => model.id).join(" ")])
        return this.#tell(`${table(rows, "  ")}\nThe model is ${status.model || "the default one"}.`)
      }
      const hint = suggestion(
        id,
        catalog.models.map((model) => model.id),
      )
      // The list may lag behind the service, so an unlisted id is still tried.
      const doubt = Catalog.find(catalog, id) === undefined ? ` It is not among the account's models.${hint}` : ""
      ;[this.#args, status.model] = [withModel(this.#args, id), id]
      this.#tell(`The model is now ${id}.${doubt}`)
    })
  }

  #compact(instructions: string): Step {
    const { screen, status } = this.#parts
    return Effect.gen({ self: this }, function* () {
      yield* spinner(screen)
      yield* beginTurn(this.#args, status.conversation, "", this.#tell)
      const options = { model: status.model, instructions: instructions || undefined }
      const report = yield* Compaction.compact(status.conversation, options)
      screen.lines([report === undefined ? aside("There is nothing to compact yet.") : compactionLine(report)])
    })
  }

  #undo(name: "undo" | "redo" | "diff", id: string): Step {
    const { screen, input, turn } = this.#parts
    if (!turn.workspace) return this.#say(`/${name} needs a chat with --workspace DIR.`)
    const options = { root: turn.workspace.environment.folder, turn: id || undefined }
    return Effect.flatMap(
      Effect.promise(() => import("./undo.ts")),
      ({ undoInChat }) => undoInChat(name, options, screen, input),
    )
  }

  #rewind(turns: string): Step {
    const { screen, input, status, turn } = this.#parts
    if (!/^[1-9]\d*$/.test(turns)) return Effect.fail(misuse("/rewind takes a number of turns, from 1."))
    const root = turn.workspace ? turn.workspace.environment.folder : undefined
    return Effect.gen({ self: this }, function* () {
      const { rewind } = yield* Effect.promise(() => import("./rewind.ts"))
      const [conversation, name] = [status.conversation, newName()]
      const prompt = yield* rewind({ conversation, name, turns: Number(turns), root }, screen, input)
      if (prompt === undefined) return
      status.begin(name)
      input.paste?.(prompt)
      yield* copySession(this.#args, conversation, name)
    })
  }

  #begin(): Step {
    const name = newName()
    this.#parts.status.begin(name)
    return this.#say(`Conversation ${name}.`)
  }
}
