/**
 * The folder in which a model reads, searches, edits and runs commands, through the service's built-in tools.
 *
 * This module is the interface alone, in plain requests and results, and knows no file system. `LocalWorkspace` in
 * `caretwire/tools` implements it for a folder on disk. Approval, limits on calls and the history belong to the turn.
 */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import type { Around } from "./Around.ts"
import type { ImagePart, TextPart } from "./Message.ts"
import type { ProjectContext } from "./ProjectContext.ts"

/**
 * What a turn needs permission for. Reading needs none. `network` lets commands use the network, and `unconfined` lets
 * them run outside the sandbox.
 */
export const Permission = Schema.Literals(["write", "shell", "network", "unconfined"])
export type Permission = typeof Permission.Type

/** What one call may need. `protected` is approval to change a protected path, which is never given for a whole turn. */
export type Need = Permission | "protected"

/** A request that may carry more than the workspace's `allow` gives. */
export interface Grantable {
  /** What was given to this one call. */
  readonly granted?: ReadonlyArray<Need> | undefined
}

/** What the model is told about where it is. */
export interface Environment {
  /** The absolute path of the folder. */
  readonly folder: string
  /** The platform and its release, such as `linux 6.8.0`. */
  readonly os: string
  readonly shell: string
  /** An IANA name, such as `Europe/Paris`. */
  readonly timeZone: string
}

/** Instructions that always apply. A workspace with no more to say gives a list of these as its `rules`. */
export interface Rule {
  readonly path: string
  readonly text: string
}

/** Why a request failed. The union may grow. */
export const Reason = Schema.TaggedUnion({
  /** Nothing is at the path. */
  NotFound: {},
  /** The path leads out of the folder. */
  OutsideFolder: {},
  /** The path is kept from the model, as `.env`, a private key and what `.cursorignore` lists are. */
  Hidden: {},
  /** A permission rule forbids it, or it changes a protected path without approval. */
  Denied: {},
  /** A file that says what to hide, such as `.cursorignore`, cannot be read. */
  UnreadableRules: {},
  /** The path names a folder or a special file. */
  NotAFile: { actual: Schema.String },
  /** The file is neither UTF-8 text nor an image. */
  NotText: {},
  /** The file or the request is past a limit. */
  TooLarge: {},
  /** The request cannot be carried out as written, such as a bad pattern or an edit that matches nothing. */
  InvalidRequest: {},
  /** The file changed after the model read it, in the lines that the model wants to change. */
  Conflict: {},
  /** The operating system refused. */
  PermissionDenied: {},
  /** Any other failure of the file system or the shell. */
  SystemFailure: {},
})
export type Reason = typeof Reason.Type

/** A failed request. During a turn, its message goes to the model and the turn goes on. */
export class WorkspaceError extends Schema.TaggedError<WorkspaceError>()("WorkspaceError", {
  reason: Reason,
  message: Schema.String,
  cause: Schema.optional(Schema.Defect()),
}) {}

/**
 * What the model knows of each file, which a turn keeps in its history. A file is a list of short hashes with no space
 * in them, one for each line. The workspace names the files, and makes and compares the hashes.
 */
export interface Seen {
  /** There is no result if the model has neither read nor written the file in this conversation. */
  readonly get: (path: string) => ReadonlyArray<string> | undefined
  /** Says what the model knows once it has this call's result. */
  readonly set: (path: string, lines: ReadonlyArray<string>) => void
}

/** A request about one file. */
export interface FileRequest {
  /** Like every path in a request, absolute or relative to the folder. */
  readonly path: string
  /** Given by a turn. A write or a deletion fails with `Conflict` if it would discard a change that is not in it. */
  readonly seen?: Seen | undefined
}

/** Without `offset` and `limit` the result must be the exact text or a failure, because an edit writes it back. */
export interface ReadRequest extends FileRequest {
  /** The first line, counted from 1. A negative number counts from the end, so -1 is the last line. */
  readonly offset?: number | undefined
  /** The number of lines. */
  readonly limit?: number | undefined
}

