/** Small faults of the kinds that real clients have, each as a patch to `examples/plain-client/ask.js`. */

/** What the faulty client does, the text that the patch replaces, and what it puts there. */
export type Fault = readonly [does: string, before: string, after: string]

const SAY = "onText(value.text)"
const THINK = "onThinking?.(value.text)"
const RUN = ".run(args)"
const ASK = "userMessage: { text: prompt }"
const HISTORY = "history.map(entryOf)"
const KEY = "JSON.stringify([id, name, args])"
const ENDED = "if (!turn.hasEnded) throw"
const FINAL = "FINAL_CODES.includes(code)"
const PERMIT = "await permit(toolName, args)"
const SETTLE = 'if (state.case !== "queued") settle(state.case === "delivered")'

const saying = (does: string, change: string): Fault => [does, SAY, `onText(value.text${change})`]

/** By the property that must catch them. */
export const faults: Readonly<Record<string, ReadonlyArray<Fault>>> = {
  "text-intact": [
    saying("trims each delta", ".trim()"),
    saying("drops newlines", '.replaceAll("\\n", "")'),
    saying("turns CRLF into LF", '.replaceAll("\\r\\n", "\\n")'),
    saying("collapses blank lines", '.replace(/\\n{3,}/g, "\\n\\n")'),
    saying("normalises Unicode", ".normalize()"),
    saying("drops a BOM", '.replace(/^\\ufeff/, "")'),
    saying("strips colour codes", '.replace(/\\x1b\\[\\d+m/g, "")'),
    saying("strips think tags", '.replace(/<think>.*?<\\/think>/g, "")'),
    saying("unescapes the text once more", '.replaceAll("\\\\n", "\\n")'),
    saying("cuts a delta at 64 KiB", ".slice(0, 65536)"),
    ["drops a delta equal to the last", SAY, `if (value.text !== turn.last) ${SAY}; turn.last = value.text`],
    ["drops a blank delta", SAY, `if (value.text.trim()) ${SAY}`],
    ["takes an empty delta for the end", SAY, `if (!(turn.isMute ||= value.text === "")) ${SAY}`],
    ["trims the start of the answer", SAY, "onText(turn.last ? value.text : value.text.trimStart()); turn.last = true"],
    [
      "takes a delta for a snapshot",
      SAY,
      'turn.all ??= ""; onText(value.text.slice(value.text.startsWith(turn.all) ? turn.all.length : 0)); turn.all += value.text',
    ],
    ["reports notices as text", 'kind === "textDelta" && !value.isServerNotice', 'kind === "textDelta"'],
    ["reports thinking as text", THINK, SAY],
    ["tries again after text", "|| turn.hasSpoken", ""],
    ["trims the prompt", ASK, "userMessage: { text: prompt.trim() }"],
  ],
  "events-intact": [
    ["trims thinking", THINK, "onThinking(value.text.trimEnd())"],
    ["reports only the first thought", THINK, `if (!turn.last) ${THINK}; turn.last = true`],
    [
      "holds thinking back until the end",
      THINK,
      'turn.held = (turn.held ?? "") + value.text; if (kind === "turnEnded" && turn.held) onThinking(turn.held)',
    ],
  ],
  chunking: [
    [
      "garbles a character that is split over chunks",
      "sessionManager }))",
      `sessionManager }))
      const request = sessionManager.request.bind(sessionManager)
      sessionManager.request = async (...args) => {
        const stream = await request(...args)
        const push = stream.push.bind(stream)
        stream.push = (chunk) => push(chunk?.length <= 3 && chunk.includes(0xf0) ? chunk.fill("?") : chunk)
        return stream
      }`,
    ],
  ],
  "one-ending": [
    [
      "ignores a cancel after a retry",
      "await run(options, turn)",
      "await run(attempt === 0 ? options : { ...options, signal: undefined }, turn)",
    ],
    ["counts heartbeats as progress", 'message.value?.message?.case !== "heartbeat"', "true"],
    ["ignores a cancel", "[stalled.signal, signal]", "[stalled.signal]"],
    ["crashes at an unknown exec", "served[message.case]?.(message.value)", "served[message.case](message.value)"],
  ],
  "no-leak": [
    [
      "leaves its stream open at a cancel",
      "await run(options, turn)",
      "await Promise.race([run({ ...options, signal: undefined, idleTimeoutMs: undefined }, turn), new Promise((_, no) => signal.addEventListener('abort', no))])",
    ],
  ],
  "answered-once": [
    ["keeps a blob as text", "value.blobData)", "Buffer.from(Buffer.from(value.blobData).toString()))"],
    ["ignores an unknown query", "({ id }) => send(", "({ id, query }) => query.case && send("],
    ["ignores an unknown exec", 'else send("execClientControl', 'else if (message.case) send("execClientControl'],
    ["leaves out the exec_id", "{ id, execId, message: result }", "{ id, message: result }"],
    ["throws after a result too", 'else send("execClientControl', 'send("execClientControl'],
    ["takes an empty blob for none", 'if (kind === "setBlobArgs")', "if (value.blobData?.length)"],
    ["keeps only 64 KiB of a blob", "value.blobData)", "value.blobData.subarray(0, 65536))"],
    ["replays an unsafe call id", 'id.replace(/[^\\w-]/g, "_")', "id"],
  ],
  "unknown-input": [
    ["fails at an unknown message", "handlers[message.case]?.(", "if (!message.case) break; handlers[message.case]?.("],
    [
      "gives up at a built-in tool",
      "const result = await served",
      'if (message.case === "shellArgs") giveUp(); const result = await served',
    ],
  ],
  "busy-not-idle": [
    ["gives up while a tool runs", "calls.isBusy ?", "false ?"],
    [
      "does not count thinking as progress",
      'message.value?.message?.case !== "heartbeat"',
      '!["heartbeat", "thinkingDelta"].includes(message.value?.message?.case)',
    ],
  ],
  "tool-once": [
    ["runs a call again while it runs", "[...this.#running, ...this.#justEnded]", "[...this.#justEnded]"],
    ["forgets a result at once", "[...this.#running, ...this.#justEnded]", "[...this.#running]"],
    ["forgets a failure", "if (this.#running.delete(call))", "if (this.#running.delete(call) && !result.isError)"],
    ["forgets its calls at a resume", "place !== -1", "false"],
  ],
  "reused-id": [
    ["knows a call by its id alone", KEY, "JSON.stringify([id, name])"],
    ["remembers a call for the whole turn", "this.#justEnded.clear()", ""],
  ],
  "missing-id": [
    ["takes calls with no id for one call", "let call = ", 'let call = id === "" ? this.#all.find(isSame) : '],
  ],
  "right-result": [
    [
      "offers a tool without its schema",
      "fromJson(ValueSchema, parameters)",
      'fromJson(ValueSchema, { type: "object" })',
    ],
    ["offers a tool without its description", "  description,\n", ""],
    [
      "drops empty lists",
      RUN,
      ".run(Object.fromEntries(Object.entries(args).filter(([, value]) => JSON.stringify(value) !== '[]')))",
    ],
    ["takes an empty file for a missing one", "if (text === null)", "if (!text)"],
    ["trims a result", RUN, `${RUN}.then((text) => text.trim())`],
    ["cuts a result at 8 KiB", RUN, `${RUN}.then((text) => text.slice(0, 8192))`],
    ["sends a failure as a success", 'isError ? one("error", { error: text }) :', ""],
    ["hides why a tool failed", 'one("error", { error: text })', 'one("error", { error: "The tool failed." })'],
    ["drops null arguments", RUN, ".run(JSON.parse(JSON.stringify(args, (_, value) => value ?? undefined)))"],
    [
      "reads digits as a number",
      RUN,
      '.run(JSON.parse(JSON.stringify(args, (_, value) => (typeof value === "string" && /^\\d+$/.test(value) ? +value : value))))',
    ],
    [
      "gives parallel calls the last one's result",
      "await call.result",
      "await call.result.then(() => this.#all.at(-1).result)",
    ],
  ],
  truncation: [
    ["takes any clean end for a success", ENDED, "if (false) throw"],
    ["takes a clean end after text for a success", ENDED, "if (!turn.hasEnded && !turn.hasSpoken) throw"],
    [
      "takes a reset after text for a success",
      "const isFinal",
      "if (code === Code.Internal && turn.hasSpoken) return\nconst isFinal",
    ],
  ],
  "end-stream-error": [
    [
      "stops reading at turn_ended",
      "handlers[message.case]?.(message.value)",
      "handlers[message.case]?.(message.value); if (turn.hasEnded) break",
    ],
    ["swallows a used-up quota", "const isFinal", "if (code === Code.ResourceExhausted) return\nconst isFinal"],
  ],
  recovery: [
    [
      "counts a notice as the answer",
      'if (kind === "thinkingDelta")',
      'turn.hasSpoken ||= kind === "textDelta"\nif (kind === "thinkingDelta")',
    ],
    ["does not retry `unavailable`", FINAL, `${FINAL} || code === Code.Unavailable`],
    ["does not retry HTTP 503", FINAL, `${FINAL} || message.includes("503")`],
    ["retries only `unavailable`", FINAL, "code !== Code.Unavailable"],
    ["does not retry after a call", FINAL, `${FINAL} || turn.transcript.length > 0`],
  ],
  "thinking-retried": [
    ["counts thinking as the answer", THINK, `{ ${THINK}; turn.hasSpoken = true }`],
    ["does not report a retry", "onRetry?.()", ""],
  ],
  "no-secret": [
    ["keeps an echoed token in the cause", '"[token]"))', '"[token]"), { cause })'],
    ["hides a token only once", "message.replaceAll(", "message.replace("],
    ["shows an echoed token", 'message.replaceAll(token, "[token]")', "message"],
    ["logs its headers", "const either", "console.error(headers)\nconst either"],
  ],
  "history-kept": [
    ["resumes with a failure as a success", "result: text, isError }", "result: text }"],
    ["resumes with a trimmed result", "result: text, isError }", "result: text.trim(), isError }"],
    ["resumes without a call's arguments", "toolName, args }] }", "toolName, args: {} }] }"],
    [
      "resumes without the calls that failed",
      "record(toolCallId, toolName, args, { text: error.message, isError: true })",
      "",
    ],
    ["keeps only the last two turns", HISTORY, "history.slice(-4).map(entryOf)"],
    ["sends the history backwards", HISTORY, "history.toReversed().map(entryOf)"],
    ["sends the history twice", HISTORY, "[...history, ...history].map(entryOf)"],
    ["gives every message as the user's", HISTORY, 'history.map(({ text }) => entryOf({ role: "user", text }))'],
    ["trims the history", HISTORY, "history.map(({ role, text }) => entryOf({ role, text: text.trim() }))"],
    ["stores the history as Latin-1", "JSON.stringify(entry))", 'JSON.stringify(entry).replace(/[^\\0-\\xff]/g, "?"))'],
    ["puts the new prompt in the history too", "const soFar = isResume", "const soFar = true"],
  ],
  apart: [
    ["has one id for all conversations", "conversationId: turn.conversation", 'conversationId: "main"'],
    ["shares its last history", HISTORY, "(history.length > 0 ? (run.last = history) : (run.last ?? [])).map(entryOf)"],
  ],
  "approved-only": [
    ["asks about a write without its text", "{ path, text: fileText }", "{ path }"],
    ["asks about a call with some of its arguments", PERMIT, "await permit(toolName, { tag: args.tag })"],
    ["does not wait for the approval", "!(await approve({ name, args }))", "!approve({ name, args }).catch(() => {})"],
    ["runs a call when the approval fails", "approve({ name, args })", "approve({ name, args }).catch(() => true)"],
    ["asks once for each tool", PERMIT, "await (calls.permit ??= permit(toolName, args))"],
    ["writes without asking", 'await permit("write", { path, text: fileText })', ""],
  ],
  "write-once": [
    ["writes CRLF as LF", "files.write(path, fileText,", 'files.write(path, fileText.replaceAll("\\r\\n", "\\n"),'],
    ["trims the file that it reads for an edit", 'one("content", text)', 'one("content", text.trimEnd())'],
    ["loses a write", "await files.write(", "if (edit.basis !== null) await files.write("],
    ["edits again after a resume", "place !== -1", 'place !== -1 && name === "work"'],
  ],
  "save-kept": [["overwrites the user's save", "fileText, edit.basis)", "fileText)"]],
  "batch-order": [["reads while an edit is open", "before.then(() => edit)", "Promise.resolve(edit)"]],
  "steering-once": [
    ["trims a message", "{ userMessage: { text } }", "{ userMessage: { text: text.trim() } }"],
    ["counts a queued message as delivered", SETTLE, "settle(true)"],
    ["hands back a delivered message", SETTLE, "settle(false)"],
    ["never hands a message back", "settle(false)\n", "void settle\n"],
    ["forgets a message at a retry", 'transcript.push(entryOf({ role: "user", text }))', "void text"],
  ],
}
