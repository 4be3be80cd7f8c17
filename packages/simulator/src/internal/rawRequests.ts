/** The `exec` and `query` steps, which send one request of any kind and log its answer. */
import { toJson } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import type { Step } from "../Scenario.ts"
import { byNumbers, EXEC_FIELD, QUERY_FIELD } from "./messages.ts"
import { execs, queries } from "../shared/NamedRequests.ts"
import type { Answer, Peer } from "./Peer.ts"
import { checkLookup } from "./tools.ts"

const MCP_STATE = 36

/** A result has the number of its request, but for the `pi_*` execs and the one after them. */
const resultFieldOf = (field: number): number => (field === 52 ? 55 : field >= 45 && field <= 51 ? field + 1 : field)

/** A throw fits any exec, and a bare id any query. */
const fits = (answer: Answer, field: number): boolean => {
  if (answer.case === "execClientMessage") {
    const expected = AgentV1.ExecClientMessageSchema.fields.find(({ number }) => number === resultFieldOf(field))
    return answer.value.message.case === expected?.localName
  }
  if (answer.case !== "interactionResponse" || answer.value.result.case === undefined) return true
  return (
    answer.value.result.case ===
    AgentV1.InteractionResponseSchema.fields.find(({ number }) => number === field)?.localName
  )
}

export const rawRequest = (peer: Peer, step: Extract<Step, { type: "exec" | "query" }>): Buffer => {
  const { log } = peer
  const [named, outer] = step.type === "exec" ? [execs, EXEC_FIELD] : [queries, QUERY_FIELD]
  const { field, body } = "name" in step ? named.encode(step.name, step.args) : { field: step.field, body: undefined }
  const request = `${step.type} ${named.nameOf(field) ?? field}`
  const id = peer.expect(step.type, (message) => {
    const whole = { $typeName: "agent.v1.AgentClientMessage", message } as const
    log.answers.push({ request, answer: toJson(AgentV1.AgentClientMessageSchema, whole) })
    if ("name" in step && !fits(message, field)) log.violations.push(`the answer to ${request} is of another kind`)
    // With arguments, the lookup may ask for some servers only.
    if (step.type === "exec" && field === MCP_STATE && !body?.length) checkLookup(log, message, "name" in step)
  })
  return byNumbers(outer, id, field, body)
}