/** A file's content. `totalLines` and `bytes` describe the whole file, even if a range was asked for. */
export interface ReadResult {
  readonly content: TextPart | ImagePart
  readonly totalLines: number
  readonly bytes: number
}

/** Lists one level of a folder. */
export interface ListRequest {
  readonly path: string
  /** Globs for names to leave out. */
  readonly ignore?: ReadonlyArray<string> | undefined
  readonly limit?: number | undefined
}

/** The entries of a folder, sorted by name. */
export interface ListResult {
  /** The absolute path of the listed folder. */
  readonly path: string
  readonly files: ReadonlyArray<string>
  readonly folders: ReadonlyArray<string>
  /** How many more entries a limit left out. */
  readonly omitted: number
}

/** The order of the files in a search's result. `offset` and `limit` count in this order. */
export interface Order {
  /** By path, or by one of the file's times. Default: `path`. */
  readonly sort?: "path" | "modified" | "accessed" | "created" | undefined
  /** If true, the last path or the newest file comes first. */
  readonly descending?: boolean | undefined
}

/** Finds files by name. A glob with no slash matches at any depth. */
export interface GlobRequest extends Order {
  readonly glob: string
  /** Where to search. Default: the whole folder. */
  readonly path?: string | undefined
  /** How many results to skip. */
  readonly offset?: number | undefined
  readonly limit?: number | undefined
}

/** Paths relative to the workspace's folder. */
export interface GlobResult {
  readonly files: ReadonlyArray<string>
  /** Whether a limit left out further results. */
  readonly isTruncated: boolean
  /** What could not be searched, and why, in sentences. If there is any, `isTruncated` is true. */
  readonly gaps?: ReadonlyArray<string> | undefined
}

/** Finds lines by a regular expression, as ripgrep does. */
export interface GrepRequest extends Order {
  readonly pattern: string
  /** The file or folder to search. Default: the whole folder. */
  readonly path?: string | undefined
  readonly glob?: string | undefined
  /** A ripgrep file type, such as `ts` or `py`. */
  readonly type?: string | undefined
  /** Whether to give the matching lines, only the files, or a count for each file. Default: `content`. */
  readonly mode?: "content" | "files" | "count" | undefined
  readonly ignoreCase?: boolean | undefined
  /** If true, the pattern is plain text. */
  readonly literal?: boolean | undefined
  /** If true, a match may span lines. */
  readonly multiline?: boolean | undefined
  /** Lines of context before and after each match. */
  readonly before?: number | undefined
  readonly after?: number | undefined
  /** How many results to skip, and how many to give: matching lines in `content` mode, and otherwise files. */
  readonly offset?: number | undefined
  readonly limit?: number | undefined
}

/** A matching line or a line of context, without its line end. */
export interface GrepLine {
  /** Counted from 1. */
  readonly number: number
  readonly text: string
  readonly isContext: boolean
  /** Whether `text` is only a part of a long line. */
  readonly isTruncated: boolean
}

/** A file with matches. */
export interface GrepFile {
  /** Relative to the workspace's folder. */
  readonly path: string
  /** The number of matching lines. In `files` mode a search may stop at the first. */
  readonly count: number
  /** Empty unless the mode is `content`. */
  readonly lines: ReadonlyArray<GrepLine>
}

/** The files with matches. */
export interface GrepResult {
  readonly files: ReadonlyArray<GrepFile>
  /** Whether a limit may have left out further results. */
  readonly isTruncated: boolean
  /** What could not be searched, and why, in sentences. If there is any, `isTruncated` is true. */
  readonly gaps?: ReadonlyArray<string> | undefined
}

/** Replaces or creates a file, with its parent folders. */
export interface WriteRequest extends FileRequest, Grantable {
  readonly content: string | Uint8Array
  /**
   * The text that `content` was made from, or `null` if the file did not exist. If the file has changed since, the
   * workspace merges the two changes or fails with `Conflict`.
   */
  readonly basis?: string | null | undefined
}

