/** What is worth knowing about a request after it has failed: to name the cause, and to choose a remedy. */
export interface RequestFacts {
  /** The listed id, and the same with whatever base id and parameters were sent for it. */
  readonly model: string
  readonly modelAsSent: string
  readonly hasDerivedParameters: boolean
  readonly isMaxMode: boolean
  readonly isThirdParty: boolean
  readonly isResume: boolean
  /** Whether the replayed turns hold tool or thinking steps. */
  readonly hasRichSteps: boolean
  /** The size of the root prompt messages. */
  readonly entries: number
  readonly bytes: number
  readonly isPastCeiling: boolean
  /** Sentences on what about the tools is known to get runs refused. */
  readonly toolSuspicions: ReadonlyArray<string>
  /** Whether a turn has finished under this wire conversation id. */
  readonly hasWorked: boolean
  readonly canRenewToken: boolean
}
