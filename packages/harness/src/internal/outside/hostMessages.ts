/** What the checker and the process that hosts a module say to each other. */
import type { Request } from "../../Glue.ts"
import type { SteeringTrace } from "../../Trace.ts"

export type ToHost =
  | {
      readonly type: "turn"
      readonly request: Request
      readonly endpoint: string
      readonly variables: Readonly<Record<string, string>>
    }
  | { readonly type: "steer"; readonly text: string }
  | { readonly type: "cancel" }

export type FromHost =
  | { readonly type: "ready"; readonly supports: unknown }
  | { readonly type: "text" | "thinking" | "retry"; readonly text?: string }
  /** Sent when the client is given a message, and again with its status. */
  | ({ readonly type: "steered" } & SteeringTrace)
  | { readonly type: "ended"; readonly error?: string }
