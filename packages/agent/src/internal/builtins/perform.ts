/** Carries a request to a workspace. Whatever the workspace does, the model gets an outcome. */
import * as Effect from "effect/Effect"
import type * as Workspace from "../../Workspace.ts"
import type { Outcome, Request, Served } from "./Call.ts"

type OnOutput = (output: Workspace.ShellOutput) => Effect.Effect<void>

const serve = (
  workspace: Workspace.Service,
  request: Request,
  onOutput: OnOutput,
): Effect.Effect<Served, Workspace.WorkspaceError> => {
  const { folder } = workspace.environment
  switch (request._tag) {
    case "Read":
      return Effect.map(workspace.read(request), (result) => ({ _tag: "Read", result }))
    case "List":
      return Effect.map(workspace.list(request), (result) => ({ _tag: "Listed", result }))
    case "Glob":
      return Effect.map(workspace.glob(request), (result) => ({ _tag: "Globbed", result, folder }))
    case "Grep":
      return Effect.map(workspace.grep(request), (result) => ({ _tag: "Grepped", result, folder }))
    case "Write":
      return Effect.map(workspace.write(request), (result) => ({ _tag: "Written", result }))
    case "Edit":
      return Effect.map(workspace.edit(request), (result) => ({ _tag: "Written", result }))
    case "Delete":
      return Effect.map(workspace.delete(request), (result) => ({ _tag: "Deleted", result }))
    case "Shell":
      return Effect.map(workspace.shell(request, onOutput), (result) => ({ _tag: "Ran", result }))
  }
}

const logDefect = (defect: unknown): Effect.Effect<void> =>
  Effect.logError("The workspace failed unexpectedly.", defect)

export const perform = (workspace: Workspace.Service, request: Request, onOutput: OnOutput): Effect.Effect<Outcome> =>
  Effect.suspend(() => serve(workspace, request, onOutput)).pipe(
    Effect.catch(({ message, reason }) => Effect.succeed<Outcome>({ _tag: "Failed", message, reason })),
    Effect.catchDefect((defect) =>
      Effect.as(logDefect(defect), { _tag: "Failed", message: "The tool failed unexpectedly." } as const),
    ),
  )

/** The diff that a request would make. There is none if it changes no file or is going to fail. */
export const preview = (workspace: Workspace.Service, request: Request): Effect.Effect<string | undefined> =>
  Effect.suspend((): Effect.Effect<string | undefined, Workspace.WorkspaceError> =>
    workspace.preview && (request._tag === "Write" || request._tag === "Edit" || request._tag === "Delete")
      ? workspace.preview(request)
      : Effect.undefined,
  ).pipe(
    Effect.catch(() => Effect.undefined),
    Effect.catchDefect((defect) => Effect.as(logDefect(defect), undefined)),
  )
