/** Puts approvals and the model's questions to the person at the terminal, one at a time. */
import type * as Planning from "@caretwire/agent/Planning"
import * as Policy from "@caretwire/agent/Policy"
import type * as Question from "@caretwire/agent/Question"
import type * as Permissions from "@caretwire/tools/Permissions"
import * as Asking from "@caretwire/tools/shared/Asking"
import * as Effect from "effect/Effect"
import * as Semaphore from "effect/Semaphore"
import { clean, cleanLine, reveal, revealLine } from "../output/clean.ts"
import { aside, diffLines, planText } from "../output/describe.ts"
import type { Piece } from "../output/Screen.ts"

/** Shows some lines and a prompt. It gives the answer, or nothing once input has ended. */
export type Ask = (about: ReadonlyArray<Piece>, prompt: string) => Effect.Effect<string | undefined>

/** A call, by its id and the subagent that made it, if one did. */
type OnShown = (callId: string, agentId?: string) => void

export interface Consent {
  /** `onShown` is told of each call whose diff the person has seen. What `permissions` decide is not asked. */
  readonly policy: (onShown: OnShown, permissions?: Permissions.Permissions) => Policy.Policy
  readonly confirm: (lines: ReadonlyArray<string>, question: string) => Effect.Effect<boolean>
  readonly onQuestion: Question.Handler
  /** A plan that is not on the terminal yet is shown with the question. */
  readonly onProposal: (display: { readonly hasShown: (plan: Planning.Plan) => boolean }) => Planning.Handler
}

/** Events reach the display through a queue, and what the model said should stand above the question. */
const CATCH_UP = "30 millis"

const heading = (text: string): Piece => ({ text, style: "bold" })
const word = (value: unknown): string => revealLine(String(value))

/** Nothing is cut short, since a person can only approve what they have seen. */
const describe = ({ call, warnings: texts }: Asking.Offer): Array<Piece> => {
  const { name, args, access, diff, mcp } = call
  const warnings = texts.map((text): Piece => ({ text: word(text), style: "red" }))
  if (access === "shell") {
    const lines = reveal(String(args["command"] ?? args["text"])).split("\n")
    return [
      heading(
        name === "input"
          ? "Type this into a background command?"
          : `Run this command${args["cwd"] === undefined ? "" : ` in ${word(args["cwd"])}`}?`,
      ),
      ...lines.map((line, index): Piece => ({ text: `  ${index === 0 ? "$" : " "} ${line}`, style: "yellow" })),
      ...warnings,
    ]
  }
  const question =
    access === "write"
      ? `${name === "delete" ? "Delete" : "Change"} ${word(args["path"])}?`
      : `Call ${word(name)}${mcp ? ` of the MCP server ${word(mcp.server)}` : ""}?`
  return [heading(question), ...(diff ? diffLines(diff) : [{ text: `  ${word(JSON.stringify(args))}` }]), ...warnings]
}

const YES = /^y(es)?$/i
const NO = /^no?(?:[\s,.:;!]+(.*))?$/is

const LATE_MS = 3000

/** Whether a line was meant for a question that went `ms` ago. A word could also be meant for the model, but not so soon. */
export const isLateAnswer = (line: string, ms: number): boolean =>
  (ms < LATE_MS ? /^([ynaw]|yes|no|always|\d{1,2})$/i : /^[ynaw]$/i).test(line.trim())

/** Numbers choose options. Anything else is an answer in the person's own words. */
export const readAnswer = ({ id, options, allowsMultiple }: Question.Question, line: string): Question.Answer => {
  const chosen = line
    .split(/[\s,]+/)
    .map((number) => (/^\d+$/.test(number) ? options[Number(number) - 1]?.id : undefined))
  const selected = [...new Set(chosen.filter((option) => option !== undefined))]
  return chosen.includes(undefined) || (selected.length > 1 && !allowsMultiple) ? { id, text: line } : { id, selected }
}

export const makeConsent = (ask: Ask): Consent => {
  const turns = Semaphore.makeUnsafe(1)
  const inTurn = <A, E>(asking: Effect.Effect<A, E>): Effect.Effect<A, E> =>
    turns.withPermit(Effect.delay(asking, CATCH_UP))

  const policyOf = Asking.make(inTurn)

  const decide = Effect.fnUntraced(function* (offer: Asking.Offer, onShown: OnShown): Effect.fn.Return<Asking.Answer> {
    const { call, rules, isChange, offersNetwork } = offer
    if (call.diff) onShown(call.id, call.agentId)
    const choices = [
      "[y]es",
      ...(offersNetwork ? ["yes with net[w]ork"] : []),
      "[n]o",
      ...(isChange ? ["[a]lways (all file changes)"] : rules.length > 0 ? ["[a]lways"] : []),
    ]
    const asker = call.agentId === undefined ? [] : [aside("A subagent asks:")]
    const scope = rules.length > 0 ? [aside(`"always" allows ${word(rules.join(", "))}`)] : []
    for (let about = [...asker, ...describe(offer), ...scope]; ; about = [aside("Answer with one of these letters.")]) {
      const line = (yield* ask(about, `${choices.join(", ")}, or n and a reason to decline: `))?.trim()
      if (line === undefined) return Policy.decline()
      if (YES.test(line)) return "once"
      if (offersNetwork && /^w$/i.test(line)) return "network"
      if (/^a(lways)?$/i.test(line) && (isChange || rules.length > 0)) return "always"
      const [isNo, reason] = NO.exec(line) ?? []
      if (isNo) return Policy.declineByPerson(reason ? `The user declined it, and said: ${reason}` : undefined)
    }
  })

  const confirm = Effect.fnUntraced(function* (lines: ReadonlyArray<string>, question: string) {
    for (let about = lines.map((text): Piece => ({ text })); ; about = []) {
      const line = (yield* ask(about, `${question} [y]es, [n]o: `))?.trim() ?? "n"
      if (YES.test(line) || NO.test(line)) return YES.test(line)
    }
  })

  const judge = Effect.fnUntraced(function* (lines: ReadonlyArray<Piece>): Effect.fn.Return<Planning.Answer> {
    for (let about = lines; ; about = [aside("Answer with one of these letters.")]) {
      const line = (yield* ask(about, "[y]es, [n]o, or n and what to change: "))?.trim() ?? "n"
      const [isNo, revise] = NO.exec(line) ?? []
      if (isNo || YES.test(line)) return revise ? { revise } : !isNo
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
    policy: (onShown, permissions) => policyOf((offer) => decide(offer, onShown), permissions),
    confirm,
    onQuestion: (form) => inTurn(answer(form)),
    onProposal: (display) => (proposal) =>
      inTurn(
        Effect.suspend(() =>
          judge(
            proposal.type === "switch"
              ? [heading(`Switch to ${proposal.mode} mode?`), aside(proposal.explanation)].filter(({ text }) => text)
              : [
                  ...(display.hasShown(proposal) ? [] : [{ text: reveal(planText(proposal)) }]),
                  heading("Carry out this plan?"),
                ],
          ),
        ),
      ),
  }
}
