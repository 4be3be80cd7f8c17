import type * as Effect from "effect/Effect"
import type { AgentError } from "../../AgentError.ts"
import type { Finish } from "../../AgentEvent.ts"
import type { Resolved } from "../../shared/TurnOptions.ts"
import type * as Turn from "../../Turn.ts"
import { type Message, textOf } from "../../Message.ts"
import { isPrompt } from "../history/repair.ts"
import { modelView } from "../history/view.ts"
import type { Journal } from "../history/Journal.ts"
import type { Briefing } from "./Briefing.ts"
import type { Course } from "./Course.ts"
import type { Plan, Services } from "./plan.ts"
import { type Exchange, exchangesOf } from "../request/exchanges.ts"

/** What the parts of a running turn share. */
export interface TurnContext {
  readonly services: Services
  readonly plan: Plan
  readonly course: Course
  /** That of the course. */
  readonly journal: Journal
  /** Present with a workspace. */
  readonly briefing: Briefing | undefined
  /** Runs another turn to its end, such as one that writes a summary. */
  readonly runAside: (
    services: Services,
    options: Turn.Options,
    defaults: Resolved,
  ) => Effect.Effect<Finish, AgentError>
}

const withDemand = (view: ReadonlyArray<Message>, demand: string | undefined): ReadonlyArray<Message> => {
  if (demand === undefined) return view
  const at = view.findLastIndex(isPrompt)
  const prompt = view[at]
  if (prompt?.role !== "user" || textOf(prompt).endsWith(demand)) return view
  return view.with(at, { ...prompt, content: [...prompt.content, { type: "text", text: `\n\n${demand}` }] })
}

/** What the model is to read. */
export const currentExchanges = ({ plan: { options, structure }, journal }: TurnContext): Array<Exchange> =>
  exchangesOf(
    withDemand(modelView(journal.transcript), structure?.demand),
    options.conversation !== undefined && options.history === undefined,
  )
