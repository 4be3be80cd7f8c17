/** What an outside client reported in one turn. */
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { SeenEvent, SteeringTrace } from "../../Trace.ts"
import { Lines } from "./Lines.ts"

const MAX_CHARACTERS = 16 * 1024 * 1024
const TAIL_CHARACTERS = 4000
const TAIL_LINES = 20

const readJson = Schema.decodeOption(Schema.fromJsonString(Schema.JsonObject))
const asText = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined)

export class Output {
  readonly events: Array<SeenEvent> = []
  /** Both streams as they came, up to a limit. */
  printed = ""
  /** By the text of each message. */
  readonly steering = new Map<string, SteeringTrace>()
  readonly watchers = new Set<() => void>()

  readonly #lines = new Lines()
  #stderr = ""

  get stderrTail(): string {
    return this.#stderr.trimEnd().split(/\r?\n/).slice(-TAIL_LINES).join("\n")
  }

  see(event: SeenEvent): void {
    this.events.push(event)
    for (const watcher of this.watchers) watcher()
  }

  readStderr(chunk: string): void {
    this.#keep(chunk)
    this.#stderr = (this.#stderr + chunk).slice(-TAIL_CHARACTERS)
  }

  /** Reads JSON lines. Other types than `types`, and other fields, are the program's own business. */
  readStdout(chunk: string, types: ReadonlyArray<string>): void {
    if (!this.#keep(chunk)) return
    for (const line of this.#lines.add(chunk)) {
      const json = Option.getOrElse(readJson(line), (): Schema.JsonObject => ({}))
      const type = asText(json["type"]) ?? "not-json"
      if (types.includes(type))
        this.see({ type, text: asText(json["text"]), id: asText(json["id"]), name: asText(json["name"]) })
    }
  }

  #keep(chunk: string): boolean {
    if (this.printed.length >= MAX_CHARACTERS) return false
    this.printed += chunk
    return true
  }
}
