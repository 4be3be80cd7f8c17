/** The data of a catalog. `Catalog` exports these types. */

/** How hard a model reasons, from least to most. This union may grow. */
export type Effort = "none" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max"

/** Which model a turn runs on. */
export interface Selection {
  /** A listed id, a family's name, or `auto` to let the service choose. Default: `composer-2.5`. */
  readonly model?: string | undefined
  /** Chooses the listed sibling of `model` with this effort, or fails if there is none. */
  readonly effort?: Effort | undefined
  /** Chooses the fast sibling of `model`, which costs more, or the standard one. Default: what the id says. */
  readonly fast?: boolean | undefined
  /** Switches the service's max mode on or off. Default: on only where the account's list asks for it. */
  readonly maxMode?: boolean | undefined
  /** The context window, such as `"1m"` or `"300k"`. It switches max mode on if the window needs that. */
  readonly context?: string | undefined
  /** Sends exactly these parameters with `model`, instead of those that its id and the list give. */
  readonly modelParameters?: Readonly<Record<string, string>> | undefined
}

/** One way to run a listed id: the service's name for its family, and the parameters that go with that name. */
export interface Variant {
  readonly family: string
  readonly parameters: Readonly<Record<string, string>>
  readonly isMaxMode: boolean
  /** If true, this is what the family's name alone stands for. */
  readonly isDefault: boolean
}

/** What the service's list of families adds about an id. A field is absent where the service did not say. */
export interface Details {
  /** The context window in tokens, when the id is used with no other option. */
  readonly contextLimit?: number | undefined
  /** The context window in max mode. */
  readonly maxModeContextLimit?: number | undefined
  readonly supportsImages?: boolean | undefined
  readonly supportsMaxMode?: boolean | undefined
  /** The usual one comes first. The others differ from it in their context window or in max mode. */
  readonly variants?: ReadonlyArray<Variant> | undefined
}

/** One wire id. */
export interface Model extends Details {
  readonly id: string
  readonly name: string
  /** The id without its effort, `-fast` and `-thinking`. */
  readonly family: string
  /** Set where the id's variant names an effort, or where siblings show that its suffix is one. */
  readonly effort: Effort | undefined
  readonly isFast: boolean
  readonly isThinking: boolean
  /** Whether the id runs in max mode by default. That is unrelated to the `max` effort. */
  readonly isMaxMode: boolean
}

/** The models of one account, and where the list came from. */
export interface Catalog {
  readonly source: "live" | "cache" | "bundled"
  /** When the service gave this list, in epoch milliseconds. A bundled list has no such time. */
  readonly fetchedAt: number | undefined
  /** Why discovery failed, if this list stands in for a live one. */
  readonly problem: string | undefined
  /** What a live list may lack, if only one of the two discovery calls answered. */
  readonly caveat?: string | undefined
  readonly models: ReadonlyArray<Model>
}

/** What discovery says of one id, before it is compared with its siblings. */
export interface Row extends Details {
  readonly id: string
  readonly name: string
  readonly hasThinking: boolean
  readonly isMaxMode: boolean
}
