/** A list of models as data, and how its ids group into families. */

/** How hard a model reasons, from least to most. */
export type Effort = "none" | "low" | "medium" | "high" | "xhigh" | "max"

/** One wire id. */
export interface Model {
  readonly id: string
  readonly name: string
  /** The id without its effort, `-fast` and `-thinking`. */
  readonly family: string
  /** Set only where siblings in the list show that the suffix is an effort and not part of the name. */
  readonly effort: Effort | undefined
  readonly isFast: boolean
  readonly isThinking: boolean
  /** The service's `max_mode` flag, which is unrelated to the `max` effort. */
  readonly isMaxMode: boolean
}

/** The models of one account, and where the list came from. */
export interface Catalog {
  readonly source: "live" | "cache" | "bundled"
  /** When the service gave this list, in epoch milliseconds. A bundled list has no such time. */
  readonly fetchedAt: number | undefined
  /** Why discovery failed, if this list stands in for a live one. */
  readonly problem: string | undefined
  readonly models: ReadonlyArray<Model>
}