/** Replaces pieces of a file, all or none. Each `oldText` must occur exactly once. */
export interface EditRequest extends FileRequest, Grantable {
  readonly edits: ReadonlyArray<{ readonly oldText: string; readonly newText: string }>
}

/** The file after a write or an edit. */
export interface WriteResult {
  /** The change as a unified diff. It is empty if nothing changed. */
  readonly diff: string
  readonly totalLines: number
  readonly bytes: number
  /** The file's text, if it is not the request's `content`, as after a merge. */
  readonly text?: string | undefined
}

/** Removes one file. */
export interface DeleteRequest extends FileRequest, Grantable {}

/** What was removed. */
export interface DeleteResult {
  readonly diff: string
  readonly bytes: number
}

/** A request that changes a file. */
export type Change =
  | ({ readonly _tag: "Write" } & WriteRequest)
  | ({ readonly _tag: "Edit" } & EditRequest)
  | ({ readonly _tag: "Delete" } & DeleteRequest)

/** Runs a command line. */
export interface ShellRequest extends Grantable {
  readonly command: string
  /** Default: the workspace's folder. */
  readonly cwd?: string | undefined
  /** Default: the longest time that the workspace allows. */
  readonly timeoutMs?: number | undefined
  /** If it still runs after this time, it moves to the background. With 0 it starts there. `timeoutMs` still ends it. */
  readonly backgroundAfterMs?: number | undefined
  /** If true, its standard input stays open for {@link Background.input}. Default: it has none. */
  readonly acceptsInput?: boolean | undefined
  /** A few words for a list of background commands. */
  readonly title?: string | undefined
}

/** A piece of a command's output. */
export interface ShellOutput {
  readonly stream: "stdout" | "stderr"
  readonly text: string
}

/** How a command ended. Neither a failing exit code nor a timeout is a `WorkspaceError`. */
export interface ShellResult {
  /** The same text, in the same order, as `onOutput` was given. */
  readonly output: ReadonlyArray<ShellOutput>
  readonly exit:
    | { readonly _tag: "Exited"; readonly code: number }
    | { readonly _tag: "Signaled"; readonly signal: string }
    | { readonly _tag: "TimedOut"; readonly afterMs: number }
    /** Only for a request with `backgroundAfterMs`. `output` is what it had printed by then. */
    | { readonly _tag: "Backgrounded"; readonly id: number; readonly pid?: number | undefined; readonly file: string }
  readonly durationMs: number
  /** If true, a file is known to have changed while it ran. A repeat of an earlier call is then said to be out of date. */
  readonly hasChangedFiles?: boolean
}

/** A command that runs in the background, or did. */
export interface BackgroundCommand {
  readonly id: number
  /** What `kill` takes in a later command. In a sandbox it is not the number that your own process sees. */
  readonly pid: number | undefined
  readonly command: string
  readonly title: string | undefined
  readonly cwd: string
  /** The conversation that started it. No other can read its file or type into it. */
  readonly conversation: string | undefined
  /** The file that holds its status and its output. */
  readonly file: string
  /** In milliseconds since 1970. */
  readonly startedAt: number
  /** It is `aborted` if a limit, `stop` or `close` ended it. */
  readonly status: "running" | "succeeded" | "failed" | "aborted"
  readonly exitCode: number | undefined
}

/** Writes to the standard input of a background command. */
export interface InputRequest extends Grantable {
  readonly id: number
  readonly text: string
}

/** Where the command's answer will begin. */
export interface InputResult {
  /** The size of its output before the text was written. */
  readonly bytesBefore: number
}

