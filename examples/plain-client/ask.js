// A whole client on connect-node, as one might write it in a day or two. All but the first five options may be left out.
// It knows nothing of the checker: glue.js, program.js and client.js each connect it in one way.
import { createHash, randomUUID } from "node:crypto"
import { PassThrough } from "node:stream"
import { create, fromBinary, fromJson, toBinary, toJson } from "@bufbuild/protobuf"
import { ValueSchema } from "@bufbuild/protobuf/wkt"
import { Code, ConnectError, createClient } from "@connectrpc/connect"
import { createConnectTransport, Http2SessionManager } from "@connectrpc/connect-node"
import { AgentService, ReadFileNotFoundSchema, ReadSuccessSchema, WriteSuccessSchema } from "caretwire/protocol/AgentV1"

const MODEL_OUTPUT = ["textDelta", "thinkingDelta", "partialToolCall", "toolCallStarted"]
const FINAL_CODES = [Code.ResourceExhausted, Code.PermissionDenied, Code.Unauthenticated, Code.DeadlineExceeded]

const one = (kind, value) => ({ case: kind, value })
const hex = (bytes) => Buffer.from(bytes).toString("hex")
const encode = (schema, fields) => toBinary(schema, create(schema, fields))
const entryOf = ({ role, text }) => ({ role, content: [{ type: "text", text }] })

const advertise = ({ name, description, parameters }) => ({
  name,
  toolName: name,
  description,
  providerIdentifier: "plain",
  inputSchema: toBinary(ValueSchema, fromJson(ValueSchema, parameters)),
})

const decodeArgs = (args) =>
  Object.fromEntries(
    Object.entries(args).map(([key, bytes]) => [key, toJson(ValueSchema, fromBinary(ValueSchema, bytes))]),
  )

/** The calls of one turn. It tells a repeat from a new call, and remembers the results. */
class Calls {
  #all = []
  /** The last call, and those that were running when it came. */
  #batch = []
  /** The calls of earlier Runs that this Run may still repeat. */
  #resumable = []
  #running = new Set()
  #justEnded = new Set()

  get isBusy() {
    return this.#running.size > 0
  }

  modelWentOn() {
    this.#justEnded.clear()
  }

