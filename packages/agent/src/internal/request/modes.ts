import * as AgentV1 from "@caretwire/protocol/AgentV1"
import type { Mode } from "../../Planning.ts"

export const WIRE_MODES: Readonly<Record<Mode, AgentV1.AgentMode>> = {
  ask: AgentV1.AgentMode.ASK,
  plan: AgentV1.AgentMode.PLAN,
  agent: AgentV1.AgentMode.AGENT,
}
