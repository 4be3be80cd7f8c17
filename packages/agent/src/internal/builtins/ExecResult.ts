import type { MessageInitShape } from "@bufbuild/protobuf"
import type * as AgentV1 from "@caretwire/protocol/AgentV1"

/** The body of one `ExecClientMessage`, before it is encoded. */
export type ExecResult = NonNullable<MessageInitShape<typeof AgentV1.ExecClientMessageSchema>["message"]>
