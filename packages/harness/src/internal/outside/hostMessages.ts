/** What the checker and the process that hosts a module say to each other. */
import type { Request } from "../../Glue.ts"

export type ToHost =
  | { readonly type: "turn"; readonly request: Request; readonly variables: Readonly<Record<string, string>> }
  | { readonly type: "cancel" }

export type FromHost =
  | { readonly type: "ready"; readonly supports: unknown }
  | { readonly type: "text" | "thinking" | "retry"; readonly text?: string }
  | { readonly type: "ended"; readonly error?: string }
