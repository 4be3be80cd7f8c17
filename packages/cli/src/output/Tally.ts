/** Counts what a turn did, for its last lines. */
import type { AgentEvent, Usage } from "@caretwire/agent/AgentEvent"
import { aside, count, usageText } from "./describe.ts"
import type { Piece } from "./Screen.ts"

const NAMED_FILES = 10

export class Tally {
  /** The path of each call under way. */
  readonly #paths = new Map<string, unknown>()
  /** Until the turn has finished, only the files that its edits changed. */
  #files = new Set<string>()
  #commands = 0
  #failedCommands = 0
  #refusals = 0
  #usage: Usage | undefined
  #isFinished = false

  /** A subagent's calls count too. Its usage and its files are in its parent's already. */
  add(event: AgentEvent, agentId: string = ""): void {
    if (event.type === "subagent") return this.add(event.event, event.agentId)
    if (agentId !== "" && (event.type === "usage" || event.type === "finish")) return
    if (event.type === "usage" || event.type === "finish") this.#usage = event.usage
    if (event.type === "notice" && event.kind === "refusal") this.#refusals++
    if (event.type === "tool-call") this.#paths.set(agentId + event.id, event.args["path"])
    if (event.type === "finish") {
      this.#isFinished = true
      if (event.changedFiles) this.#files = new Set(event.changedFiles.map(({ path }) => path))
    }
    if (event.type !== "tool-result") return
    const path = this.#paths.get(agentId + event.id)
    this.#paths.delete(agentId + event.id)
    if (event.diff && !event.isError && typeof path === "string") this.#files.add(path)
    if (event.outcome === "declined" || event.outcome === "over-limit") this.#refusals++
    else if (event.name === "bash") {
      this.#commands++
      if (event.isError) this.#failedCommands++
    }
  }

  /** A turn that failed before it did anything has nothing to add to its error. */
  lines(): Array<Piece> {
    const paths = [...this.#files]
    const more = paths.length > NAMED_FILES ? ` and ${paths.length - NAMED_FILES} more` : ""
    const failed = this.#failedCommands > 0 ? ` (${this.#failedCommands} failed)` : ""
    const counts = [
      paths.length > 0 && `${count(paths.length, "file")} changed`,
      this.#commands > 0 && `${count(this.#commands, "command")} run${failed}`,
      this.#refusals > 0 && count(this.#refusals, "refusal"),
    ].filter(Boolean)
    if (!this.#isFinished && counts.length === 0) return []
    return [
      paths.length > 0 ? `changed: ${paths.slice(0, NAMED_FILES).join(", ")}${more}` : "",
      counts.join(", "),
      this.#usage ? usageText(this.#usage) : "",
    ].flatMap((text) => (text === "" ? [] : [aside(text)]))
  }
}