/** A workspace's background commands. They start through `shell`. */
export interface Background {
  /** Those that run and the latest that have ended, the oldest first. */
  readonly list: Effect.Effect<ReadonlyArray<BackgroundCommand>>
  /** Ends a command and all that it started, and waits for that. It does nothing if no such command runs. */
  readonly stop: (id: number) => Effect.Effect<void>
  readonly input: (request: InputRequest) => Effect.Effect<InputResult, WorkspaceError>
  /** The folder in which `read` finds `<id>.txt` for each of a conversation's commands. */
  readonly folderOf: (conversation: string | undefined) => string
}

/** The turn on whose behalf a method is called. */
export interface Caller {
  readonly conversation: string | undefined
  /** Takes the turn's credentials out of a text that is to outlast the call. */
  readonly conceal: (text: string) => string
}

/** A turn provides this to each call. Outside a turn there is no conversation. */
export const Caller = Context.Reference<Caller>("caretwire/agent/Workspace/Caller", {
  defaultValue: () => ({ conversation: undefined, conceal: (text) => text }),
})

/** Any request to a workspace. */
export type Request =
  | ({ readonly _tag: "Read" } & ReadRequest)
  | ({ readonly _tag: "List" } & ListRequest)
  | ({ readonly _tag: "Glob" } & GlobRequest)
  | ({ readonly _tag: "Grep" } & GrepRequest)
  | ({ readonly _tag: "Shell" } & ShellRequest)
  | ({ readonly _tag: "Input" } & InputRequest)
  | Change

/** What a project can forbid: a request, a call to an MCP tool, or the service's fetch of a page. */
export type Action =
  | Request
  | { readonly _tag: "Mcp"; readonly server: string; readonly tool: string }
  | { readonly _tag: "WebFetch"; readonly url: string | undefined }

/** What a workspace says about an action before the policy is asked. */
export interface Assessment {
  /** What the action needs and `allow` does not give. */
  readonly needs: ReadonlyArray<Need>
  /** Why it is forbidden. If this is set, the policy is not asked. */
  readonly denial?: string | undefined
  /** Why it needs more than usual, for the person who is asked. */
  readonly caution?: string | undefined
  /** The file that it would change, as an absolute path with its links resolved. */
  readonly path?: string | undefined
}

/** A file or symbolic link that a turn changed, by a file tool or by a command. */
export const ChangedFile = Schema.Struct({
  /** Relative to the workspace's folder, with `/` between names. */
  path: Schema.String,
  /** A new mode counts as `modified`. A renamed file is one `deleted` and one `added`. */
  change: Schema.Literals(["added", "modified", "deleted"]),
})
export interface ChangedFile extends Schema.Schema.Type<typeof ChangedFile> {}

/** Which turn is using a workspace. */
export interface TurnIdentity {
  readonly id: string
  readonly conversation?: string | undefined
  readonly prompt?: string | undefined
  /** The same each time that this turn goes on, as after a suspension, a kill or a follow-up. Its `id` is then new. */
  readonly key?: string | undefined
  /** Set when it goes on: what it is known to have changed so far. What a killed process changed may be missing. */
  readonly changedFiles?: ReadonlyArray<ChangedFile> | undefined
}

/** A workspace while one turn uses it. */
export interface OpenTurn {
  /** What the turn's calls go to. */
  readonly workspace: Service
  /** What the turn has changed so far, sorted by path. That includes its identity's `changedFiles`. */
  readonly changedFiles: Effect.Effect<ReadonlyArray<ChangedFile>>
  /** What the user should know at the end of the turn, such as that a change cannot be undone. */
  readonly warnings: Effect.Effect<ReadonlyArray<string>>
  /** Counts what changes while `work` runs among the turn's changes. */
  readonly follow?: (<A>(work: Effect.Effect<A>) => Effect.Effect<A, WorkspaceError>) | undefined
}

/** The turn for which a workspace runs its hooks. A subagent's has no `prompt`. */
export interface HookedTurn extends TurnIdentity {
  readonly model: string
  /** How many follow-ups of a stop hook have led to this turn. */
  readonly followUps: number
  readonly follow: NonNullable<OpenTurn["follow"]>
}

