/** Failures in words that tell the model what to do next. */
import { type Reason, WorkspaceError } from "@caretwire/agent/Workspace"
import type * as FileSystem from "effect/FileSystem"
import type { PlatformError } from "effect/PlatformError"

export const failure = (_tag: Exclude<Reason["_tag"], "NotAFile">, message: string, cause?: unknown): WorkspaceError =>
  new WorkspaceError({ reason: { _tag }, message, cause })

export const notFound = (path: string): WorkspaceError => failure("NotFound", `${path} does not exist.`)

export const notText = (path: string): WorkspaceError =>
  failure("NotText", `${path} is not UTF-8 text. It is binary, or saved in another encoding such as UTF-16.`)

export const notAFile = (path: string, type: FileSystem.File.Type): WorkspaceError =>
  new WorkspaceError({
    reason: { _tag: "NotAFile", actual: type.toLowerCase() },
    message: type === "Directory" ? `${path} is a folder, not a file.` : `${path} is a special file (${type}).`,
  })

export const fromPlatform =
  (path: string) =>
  (error: PlatformError): WorkspaceError => {
    if (error.reason._tag === "NotFound") return notFound(path)
    if (error.reason._tag === "PermissionDenied")
      return failure("PermissionDenied", `The system denied permission for ${path}.`, error)
    const detail = error.cause instanceof Error ? error.cause.message : error.message
    return failure("SystemFailure", `The system failed on ${path}: ${detail}`, error)
  }
