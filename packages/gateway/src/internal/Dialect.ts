/** What differs between OpenAI's and Anthropic's clients on every route. */
import type { ListedModel } from "./models.ts"
import type { Refusal } from "./Refusal.ts"

export interface Dialect {
  readonly error: (refusal: Refusal) => object
  readonly model: (model: ListedModel) => object
  readonly modelList: (models: ReadonlyArray<ListedModel>) => object
}
