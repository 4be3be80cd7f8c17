/** Hands a task to a subagent. It always runs in the foreground, whatever the service asks for. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { Builtin, Delegation, Ending, ResultOf, TaskRequest } from "../Builtin.ts"
import { checked, failed, variant } from "../Builtin.ts"

type Task = { readonly _tag: "Task" } & TaskRequest
type Done = { readonly _tag: "Delegated"; readonly result: Delegation }

const subagentResult = ({ outcome, text }: Ending<Done>): ResultOf<"subagentResult"> => {
  if (outcome._tag !== "Delegated") return failed({ error: text })
  const { agentId, answer, isError, calls } = outcome.result
  return isError
    ? failed({ agentId, error: answer })
    : variant("success")({ agentId, finalMessage: answer, toolCallCount: calls })
}

export const task: Builtin<Task, Done, "subagents"> = {
  name: "task",
  kinds: ["taskToolCall"],
  tags: { request: "Task", done: "Delegated" },
  access: "subagent",
  servedBy: "subagents",
  isOffered: ({ subagentKinds }) => subagentKinds !== undefined,
  execs: {
    subagentArgs: {
      request: ({ subagentType, prompt, modelId, readonly, resumeAgentId }) => ({
        _tag: "Task",
        kind: subagentType || "generalPurpose",
        prompt,
        model: modelId === "" || modelId === "inherit" ? undefined : modelId,
        readonly: readonly || undefined,
        resume: resumeAgentId || undefined,
      }),
      answer: (_, ending) => ({ case: "subagentResult", value: subagentResult(ending) }),
    },
  },
  run: (request, { subagents }) => Effect.map(subagents(request), (result) => ({ _tag: "Delegated", result })),
  // A rebuilt history has only these words, and the model needs the id to resume the child.
  describe: ({ result: { agentId, answer, isError } }) => ({ text: `${answer}\n\n[Agent id: ${agentId}]`, isError }),
  withNote: ({ result }, note) => ({
    _tag: "Delegated",
    result: { ...result, answer: `${result.answer}\n[${note.text}]` },
  }),
  restore: checked("Delegated", {
    result: Schema.Struct({
      agentId: Schema.String,
      kind: Schema.String,
      isReadonly: Schema.Boolean,
      answer: Schema.String,
      isError: Schema.Boolean,
      calls: Schema.Number,
      hasChangedFiles: Schema.Boolean,
      messages: Schema.Json,
    }),
  }),
}
