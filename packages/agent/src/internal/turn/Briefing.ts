/**
 * What one turn tells the model of its project, and when.
 *
 * The start of each request stays the same through a conversation, so that the service's prompt cache holds. So the Git
 * state and the layout are stored with the conversation, and a rule for some files stands ahead of the exchange in which
 * the model first came to such a file.
 */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { AgentError } from "../../AgentError.ts"
import type { ToolCallPart } from "../../Message.ts"
import * as ProjectContext from "../../ProjectContext.ts"
import type * as Workspace from "../../Workspace.ts"
import { invalidInput } from "../errors/own.ts"
import type { Journal } from "../history/Journal.ts"
import { withProject } from "../project/wire.ts"
import { newsText, type ProjectEntries, standingTexts } from "../project/words.ts"
import type { Exchange } from "../request/exchanges.ts"
import type { Offer } from "../request/offer.ts"
import { digest } from "../text/digest.ts"

/** Of the rules for some files, in one request. Further ones are only named. */
const MAX_NEWS_BYTES = 128 * 1024
const FILE_TOOLS = new Set(["read", "edit", "write", "delete"])

const Text = Schema.String
const Stored = Schema.fromJsonString(
  Schema.Struct({
    git: Schema.optional(
      Schema.Struct({ root: Text, branch: Text, remote: Schema.optional(Text), status: Schema.optional(Text) }),
    ),
    layout: Schema.Array(Text),
    complete: Schema.Array(Text),
  }),
)

/** It is a blob, so it goes with the checkpoint, whose loss costs the prompt cache anyway. Its version is in its key. */
const overviewKey = (folder: string): string => digest(`caretwire overview 1 ${folder}`)

/** What the model is to be told now, and what the user is. */
export interface News {
  readonly text: string | undefined
  readonly warnings: ReadonlyArray<string>
}

export const fileOf = ({ name, args }: Pick<ToolCallPart, "name" | "args">): string | undefined =>
  FILE_TOOLS.has(name) && typeof args["path"] === "string" ? args["path"] : undefined

export class Briefing {
  readonly warnings: ReadonlyArray<string>
  readonly #folder: string
  readonly #project: ProjectContext.ProjectContext
  readonly #overview: ProjectContext.Overview
  readonly #warned = new Set<string>()
  /** Of the open Run: the files that the model has come to, and the instructions that it has been given for them. */
  #run = { files: new Set<string>(), told: new Set<string>(), room: MAX_NEWS_BYTES }

  constructor(
    folder: string,
    project: ProjectContext.ProjectContext,
    { warnings, ...overview }: ProjectContext.WithWarnings<ProjectContext.Overview>,
  ) {
    this.#folder = folder
    this.#project = project
    this.#overview = overview
    this.warnings = [...project.warnings, ...warnings]
  }

  addTo(offer: Offer): Offer {
    return { ...offer, context: withProject(offer.context, this.#folder, this.#project, this.#overview) }
  }

  /** Begins a Run. The journal must be bound already, since that may drop its blobs. */
  entriesFor(journal: Journal, exchanges: ReadonlyArray<Exchange>): Effect.Effect<ProjectEntries> {
    return Effect.suspend(() => {
      journal.keepBlob(Buffer.from(overviewKey(this.#folder), "hex"), Buffer.from(JSON.stringify(this.#overview)))
      this.#run = { files: new Set(), told: new Set(), room: MAX_NEWS_BYTES }
      const files = exchanges.map(({ calls }) =>
        calls.flatMap((call) => (call.memo?.kind === "builtin" && fileOf(call)) || []),
      )
      return Effect.map(
        Effect.forEach(files, (some) => this.newsOf(some)),
        (news) => ({
          standing: standingTexts(this.#project, this.#overview),
          ahead: news.map(({ text }) => text),
        }),
      )
    })
  }

  newsOf(files: ReadonlyArray<string>): Effect.Effect<News> {
    return Effect.suspend(() => {
      const run = this.#run
      const unseen = files.filter((file) => isAdded(run.files, file))
      return Effect.map(Effect.forEach(unseen, this.#project.forFile), (found) => {
        const isNew = ({ path }: ProjectContext.Instruction): boolean => isAdded(run.told, path)
        const [all, skills] = [
          found.flatMap((one) => one.rules).filter(isNew),
          found.flatMap((one) => one.skills).filter(isNew),
        ]
        const rules = all.filter(({ text }) => (run.room -= Buffer.byteLength(text)) >= 0)
        return {
          text: all.length + skills.length > 0 ? newsText({ rules, skills }, all.slice(rules.length)) : undefined,
          warnings: found.flatMap((one) => one.warnings).filter((warning) => isAdded(this.#warned, warning)),
        }
      })
    })
  }
}

const isAdded = (set: Set<string>, item: string): boolean => set.size < set.add(item).size

export const openBriefing = Effect.fnUntraced(function* (
  workspace: Workspace.Service,
  journal: Pick<Journal, "blob">,
): Effect.fn.Return<Briefing, AgentError> {
  const { folder } = workspace.environment
  const project = yield* Effect.catch(ProjectContext.read(workspace), ({ reason, message }) =>
    reason._tag === "UnreadableRules"
      ? Effect.fail(invalidInput(message))
      : Effect.succeed({ ...ProjectContext.empty, warnings: [`The workspace's rules were not sent. ${message}`] }),
  )
  const stored = Schema.decodeOption(Stored)(new TextDecoder().decode(journal.blob(overviewKey(folder))))
  return new Briefing(
    folder,
    project,
    Option.isSome(stored) ? { ...stored.value, warnings: [] } : yield* project.overview,
  )
})
