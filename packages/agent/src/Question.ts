/** Multiple-choice questions that the model puts to the user. Without an `onQuestion` handler it cannot ask any. */
import type * as Effect from "effect/Effect"

/** One question. */
export interface Question {
  readonly id: string
  readonly prompt: string
  readonly options: ReadonlyArray<{ readonly id: string; readonly label: string }>
  readonly allowsMultiple: boolean
}

/** The questions that the model asks together. */
export interface Form {
  readonly title: string
  readonly questions: ReadonlyArray<Question>
}

/** The answer to the question with this `id`. */
export interface Answer {
  readonly id: string
  /** The ids of the chosen options, and not their labels. */
  readonly selected?: ReadonlyArray<string> | undefined
  /** An answer in the user's own words. */
  readonly text?: string | undefined
}

/**
 * Answers a form, and may wait for a person meanwhile. With no answers, the model is told to go on without them.
 *
 * ```ts
 * import type { Question } from "caretwire"
 * import { Effect } from "effect"
 *
 * const firstOption: Question.Handler = ({ questions }) =>
 *   Effect.succeed(questions.map(({ id, options }) => ({ id, selected: options.slice(0, 1).map((one) => one.id) })))
 * ```
 */
export type Handler<R = never> = (form: Form) => Effect.Effect<ReadonlyArray<Answer>, unknown, R>
