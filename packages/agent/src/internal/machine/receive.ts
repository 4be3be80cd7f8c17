/** What each server message does to a turn. Heartbeats, checkpoints and unknown messages are not progress. */
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import type { Delta, ServerFrame } from "@caretwire/protocol/shared/ServerFrame"
import type { AgentError } from "../../AgentError.ts"
import { announce, type CallUpdate, countOtherCall, endBatch, receiveCount } from "./batches.ts"
import { interruptCalls, withdrawExec } from "./calls.ts"
import { answer, EMPTY, notify, recordOpenPart, type RunDraft } from "./draft.ts"
import { receiveCompletion } from "./edits.ts"
import { declineOpenQueries, receiveQuery } from "./queries.ts"
import { isUnannounced, releaseReads } from "./records.ts"
import { wireIdOf } from "./repeats.ts"
import { receiveExec } from "./requests.ts"
import { receiveInjectionState } from "./steering.ts"
import { DRAIN_MS } from "./timers.ts"
import { receiveTodos } from "./todos.ts"
import { checkBudget, reportUsage } from "./usage.ts"

export const receive = (draft: RunDraft, frames: ReadonlyArray<ServerFrame>): void => {
  // A run of deltas is joined once, so that the transcript holds one flat string and not thousands of small ones.
  let type: Delta["type"] = "text"
  let texts: Array<string> = []
  const hasBudget = draft.turn.budget !== undefined
  draft.run.hasJustRepeated = false
  for (const frame of frames) {
    // Judged at each frame, so that the ending does not depend on how the network has bundled them.
    if (hasBudget && reasonToCutOff(draft)) break
    if (frame.type === "tokens") {
      draft.turn.estimate += frame.count
      draft.run.progressAt = draft.now
      continue
    }
    if (frame.type !== type && texts.length > 0) {
      extendOutput(draft, type, texts.join(""))
      texts = []
    }
    if (frame.type === "message") receiveMessage(draft, frame.message)
    else if (frame.text !== "") {
      if (texts.length === 0) releaseReads(draft, isUnannounced)
      type = frame.type
      texts.push(frame.text)
      if (hasBudget) draft.turn.written += frame.text.length
      draft.events.push(frame)
    }
  }
  if (texts.length > 0) extendOutput(draft, type, texts.join(""))
}

/** After `turn_ended` there is nothing left to stop, so the answer is kept whatever it has cost. */
export const reasonToCutOff = (draft: RunDraft): AgentError | undefined =>
  draft.run.drainUntil === undefined ? checkBudget(draft) : undefined

const extendOutput = (draft: RunDraft, type: Delta["type"], text: string): void => {
  const { turn, run } = draft
  if (turn.openPart?.type !== type) {
    recordOpenPart(draft)
    endBatch(draft)
  }
  turn.openPart = { type, text: (turn.openPart?.text ?? "") + text }
  run.progressAt = draft.now
  run.moves += 1
  run.hasJustRepeated = false
  run.written = EMPTY
  if (type === "thinking") return
  turn.hasOutput = turn.isMidText = true
  run.isEmpty = false
}

const receiveMessage = (draft: RunDraft, { message }: AgentV1.AgentServerMessage): void => {
  switch (message.case) {
    case "interactionUpdate":
      return receiveUpdate(draft, message.value)
    case "execServerMessage":
      return receiveCall(draft, message.value)
    case "execServerControlMessage":
      return message.value.message.case === "abort" ? withdrawExec(draft, message.value.message.value.id) : undefined
    case "kvServerMessage":
      return receiveBlobRequest(draft, message.value)
    case "interactionQuery":
      return receiveQuery(draft, message.value)
    case "conversationCheckpointUpdate":
      return receiveCheckpoint(draft, message.value)
  }
}

/** Input is billed only when a Run ends. Until then, each batch of calls shows that the model has read its context. */
const receiveCall = (draft: RunDraft, exec: AgentV1.ExecServerMessage): void => {
  const { turn, run } = draft
  const { batchNumber } = run
  receiveExec(draft, exec)
  if (turn.budget && run.batchNumber > batchNumber) turn.reread += turn.contextSize?.usedTokens ?? 0
}

const receiveUpdate = (draft: RunDraft, { message: update }: AgentV1.InteractionUpdate): void => {
  if (update.case === undefined || update.case === "heartbeat") return
  draft.run.progressAt = draft.now
  switch (update.case) {
    // A delta of model output never arrives as a message, so this one is the service's own.
    case "textDelta":
      return notify(draft, "service", update.value.text)
    case "summary":
      return notify(draft, "summary", update.value.summary)
    case "routedModel":
      return void draft.events.push({ type: "model", name: update.value.displayName })
    case "partialToolCall":
    case "toolCallStarted":
    case "toolCallCompleted":
      return receiveCallUpdate(draft, update)
    case "toolRequestsListed":
      return receiveCount(draft, update.value.callCount)
    case "stepCompleted":
      return endBatch(draft)
    case "contextInjectionState":
      return receiveInjectionState(draft, update.value)
    case "turnEnded":
      draft.turn.billed ??= update.value
      draft.run.drainUntil ??= draft.now + DRAIN_MS
      interruptCalls(draft)
      return declineOpenQueries(draft)
  }
}

const receiveCallUpdate = (draft: RunDraft, update: CallUpdate): void => {
  const id = announce(draft, update)
  receiveTodos(draft, id, update)
  const kind = update.value.toolCall?.tool.case
  if (update.case === "toolCallStarted" && kind !== undefined && kind !== "mcpToolCall") countOtherCall(draft, id)
  if (update.case === "toolCallCompleted") receiveCompletion(draft, wireIdOf(id), kind)
}

const receiveBlobRequest = (draft: RunDraft, { id, message }: AgentV1.KvServerMessage): void => {
  if (message.case === "getBlobArgs") {
    draft.run.writing = "answer"
    draft.commands.push({ _tag: "SendBlob", id, blobId: message.value.blobId })
  } else if (message.case === "setBlobArgs") {
    draft.commands.push({ _tag: "KeepBlob", blobId: message.value.blobId, data: message.value.blobData })
    answer(draft, { case: "kvClientMessage", value: { id, message: { case: "setBlobResult", value: {} } } })
  } else answer(draft, { case: "kvClientMessage", value: { id } })
}

const receiveCheckpoint = (draft: RunDraft, state: AgentV1.ConversationStateStructure): void => {
  // The first two are rebuilt from the transcript. Resuming with the third would run a batch of tools again.
  const checkpoint = { ...state, rootPromptMessagesJson: [], turns: [], pendingToolCalls: [] }
  draft.commands.push({ _tag: "KeepCheckpoint", checkpoint })
  const [before, size] = [draft.turn.contextSize, state.tokenDetails]
  if (size === undefined || (size.usedTokens === before?.usedTokens && size.maxTokens === before.maxTokens)) return
  draft.turn.contextSize = size
  reportUsage(draft)
}