/** A workspace's hooks during one turn. */
export interface TurnHooks {
  /** It goes inside the turn's own, so it sees the final arguments. */
  readonly around: Around | undefined
  /** Asked about each steering message, if there is a hook for prompts. */
  readonly refusesPrompt?: ((text: string) => Effect.Effect<boolean>) | undefined
  /** Gives the prompt of a follow-up, which is only taken after `completed`. Only its first use counts. */
  readonly stop: (status: "completed" | "aborted" | "error") => Effect.Effect<string | undefined>
  /** What the user has not been told yet. */
  readonly takeWarnings: () => ReadonlyArray<string>
}

/** What a {@link Workspace} does. Its methods ask nobody: the turn checks `allow` and the policy before it calls one. */
export interface Service {
  readonly environment: Environment
  /** What a turn may do without asking. */
  readonly allow: ReadonlyArray<Permission>
  /** Read at the start of each turn. `UnreadableRules` fails the turn. Any other failure becomes a notice. */
  readonly rules: Effect.Effect<ProjectContext | ReadonlyArray<Rule>, WorkspaceError>
  readonly read: (request: ReadRequest) => Effect.Effect<ReadResult, WorkspaceError>
  readonly list: (request: ListRequest) => Effect.Effect<ListResult, WorkspaceError>
  readonly glob: (request: GlobRequest) => Effect.Effect<GlobResult, WorkspaceError>
  readonly grep: (request: GrepRequest) => Effect.Effect<GrepResult, WorkspaceError>
  readonly write: (request: WriteRequest) => Effect.Effect<WriteResult, WorkspaceError>
  readonly edit: (request: EditRequest) => Effect.Effect<WriteResult, WorkspaceError>
  readonly delete: (request: DeleteRequest) => Effect.Effect<DeleteResult, WorkspaceError>
  /** Passes output to `onOutput` as it comes. Interruption ends the command. */
  readonly shell: (
    request: ShellRequest,
    onOutput?: (output: ShellOutput) => Effect.Effect<void>,
  ) => Effect.Effect<ShellResult, WorkspaceError>
  /** Without it, `shell` may ignore `backgroundAfterMs`, and a request to start in the background is refused. */
  readonly background?: Background | undefined
  /** Ends the background commands, and lets no other go there. The workspace's Layer does this when its scope closes. */
  readonly close?: Effect.Effect<void> | undefined
  /** Asked before a turn's prompt is stored or sent. Its failure refuses the turn. */
  readonly hooks?: ((turn: HookedTurn) => Effect.Effect<TurnHooks, WorkspaceError>) | undefined
  /** Asked before the policy. Without it, nothing is denied, and a request needs `write` or `shell` by its kind. */
  readonly assess?: ((action: Action) => Effect.Effect<Assessment>) | undefined
  /** The diff that a change would make, for the policy that approves it. Nothing is changed. */
  readonly preview?: ((change: Change) => Effect.Effect<string, WorkspaceError>) | undefined
  /**
   * Follows one turn's changes until the scope closes. Without it, a turn reports no `changedFiles`. The calls go on to
   * `workspace`, which is the object that the turn was given, so that a method which the caller replaced is still used.
   */
  readonly openTurn?:
    | ((turn: TurnIdentity, workspace: Service) => Effect.Effect<OpenTurn, never, Scope.Scope>)
    | undefined
}

/**
 * A workspace as a service. A turn uses one only if it is given as the `workspace` option.
 *
 * ```ts
 * import { Workspace } from "caretwire"
 * import * as Effect from "effect/Effect"
 *
 * export const sources = Effect.gen(function* () {
 *   const workspace = yield* Workspace.Workspace
 *   return (yield* workspace.glob({ glob: "*.ts" })).files
 * })
 * ```
 */
export class Workspace extends Context.Service<Workspace, Service>()("caretwire/agent/Workspace") {}