  /** Gives the result of `work`, or of the call that this one repeats. */
  async once(id, name, args, work) {
    const key = JSON.stringify([id, name, args])
    const isSame = (call) => call.key === key
    let call = id === "" ? undefined : [...this.#running, ...this.#justEnded].find(isSame)
    const place = this.#resumable.findIndex(isSame)
    if (!call && place !== -1) [call] = this.#resumable.splice(place, 1)
    if (!call) {
      this.modelWentOn()
      const result = work().then(
        (text) => ({ text, isError: false }),
        (error) => ({ text: error.message, isError: true }),
      )
      this.#all.push((call = { id, name, key, result }))
    }
    this.#batch = [...this.#running.add(call)]
    const result = await call.result
    if (this.#running.delete(call)) this.#justEnded.add(call)
    return result
  }

  /** Lets the running calls end, so that the next Run gets their results. */
  async resume() {
    await Promise.all(this.#all.map(({ result }) => result))
    const hasOwnId = (call) =>
      call.id !== "" && !this.#all.some((other) => other !== call && other.id === call.id && other.name === call.name)
    this.#resumable = this.#all.filter((call) => hasOwnId(call) || this.#batch.includes(call))
    this.modelWentOn()
  }
}

/** Serves the execs of one Run. */
const execsOf = ({ tools = [], files, approve }, { calls, transcript }) => {
  const permit = async (name, args) => {
    if (approve && !(await approve({ name, args }))) throw new Error("The user declined.")
  }
  const record = (id, toolName, args, { text, isError }) => {
    const safe = id.replace(/[^\w-]/g, "_").slice(0, 50)
    const isTaken = transcript.some(({ content }) => content[0].toolCallId === safe)
    const toolCallId = safe === "" || isTaken ? `${safe}_n${transcript.length}` : safe
    transcript.push(
      { role: "assistant", content: [{ type: "tool-call", toolCallId, toolName, args }] },
      { role: "tool", content: [{ type: "tool-result", toolCallId, toolName, result: text, isError }] },
    )
  }

  const mcpArgs = async ({ toolCallId, toolName, args: encoded }) => {
    const args = decodeArgs(encoded)
    const { text, isError } = await calls.once(toolCallId, toolName, args, async () => {
      try {
        await permit(toolName, args)
        const text = await tools.find(({ name }) => name === toolName).run(args)
        record(toolCallId, toolName, args, { text, isError: false })
        return text
      } catch (error) {
        record(toolCallId, toolName, args, { text: error.message, isError: true })
        throw error
      }
    })
    const content = [{ content: one("text", { text }) }]
    return one("mcpResult", { result: isError ? one("error", { error: text }) : one("success", { content }) })
  }

  // An edit is a read and then a write. So a call keeps the files to itself until the service says that it is complete.
  const open = new Map()
  let queue = Promise.resolve()
  const hold = (id) => {
    if (id === "") return {}
    const edit = {}
    const before = queue
    if (!open.has(id)) {
      queue = new Promise((release) => (edit.release = release))
      open.set(
        id,
        before.then(() => edit),
      )
    }
    return open.get(id)
  }
  const complete = async (id) => {
    const edit = await open.get(id)
    if (!open.delete(id)) return
    if (edit.result) record(id, edit.name, { path: edit.path }, edit.result)
    edit.release()
  }

  const readArgs = async ({ toolCallId, path }) => {
    const edit = await hold(toolCallId)
    const result = await calls.once(toolCallId, "read", { path }, () => files.read(path))
    const { text, isError } = result
    Object.assign(edit, { name: "read", path, result, basis: text })
    if (isError) return one("readResult", { result: one("error", { path, error: text }) })
    if (text === null)
      return one("readResult", { result: one("fileNotFound", encode(ReadFileNotFoundSchema, { path })) })
    const found = { path, output: one("content", text), fileSize: BigInt(Buffer.byteLength(text)) }
    return one("readResult", { result: one("success", encode(ReadSuccessSchema, found)) })
  }

  const writeArgs = async ({ toolCallId, path, fileText }) => {
    const edit = await hold(toolCallId)
    const result = await calls.once(toolCallId, "write", { path, fileText }, async () => {
      await permit("write", { path, text: fileText })
      await files.write(path, fileText, edit.basis)
      return `Wrote ${path}`
    })
    Object.assign(edit, { name: "write", path, result })
    if (result.isError) return one("writeResult", { result: one("error", { path, error: result.text }) })
    return one("writeResult", { result: one("success", encode(WriteSuccessSchema, { path })) })
  }

  const requestContextArgs = () =>
    one("requestContextResult", { result: one("success", { requestContext: { tools: tools.map(advertise) } }) })

  return { complete, served: { requestContextArgs, mcpArgs, ...(files && { readArgs, writeArgs }) } }
}

/** One attempt at the turn. */
const run = async (options, turn) => {
  const { baseUrl, token, model, prompt, history = [], signal, idleTimeoutMs, onText, onThinking } = options
  const { calls, transcript, blobs } = turn
  const outbox = new PassThrough({ objectMode: true })
  const send = (kind, value) => outbox.write({ message: one(kind, value) })
  const { served, complete } = execsOf(options, turn)
  const runId = randomUUID()

  const stalled = new AbortController()
  const giveUp = () => stalled.abort(new ConnectError("The service went quiet.", Code.DeadlineExceeded))
  const idle = idleTimeoutMs && setTimeout(() => (calls.isBusy ? idle.refresh() : giveUp()), idleTimeoutMs)

  const injections = new Map()
  turn.steer = (text) =>
    new Promise((settle) => {
      const injectionId = randomUUID()
      injections.set(injectionId, { text, settle })
      const payload = one("userContext", { userMessage: { text } })
      send("conversationAction", { action: one("injectContextAction", { injectionId, expectedRunId: runId, payload }) })
    })
  const hearOfInjection = ({ injectionId, state: { state } }) => {
    const { text, settle } = injections.get(injectionId)
    if (state.case === "delivered") transcript.push(entryOf({ role: "user", text }))
    if (state.case !== "queued") settle(state.case === "delivered")
  }

  const handlers = {
    interactionUpdate: ({ message: { case: kind, value } }) => {
      if (MODEL_OUTPUT.includes(kind) && !value.isServerNotice) calls.modelWentOn()
      if (kind === "textDelta" && !value.isServerNotice) {
        turn.hasSpoken = true
        onText(value.text)
      }
      if (kind === "thinkingDelta") onThinking?.(value.text)
      if (kind === "toolCallCompleted") complete(value.callId)
      if (kind === "contextInjectionState") hearOfInjection(value)
      if (kind === "turnEnded") turn.hasEnded = true
    },
    interactionQuery: ({ id }) => send("interactionResponse", { id }),
    kvServerMessage: ({ id, message: { case: kind, value } }) => {
      if (kind === "setBlobArgs") blobs.set(hex(value.blobId), value.blobData)
      const found = one("getBlobResult", { blobData: blobs.get(hex(value.blobId)) })
      send("kvClientMessage", { id, message: kind === "getBlobArgs" ? found : one("setBlobResult", {}) })
    },
    execServerMessage: async ({ id, execId, message }) => {
      const result = await served[message.case]?.(message.value)
      idle?.refresh()
      if (result) send("execClientMessage", { id, execId, message: result })
      else send("execClientControlMessage", { message: one("throw", { id, error: "Not supported" }) })
      send("execClientControlMessage", { message: one("streamClose", { id }) })
    },
  }

  const store = (entry) => {
    const data = Buffer.from(JSON.stringify(entry))
    const id = createHash("sha256").update(data).digest()
    blobs.set(hex(id), data)
    return id
  }
  const isResume = transcript.length > 0
  const soFar = isResume ? [entryOf({ role: "user", text: prompt }), ...transcript] : []
  send("runRequest", {
    runId,
    conversationId: turn.conversation,
    conversationState: { rootPromptMessagesJson: [...history.map(entryOf), ...soFar].map(store) },
    modelDetails: { modelId: model },
    action: {
      action: isResume ? one("resumeAction", {}) : one("userMessageAction", { userMessage: { text: prompt } }),
    },
  })

  const sessionManager = new Http2SessionManager(baseUrl)
  const client = createClient(AgentService, createConnectTransport({ baseUrl, httpVersion: "2", sessionManager }))
  try {
    const headers = { authorization: `Bearer ${token}` }
    const either = AbortSignal.any([stalled.signal, signal].filter(Boolean))
    for await (const { message } of client.run(outbox, { headers, signal: either })) {
      if (message.value?.message?.case !== "heartbeat") idle?.refresh()
      handlers[message.case]?.(message.value)
    }
  } finally {
    clearTimeout(idle)
    sessionManager.abort()
    turn.steer = undefined
    for (const { settle } of injections.values()) settle(false)
  }
}

/** Runs one turn. It resolves when the model has finished, and rejects otherwise. */
export const ask = async (options) => {
  const { token, conversation = randomUUID(), retries = 0, signal, onRetry, onSteer } = options
  const turn = { conversation, calls: new Calls(), transcript: [], blobs: new Map(), hasSpoken: false, hasEnded: false }
  onSteer?.(async (text) => (await turn.steer?.(text)) ?? false)
  for (let attempt = 0; ; attempt++) {
    try {
      await run(options, turn)
      break
    } catch (cause) {
      const { code, message } = ConnectError.from(cause)
      const isFinal = FINAL_CODES.includes(code) || turn.hasSpoken || turn.hasEnded || signal?.aborted
      if (isFinal || attempt === retries) throw new Error(message.replaceAll(token, "[token]"))
      onRetry?.()
      await turn.calls.resume()
    }
  }
  if (!turn.hasEnded) throw new Error("The stream ended before the turn did.")
}
