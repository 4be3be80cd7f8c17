/** The options of the turn that a step starts. */
import * as Effect from "effect/Effect"
import type { AgentError } from "../../AgentError.ts"
import type { Notice } from "../../AgentEvent.ts"
import type { Models } from "../../Models.ts"
import { builtIn, inherit, type Resolved } from "../../shared/TurnOptions.ts"
import { normalise } from "../history/repair.ts"
import { DEFAULT_MODEL, isThirdParty } from "../models/families.ts"
import { chooseEffort } from "./effort.ts"
import { demandCall } from "./instructions.ts"
import { packHistory } from "./packHistory.ts"
import type { ResolvedRequest } from "./readRequest.ts"
import { warning } from "./StepOutput.ts"

export interface Opening {
  readonly options: Resolved
  readonly notices: ReadonlyArray<Notice>
}

export const turnOptions = Effect.fnUntraced(function* (
  models: Models["Service"],
  account: string,
  request: ResolvedRequest,
): Effect.fn.Return<Opening, AgentError> {
  const { model, historyCeiling } = request
  const chosen = yield* chooseEffort(models, account, request)
  const notices = chosen.warning === undefined ? [] : [warning(chosen.warning)]
  let history = request.messages
  if (request.packHistory && isThirdParty(model || DEFAULT_MODEL)) {
    const { messages } = normalise(history)
    const packed = packHistory(messages, historyCeiling.entries)
    if (packed !== messages) {
      history = packed
      const count = messages.length - packed.length + 1
      notices.push(
        warning(`The history has too many entries for ${model}, so its first ${count} messages are sent as one.`),
      )
    }
  }
  return {
    notices,
    options: {
      ...inherit("step", { ...builtIn, ...request, tools: [] }),
      effort: chosen.effort,
      // A host bounds its own results, and sends them whole with every later step.
      limits: { ...builtIn.limits, resultBytes: Infinity },
      history: demandCall(history, request),
      // The host may go on for hours; each step has its own deadline, and each wait between two the park's.
      deadlines: { ...request.deadlines, turn: Infinity },
    },
  }
})
