/** What a turn adds to a request for its workspace: what the model has seen, and the care of its own credentials. */
import { isUtf8 } from "node:buffer"
import * as Secrets from "@caretwire/protocol/shared/Secrets"
import * as Effect from "effect/Effect"
import type * as Workspace from "../../Workspace.ts"
import type { Outcome, Request } from "../builtins/Call.ts"
import { toOutput } from "../builtins/output.ts"
import { perform, preview } from "../builtins/perform.ts"
import type { Settlement } from "../machine/callTypes.ts"
import type { DriverHandle } from "./DriverHandle.ts"
import { mapStrings } from "./KnownSecrets.ts"

const newTexts = (request: Request): Array<string> => {
  if (request._tag === "Edit") return request.edits.map(({ newText }) => newText)
  return request._tag === "Write" && typeof request.content === "string" ? [request.content] : []
}

/** Text may come as bytes. */
const asText = (request: Request): Request =>
  request._tag === "Write" && typeof request.content !== "string" && isUtf8(request.content)
    ? { ...request, content: Buffer.from(request.content).toString() }
    : request

const standInsOf = (texts: ReadonlyArray<string>): Array<string> => texts.flatMap(Secrets.findStandIns)

/** The request with the file's secrets in the place of their stand-ins, or why it would spoil the file. */
const withSecrets = Effect.fnUntraced(function* (
  { secrets }: DriverHandle,
  workspace: Workspace.Service,
  given: Request,
): Effect.fn.Return<Request | string> {
  const request = asText(given)
  if (request._tag !== "Write" && request._tag !== "Edit") return given
  const oldTexts = request._tag === "Edit" ? request.edits.map(({ oldText }) => oldText) : [request.basis ?? ""]
  if (standInsOf([...oldTexts, ...newTexts(request)]).length === 0) return given
  const read = yield* perform(workspace, { _tag: "Read", path: request.path }, () => Effect.void)
  const file = read._tag === "Read" && read.result.content.type === "text" ? read.result.content.text : ""
  const restored = { ...mapStrings(request, (text) => secrets.restore(text, file)), path: request.path }
  const stray = standInsOf(newTexts(restored)).find((standIn) => !file.includes(standIn))
  return stray === undefined
    ? restored
    : `${request.path} was not changed: ${stray} stands for a credential, which cannot be put into a file that does not hold it. Read the file again, or leave the credential out.`
})

export const serve = Effect.fnUntraced(function* (
  driver: DriverHandle,
  workspace: Workspace.Service,
  id: string,
  request: Request,
): Effect.fn.Return<Settlement> {
  const { secrets } = driver
  const onOutput = ({ stream, text }: Workspace.ShellOutput): Effect.Effect<void> =>
    Effect.sync(() => driver.dispatch({ _tag: "CallProgressed", id, kind: stream, text: secrets.conceal(text) }))
  const { seen, note } = driver.seenFiles.forCall(id, request._tag === "Read")
  const ready = yield* withSecrets(driver, workspace, request)
  const outcome: Outcome =
    typeof ready === "string"
      ? { _tag: "Failed", message: ready, reason: { _tag: "InvalidRequest" } }
      : yield* perform(workspace, withSeen(ready, seen), onOutput)
  const builtin = secrets.conceal(outcome)
  return { ...toOutput(request, builtin), builtin, seen: note() }
})

const withSeen = (request: Request, seen: Workspace.Seen): Request =>
  request._tag === "Read" || request._tag === "Write" || request._tag === "Edit" || request._tag === "Delete"
    ? { ...request, seen }
    : request

/** The diff for the policy. */
export const previewCall = (
  driver: DriverHandle,
  workspace: Workspace.Service,
  request: Request,
): Effect.Effect<string | undefined> =>
  Effect.flatMap(withSecrets(driver, workspace, request), (ready) =>
    typeof ready === "string"
      ? Effect.undefined
      : Effect.map(preview(workspace, ready), (diff) => driver.secrets.conceal(diff)),
  )
