/** `chat --resume`: the stored conversations by their titles, and the choice of one. */
import { basename } from "node:path"
import type { AgentError } from "@caretwire/agent/AgentError"
import { ConversationStore, type Summary } from "@caretwire/agent/ConversationStore"
import * as Effect from "effect/Effect"
import type { Invocation } from "../Command.ts"
import { misuse } from "../failures.ts"
import { cleanLine } from "../output/clean.ts"
import { aside } from "../output/describe.ts"
import type { Piece } from "../output/Screen.ts"
import { firstTitle, readSession } from "../sessions.ts"
import type { Ask } from "../terminal/consent.ts"
import { shorten } from "../terminal/layout.ts"

const PAGE = 10
const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const

interface Row {
  readonly name: string
  readonly title: string
  readonly details: string
}

const age = (ms: number): string => {
  const [unit, size] = UNITS.find(([, least]) => ms >= least) ?? []
  return unit === undefined ? "just now" : new Intl.RelativeTimeFormat("en").format(-Math.floor(ms / size), unit)
}

/** A conversation that the command line never held has its title only in the store. */
const rowOf = Effect.fnUntraced(function* (args: Invocation, { name, updatedAt }: Summary) {
  const session = yield* Effect.orElseSucceed(readSession(args, name), () => undefined)
  const stored = ConversationStore.use((store) => store.read(name)).pipe(Effect.orElseSucceed(() => undefined))
  const title = session?.title ?? firstTitle((yield* stored)?.messages ?? [])
  const folder = session && basename(session.flags["workspace"]?.[0] ?? session.directory)
  const details = [age(Date.now() - updatedAt), folder, name].filter(Boolean).join(" · ")
  return { name, title: cleanLine(title || name), details: cleanLine(details) }
})

/** Gives the chosen name, or nothing if the person leaves. */
export const pick = Effect.fnUntraced(function* (
  args: Invocation,
  ask: Ask,
  columns: number,
): Effect.fn.Return<string | undefined, AgentError, ConversationStore> {
  const summaries = yield* ConversationStore.use((store) => store.list)
  if (summaries.length === 0) return yield* misuse("There are no stored conversations.")
  for (let words: Array<string> = []; ;) {
    const rows: Array<Row> = []
    for (const summary of summaries) {
      const row = yield* rowOf(args, summary)
      const text = `${row.title} ${row.details}`.toLowerCase()
      if (words.every((word) => text.includes(word)) && rows.push(row) === PAGE) break
    }
    const lines = rows.flatMap(({ title, details }, index): Array<Piece> => [
      { text: shorten(`${index + 1}. ${title}`, columns) },
      aside(shorten(`   ${details}`, columns)),
    ])
    const about = rows.length > 0 ? lines : [aside("No conversation has those words.")]
    const line = (yield* ask(about, "A number, or words to search for: "))?.trim().toLowerCase()
    if (line === undefined || line === "/exit") return undefined
    const chosen = /^\d+$/.test(line) ? rows[Number(line) - 1] : undefined
    if (chosen !== undefined) return chosen.name
    words = line.split(/\s+/)
  }
})
