/** One conversation in an editor: its model and mode, its turns, and its questions to the user. */
import { randomUUID } from "node:crypto"
import { isDeepStrictEqual } from "node:util"
import type * as Protocol from "@agentclientprotocol/sdk"
import * as Agent from "@caretwire/agent/Agent"
import type { AgentError } from "@caretwire/agent/AgentError"
import type { AgentEvent, ToolCall, Usage } from "@caretwire/agent/AgentEvent"
import * as Catalog from "@caretwire/agent/Catalog"
import type { Conversation } from "@caretwire/agent/Conversation"
import { type Handler, Mode } from "@caretwire/agent/Planning"
import * as Policy from "@caretwire/agent/Policy"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import * as Project from "@caretwire/tools/Project"
import * as Asking from "@caretwire/tools/shared/Asking"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Semaphore from "effect/Semaphore"
import * as Stream from "effect/Stream"
import * as Struct from "effect/Struct"
import type { Choices, Services, Setup } from "./Options.ts"
import type { Client } from "./Client.ts"
import { stopReasonOf } from "./errors.ts"
import { type Choice, choicesOf, PROPOSAL_CHOICES, proposalOf, questionOf } from "./permission.ts"
import { promptOf } from "./prompt.ts"
import { type Settings, settingsOf } from "./settings.ts"
import { keyOf, Timeline } from "./Timeline.ts"

/** The settings of one model do not go with another. */
const VARIANT = ["effort", "fast", "maxMode", "context", "modelParameters"] as const

const mayChange = ({ access, mcp }: Policy.Call): boolean =>
  access === "write" || access === "shell" || (access === "tool" && mcp !== undefined && !mcp.hints.readOnlyHint)

export class Session {
  readonly #client: Client
  readonly #setup: Setup
  readonly #catalog: Catalog.Catalog
  readonly #timeline: Timeline
  readonly #turns = Semaphore.makeUnsafe(1)
  /** `beforeTurn` and `keep` may write the same record. */
  readonly #storing = Semaphore.makeUnsafe(1)
  readonly #policyOf = Asking.make(Semaphore.makeUnsafe(1).withPermits(1))
  /** Done once the timeline has taken more events. */
  #nextBatch = Deferred.makeUnsafe<void>()
  /** Shared by the running prompt and those that wait for it. */
  #cancelled = Deferred.makeUnsafe<void>()
  #mode: Mode
  #chosenModel: string | undefined
  /** Told with the first prompt, since the editor knows no session before it has the answer to `session/new`. */
  readonly #warnings: Array<string>

  constructor(client: Client, setup: Setup, catalog: Catalog.Catalog, earlier: Choices | undefined) {
    this.#client = client
    this.#setup = setup
    this.#catalog = catalog
    this.#timeline = new Timeline(client)
    this.#mode = earlier?.mode ?? setup.turn.mode ?? "agent"
    this.#chosenModel = earlier?.model
    this.#warnings = [...(setup.warnings ?? [])]
  }

