/** What the shared suite needs of a host: one step through its real library, on a history in a neutral form. */
import type * as NodeAgent from "@caretwire/agent/NodeAgent"

export interface Said {
  readonly role: "assistant"
  readonly text: string
  readonly thinking: string
  readonly calls: ReadonlyArray<{ readonly id: string; readonly name: string; readonly args: unknown }>
  readonly wantsResults: boolean
  readonly usage: { readonly input: number | undefined; readonly output: number | undefined }
}

export type Entry =
  | { readonly role: "user"; readonly text: string; readonly png?: Buffer }
  | { readonly role: "tool"; readonly id: string; readonly text: string; readonly png?: Buffer }
  | Said

export interface StepOptions {
  readonly system?: string
  /** The tool `lookup` is offered unless this is set. */
  readonly hasNoTools?: boolean
  readonly chatId?: string
  readonly signal?: AbortSignal
  readonly onText?: (delta: string) => void
}

export interface Host {
  /** Rejects if the library reports a failure. */
  readonly step: (chat: ReadonlyArray<Entry>, options?: StepOptions) => Promise<Said>
  /** The `AgentError` reason, from wherever this host's users find it. */
  readonly reasonOf: (error: unknown) => unknown
  readonly close: () => Promise<void>
}

export type Options = NodeAgent.Options & { readonly accessToken: string }

/** `isPlain` chooses the host's other form: not streamed, or for pi, Atomic's context. */
export type Open = (options: Options, isPlain: boolean) => Promise<Host>
