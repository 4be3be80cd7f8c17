/** What a program tells the server about its sessions. */
import type { Agent } from "@caretwire/agent/Agent"
import type { AgentError } from "@caretwire/agent/AgentError"
import type { ConversationStore } from "@caretwire/agent/ConversationStore"
import type { Models } from "@caretwire/agent/Models"
import type { Mode } from "@caretwire/agent/Planning"
import type * as Turn from "@caretwire/agent/Turn"
import type { Editor } from "@caretwire/tools/LocalWorkspace"
import type { Servers } from "@caretwire/tools/Mcp"
import type { Permissions } from "@caretwire/tools/Permissions"
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"

/** What `serve` needs, and what its callbacks may use. */
export type Services = Agent | ConversationStore | Models

/** A session that the editor begins or loads. */
export interface Opening {
  /** The session's id, which is also the name of its conversation. */
  readonly id: string
  /** The project's folder, as an absolute path. */
  readonly cwd: string
  /** The editor's MCP servers, for `Mcp.start`. */
  readonly mcpServers: Servers
  /** For the `editor` option of a workspace at `cwd`. It is absent if the editor does not offer its files. */
  readonly editor: Editor | undefined
}

/** A session's mode, and its model once the user has chosen one in the editor. */
export interface Choices {
  readonly mode: Mode
  readonly model: string | undefined
}

/** What a session's turns run with. */
export interface Setup {
  /** The user may then choose another `model` and `mode`. Approvals, plans and questions are put to them in the editor. */
  readonly turn: Omit<Turn.Options, "prompt" | "images" | "history" | "conversation" | "turn" | "policy" | "onProposal">
  /** The rules that answer before the user is asked. */
  readonly permissions?: Permissions | undefined
  /** Shown to the user at the first prompt. */
  readonly warnings?: ReadonlyArray<string> | undefined
  /** Runs before each turn. `model` is set once the user has chosen one in the editor. */
  readonly beforeTurn?:
    | ((prompt: string, model: string | undefined) => Effect.Effect<void, AgentError, Services>)
    | undefined
  /**
   * Stores the choices, so that `open` can put them in `turn` when the session is loaded again. It runs after each
   * choice and at both ends of each turn, so often nothing has changed.
   */
  readonly keep?: ((choices: Choices) => Effect.Effect<void, never, Services>) | undefined
}

/** Where a stored conversation was held, and what it is about. */
export interface Listing {
  readonly cwd: string
  readonly title: string
}

/** Settings of `serve`. */
export interface Options {
  /** Sets a session up. Its scope closes with the session. */
  readonly open: (opening: Opening) => Effect.Effect<Setup, AgentError, Services | Scope.Scope>
  /** Describes a stored conversation, or leaves it out of the editor's list. Without it, sessions cannot be listed. */
  readonly describe?: ((id: string) => Effect.Effect<Listing | undefined, AgentError, Services>) | undefined
  /** With these added to its arguments, your program logs in at a terminal and exits. An editor can then offer that. */
  readonly loginArgs?: ReadonlyArray<string> | undefined
}
