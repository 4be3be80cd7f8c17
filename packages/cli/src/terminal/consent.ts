/** Puts approvals and the model's questions to the person at the terminal, one at a time. */
import * as Policy from "@caretwire/agent/Policy"
import type * as Question from "@caretwire/agent/Question"
import * as Effect from "effect/Effect"
import * as Semaphore from "effect/Semaphore"
import { clean, cleanLine, reveal } from "../output/clean.ts"
import { diffLines } from "../output/describe.ts"
import type { Piece } from "../output/Screen.ts"

/** Shows some lines and a prompt. It gives the answer, or nothing once input has ended. */
export type Ask = (about: ReadonlyArray<Piece>, prompt: string) => Effect.Effect<string | undefined>

export interface Consent {
  /** `onShown` is told of each call whose diff the person has seen. */
  readonly policy: (onShown: (callId: string) => void) => Policy.Policy
  readonly onQuestion: Question.Handler
}

/** Events reach the display through a queue, and what the model said should stand above the question. */
const CATCH_UP = "30 millis"

const heading = (text: string): Piece => ({ text, style: "bold" })
const word = (value: unknown): string => reveal(String(value)).replaceAll("\n", "\\n")

/** Nothing is cut short, since a person can only approve what they have seen. */
const describe = ({ name, args, access, diff }: Policy.Call): Array<Piece> => {
  if (access === "shell") {
    const lines = reveal(String(args["command"])).split("\n")
    return [
      heading(`Run this command${args["cwd"] === undefined ? "" : ` in ${word(args["cwd"])}`}?`),
      ...lines.map((line, index): Piece => ({ text: `  ${index === 0 ? "$" : " "} ${line}`, style: "yellow" })),
    ]
  }
  const question =
    access === "write" ? `${name === "delete" ? "Delete" : "Change"} ${word(args["path"])}?` : `Call ${word(name)}?`
  return [heading(question), ...(diff ? diffLines(diff) : [{ text: `  ${word(JSON.stringify(args))}` }])]
}

/** What "always" covers. */
const kindOf = ({ access, name }: Policy.Call): string =>
  access === "shell" ? "all commands" : access === "write" ? "all file changes" : `all ${word(name)} calls`

/** Numbers choose options. Anything else is an answer in the person's own words. */
export const readAnswer = ({ id, options, allowsMultiple }: Question.Question, line: string): Question.Answer => {
  const chosen = line
    .split(/[\s,]+/)
    .map((number) => (/^\d+$/.test(number) ? options[Number(number) - 1]?.id : undefined))
  const selected = [...new Set(chosen.filter((option) => option !== undefined))]
  return chosen.includes(undefined) || (selected.length > 1 && !allowsMultiple) ? { id, text: line } : { id, selected }
}

export const makeConsent = (ask: Ask): Consent => {
  const always = new Set<string>()
  const turns = Semaphore.makeUnsafe(1)
  const inTurn = <A>(asking: Effect.Effect<A>): Effect.Effect<A> => turns.withPermit(Effect.delay(asking, CATCH_UP))

  const decide = Effect.fnUntraced(function* (call: Policy.Call, onShown: (callId: string) => void) {
    // The answer to an earlier question may have covered this call while it waited.
    if (always.has(kindOf(call))) return Policy.allow
    if (call.diff) onShown(call.id)
    for (let about = describe(call); ; about = []) {
      const line =
        (yield* ask(about, `[y]es, [n]o, [a]lways (${kindOf(call)}), or a reason to decline: `))?.trim() ?? "n"
      if (/^a(lways)?$/i.test(line)) always.add(kindOf(call))
      if (/^(y|yes|a|always)$/i.test(line)) return Policy.allow
      if (/^no?$/i.test(line)) return Policy.decline()
      if (line !== "") return Policy.decline(`The user declined it, and said: ${line}`)
    }
  })

  const answer = Effect.fnUntraced(function* ({ title, questions }: Question.Form) {
    const answers: Array<Question.Answer> = []
    for (const [index, question] of questions.entries()) {
      const about = [
        ...(index === 0 && title !== "" ? [heading(cleanLine(title))] : []),
        heading(clean(question.prompt)),
        ...question.options.map(({ label }, at) => ({ text: `  ${at + 1}. ${cleanLine(label)}` })),
      ]
      const line = yield* ask(
        about,
        `${question.allowsMultiple ? "Numbers" : "A number"}, your own words, or Enter to skip: `,
      )
      if (line?.trim()) answers.push(readAnswer(question, line.trim()))
    }
    return answers
  })

  return {
    policy: (onShown) => (call) =>
      call.needsApproval && !always.has(kindOf(call)) ? inTurn(decide(call, onShown)) : Effect.succeed(Policy.allow),
    onQuestion: (form) => inTurn(answer(form)),
  }
}
