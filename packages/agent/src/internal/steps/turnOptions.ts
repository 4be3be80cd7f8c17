/** The options of the turn that a step starts. */
import * as Effect from "effect/Effect"
import type { AgentError } from "../../AgentError.ts"
import type { Notice } from "../../AgentEvent.ts"
import type { Models } from "../../Models.ts"
import type * as Turn from "../../Turn.ts"
import { normalise } from "../history.ts"
import { DEFAULT_MODEL, isThirdParty } from "../models/families.ts"
import { DEFAULT_CEILING } from "../plan.ts"
import { chooseEffort } from "./effort.ts"
import { demandCall } from "./instructions.ts"
import { selectionOf } from "./keys.ts"
import { packHistory } from "./packHistory.ts"
import { warning } from "./StepOutput.ts"
import type { Request } from "./types.ts"

export interface Opening {
  readonly options: Turn.Options
  readonly notices: ReadonlyArray<Notice>
}

export const turnOptions = Effect.fnUntraced(function* (
  models: Models["Service"],
  account: string,
  request: Request,
): Effect.fn.Return<Opening, AgentError> {
  const { model, system, retries, historyCeiling, simplifySchemas, maxValueDepth } = request
  const chosen = yield* chooseEffort(models, account, request)
  const notices = chosen.warning === undefined ? [] : [warning(chosen.warning)]
  let history = request.messages
  if (request.packHistory && isThirdParty(model || DEFAULT_MODEL)) {
    const { messages } = normalise(history)
    const packed = packHistory(messages, (historyCeiling ?? DEFAULT_CEILING).entries)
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
    // Named one by one, so that an agent's defaults cannot bring in a workspace, a policy, steering or compaction.
    options: {
      ...selectionOf(request),
      effort: chosen.effort,
      system,
      retries,
      historyCeiling,
      simplifySchemas,
      maxValueDepth,
      // A host bounds its own results, and sends them whole with every later step.
      limits: { resultBytes: Infinity },
      history: demandCall(history, request),
      // The host may go on for hours; each step has its own deadline, and each wait between two the park's.
      deadlines: { ...request.deadlines, turn: Infinity },
    },
  }
})