  choices(): Choices {
    return { mode: this.#mode, model: this.#chosenModel }
  }

  settings(): Settings {
    return settingsOf(this.#catalog, this.#chosenModel ?? this.#setup.turn.model, this.#mode)
  }

  choose(setting: string, value: string | boolean): Effect.Effect<void, AgentError, Services> {
    return Effect.suspend(() => {
      const mode = Mode.literals.find((one) => one === value)
      if (setting === "mode" && mode) return this.#client.send(this.#setMode(mode))
      if (setting !== "model" || typeof value !== "string")
        return Effect.fail(
          invalidInput(`A session has a model, and a mode that is one of ${Mode.literals.join(", ")}.`),
        )
      const isOwn = value === (this.#setup.turn.model || Catalog.defaultModel)
      if (!isOwn && Catalog.find(this.#catalog, value) === undefined)
        return Effect.fail(invalidInput(`${JSON.stringify(value)} is not among the account's models.`))
      this.#chosenModel = isOwn ? undefined : value
      return Effect.void
    }).pipe(Effect.andThen(this.#keep))
  }

  readonly #keep: Effect.Effect<void, never, Services> = this.#storing.withPermit(
    Effect.suspend(() => this.#setup.keep?.(this.choices()) ?? Effect.void),
  )

  replay(conversation: Conversation): Effect.Effect<void> {
    return Effect.suspend(() => this.#client.send(this.#timeline.replay(conversation)))
  }

  /** Offers the skills as slash commands. A project that cannot be read is reported by the first turn. */
  readonly offerSkills: Effect.Effect<void> = Effect.gen({ self: this }, function* () {
    const { workspace } = this.#setup.turn
    const availableCommands = (workspace ? yield* Project.names(workspace) : [])
      .filter(({ name }) => name.startsWith("/"))
      .map(({ name, description }) => ({ name: name.slice(1), description, input: { hint: "what to do" } }))
    if (availableCommands.length > 0)
      yield* this.#client.send([{ sessionUpdate: "available_commands_update", availableCommands }])
  }).pipe(Effect.ignore)

  /**
   * A cancelled prompt is answered once its tools have ended and its turn is stored as cancelled, which nothing resumes.
   * So is the turn of a request that the editor withdraws. If the editor only goes away, the turn stays interrupted.
   */
  prompt(
    blocks: ReadonlyArray<Protocol.ContentBlock>,
    isWithdrawn: () => boolean,
  ): Effect.Effect<Protocol.PromptResponse, AgentError, Services> {
    const [cancelled, id] = [this.#cancelled, randomUUID()]
    return Effect.as(Deferred.await(cancelled), { stopReason: "cancelled" } as const).pipe(
      Effect.raceFirst(this.#turn(id, blocks)),
      Effect.onExit(() => (Deferred.isDoneUnsafe(cancelled) || isWithdrawn() ? this.#endForGood(id) : Effect.void)),
      Effect.onExit(() => this.#client.send(this.#timeline.close())),
      // The model may have changed the mode.
      Effect.onExit(() => this.#keep),
      this.#turns.withPermits(1),
    )
  }

  cancel(): void {
    const cancelled = this.#cancelled
    this.#cancelled = Deferred.makeUnsafe()
    Deferred.doneUnsafe(cancelled, Effect.void)
  }

  /** Cancels, and waits until no turn runs. */
  readonly stop: Effect.Effect<void> = Effect.suspend(() => {
    this.cancel()
    return this.#turns.withPermit(Effect.void)
  })

  /** A turn that was stopped before it began is unknown to the store. */
  #endForGood(turn: string): Effect.Effect<unknown, never, Services> {
    return Effect.catch(Agent.cancel({ conversation: this.#client.sessionId, turn }), ({ reason, message }) =>
      reason._tag === "InvalidInput"
        ? Effect.void
        : Effect.logWarning(`The turn was stopped, but not stored as cancelled. ${message}`),
    )
  }

  #turn(
    id: string,
    blocks: ReadonlyArray<Protocol.ContentBlock>,
  ): Effect.Effect<Protocol.PromptResponse, AgentError, Services> {
    const { turn, beforeTurn } = this.#setup
    const warn = (texts: ReadonlyArray<string>): Effect.Effect<void> =>
      this.#client.send(texts.flatMap((text) => this.#timeline.notice("warning", text)))
    let usage: Usage | undefined
    const running = Effect.gen({ self: this }, function* () {
      const model = this.#chosenModel
      const { typed, text, images, warnings } = yield* promptOf(blocks, turn.workspace || undefined)
      yield* warn([...this.#warnings.splice(0), ...warnings])
      if (beforeTurn) yield* this.#storing.withPermit(beforeTurn(typed, model))
      yield* this.#keep
      const events = Agent.stream({
        ...(model === undefined ? turn : { ...Struct.omit(turn, VARIANT), model }),
        conversation: this.#client.sessionId,
        turn: id,
        prompt: text,
        images,
        mode: this.#mode,
        policy: this.#policy,
        onQuestion: turn.onQuestion ?? this.#client.onQuestion,
        onProposal: this.#onProposal,
      })
      yield* Stream.runForEachArray(events, (batch) => {
        for (const event of batch) if (event.type === "finish") usage = event.usage
        const [sending, taken] = [this.#client.send(batch.flatMap(this.#updatesOf)), this.#nextBatch]
        this.#nextBatch = Deferred.makeUnsafe()
        Deferred.doneUnsafe(taken, Effect.void)
        return sending
      })
      return { stopReason: "end_turn", _meta: { usage } } as const
    })
    return Effect.catch(running, (error): Effect.Effect<Protocol.PromptResponse, AgentError> => {
      const stopReason = stopReasonOf(error)
      return stopReason
        ? Effect.as(warn([error.message]), { stopReason, _meta: { usage: error.partial?.usage } })
        : Effect.fail(error)
    })
  }

  readonly #updatesOf = (event: AgentEvent): Array<Protocol.SessionUpdate> =>
    event.type === "mode" ? this.#setMode(event.mode) : this.#timeline.event(event)

  /** Editors show the mode either as such, or as one of the config options. */
  #setMode(mode: Mode): Array<Protocol.SessionUpdate> {
    if (mode === this.#mode) return []
    this.#mode = mode
    return [
      { sessionUpdate: "current_mode_update", currentModeId: mode },
      { sessionUpdate: "config_option_update", configOptions: this.settings().configOptions },
    ]
  }

  /** Events come through a queue, and the editor must have a call, and all before it, when it is asked about it. */
  #shown(fits: (call: ToolCall, key: string) => boolean): Effect.Effect<string> {
    return Effect.suspend(() => {
      const id = this.#timeline.idOf(fits)
      return id === undefined ? Effect.andThen(Deferred.await(this.#nextBatch), this.#shown(fits)) : Effect.succeed(id)
    })
  }

  /** Only a choice that was offered counts. An editor answers `cancelled` when the user stops the turn. */
  #ask<A>(toolCall: Protocol.ToolCallUpdate, choices: ReadonlyArray<Choice<A>>, otherwise: A): Effect.Effect<A> {
    return Effect.map(
      this.#client.ask(
        toolCall,
        choices.map(([option]) => option),
      ),
      (answer) => {
        if (answer?.outcome === "cancelled") this.cancel()
        const chosen = answer?.outcome === "selected" ? answer.optionId : undefined
        return choices.find(([{ optionId }]) => optionId === chosen)?.[1] ?? otherwise
      },
    )
  }

  readonly #policy: Policy.Policy = (call) =>
    Effect.gen({ self: this }, function* () {
      const { access } = call
      const isThis = (_: ToolCall, key: string): boolean => key === keyOf(call.id, call.agentId)
      // A read may begin an edit, so it is reported only once it has run.
      const shownId = access === "read" ? undefined : yield* this.#shown(isThis)
      const toolCallId = shownId ?? this.#timeline.idOf(isThis) ?? randomUUID()
      const ask = (offer: Asking.Offer): Effect.Effect<Asking.Answer> =>
        this.#ask(
          { toolCallId, ...questionOf(this.#client.cwd, offer) },
          choicesOf(offer),
          Policy.decline("The editor gave no answer."),
        )
      // The turn knows only the mode that it began in.
      if (this.#mode !== "agent" && mayChange(call))
        return Policy.declineByPerson(
          `The user has switched to ${this.#mode} mode, in which nothing may be changed or run.`,
        )
      const decision = yield* this.#policyOf(ask, this.#setup.permissions)(call)
      if (decision._tag === "Allow" && shownId !== undefined)
        yield* this.#client.send([{ sessionUpdate: "tool_call_update", toolCallId, status: "in_progress" }])
      return decision
    })

  readonly #onProposal: Handler = (proposal) => {
    const { type: _, ...args } = proposal
    return Effect.flatMap(
      this.#shown((call) => isDeepStrictEqual(call.args, args)),
      (toolCallId) => this.#ask({ toolCallId, ...proposalOf(proposal) }, PROPOSAL_CHOICES, false),
    )
  }
}
