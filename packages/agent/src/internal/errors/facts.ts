import type { AgentError } from "../../AgentError.ts"

/** What is worth knowing about a request after it has failed: to name the cause, and to choose a remedy. */
export interface RequestFacts {
  /** The listed id, and the same with whatever base id and parameters were sent for it. */
  readonly model: string
  readonly modelAsSent: string
  readonly hasDerivedParameters: boolean
  readonly isMaxMode: boolean
  readonly isThirdParty: boolean
  readonly isResume: boolean
  /** If true, the replayed turns hold tool steps. */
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

/** How a request differs from a turn's first. Each remedy sets one of these. */
export interface RequestChanges {
  readonly renewsToken?: true
  readonly dropsCheckpoint?: true
  readonly refreshesModels?: true
  readonly takesNewConversationId?: true
  /** The overflow for which the history is compacted first. */
  readonly compactsFor?: AgentError
  /** Takes the place of the default model. */
  readonly model?: string | undefined
  readonly usesListedModelId?: true
  /** If true, the replayed turns hold no tool or thinking steps. */
  readonly isTextOnly?: true
  /** If true, a resume is sent as a short user message. */
  readonly asksToContinue?: true
}
