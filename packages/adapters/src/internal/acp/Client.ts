/** The editor, as one session sees it. A request to an editor that has gone fails quietly: the session ends with it. */
import { join } from "node:path"
import type * as Protocol from "@agentclientprotocol/sdk"
import type * as Question from "@caretwire/agent/Question"
import type { Editor } from "@caretwire/tools/LocalWorkspace"
import type * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { answersOf, schemaOf } from "./questions.ts"

export class Client {
  readonly sessionId: string
  /** The folder as the editor spells it, which may be through a link. */
  readonly cwd: string
  readonly showsNotices: boolean
  readonly editor: Editor | undefined
  /** Absent if the editor shows no forms. */
  readonly onQuestion: Question.Handler | undefined
  readonly #peer: Protocol.AgentContext

  constructor(
    peer: Protocol.AgentContext,
    { fs, session, elicitation }: Protocol.ClientCapabilities,
    sessionId: string,
    cwd: string,
  ) {
    this.#peer = peer
    this.sessionId = sessionId
    this.cwd = cwd
    this.showsNotices = Boolean(session?.notices)
    this.onQuestion = elicitation?.form ? this.#question : undefined
    this.editor = fs?.readTextFile ? { read: this.#read, write: fs.writeTextFile ? this.#write : undefined } : undefined
  }

  /** They take their place in the output at once. The effect waits until they are written, so a slow editor holds the turn back. */
  send(updates: ReadonlyArray<Protocol.SessionUpdate>): Effect.Effect<void> {
    const { sessionId } = this
    const written = Promise.allSettled(
      updates.map((update) => this.#peer.notify("session/update", { sessionId, update })),
    )
    return Effect.asVoid(Effect.promise(() => written))
  }

  /** There is no outcome if the editor answers with an error. */
  ask(
    toolCall: Protocol.ToolCallUpdate,
    options: Array<Protocol.PermissionOption>,
  ): Effect.Effect<Protocol.RequestPermissionOutcome | undefined> {
    const params = { sessionId: this.sessionId, toolCall, options }
    return Effect.map(this.#request("session/request_permission", params), ({ outcome }) => outcome).pipe(
      Effect.orElseSucceed(() => undefined),
    )
  }

  /** Interruption withdraws the request. */
  #request<Method extends Protocol.ClientRequestMethod>(
    method: Method,
    params: Protocol.ClientRequestParamsByMethod[Method],
  ): Effect.Effect<Protocol.ClientRequestResponsesByMethod[Method], Cause.UnknownError> {
    return Effect.tryPromise((cancellationSignal) =>
      this.#peer.request(method, params, { cancellationSignal, stopWaitingOnCancel: true }),
    )
  }

  readonly #question: Question.Handler = (form) =>
    this.#request("elicitation/create", {
      sessionId: this.sessionId,
      mode: "form",
      message: form.title || "The model has a question.",
      requestedSchema: schemaOf(form),
    }).pipe(
      Effect.map((reply) =>
        reply.action === "accept" && Predicate.isObject(reply.content) ? answersOf(form, reply.content) : [],
      ),
      Effect.orElseSucceed(() => []),
    )

  readonly #read: Editor["read"] = (path) => {
    const params = { sessionId: this.sessionId, path: join(this.cwd, path) }
    return Effect.map(this.#request("fs/read_text_file", params), ({ content }) => content).pipe(
      Effect.orElseSucceed(() => undefined),
    )
  }

  /** The file on disk has the text already. */
  readonly #write: NonNullable<Editor["write"]> = (path, content) => {
    const params = { sessionId: this.sessionId, path: join(this.cwd, path), content }
    return this.#request("fs/write_text_file", params).pipe(
      Effect.catch(({ cause }) =>
        Effect.logWarning(`The editor did not take the new text of ${JSON.stringify(path)}.`, cause),
      ),
      Effect.asVoid,
    )
  }
}
