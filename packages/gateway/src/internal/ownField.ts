/** The field `cursor`, in which every protocol's answer carries what its own fields have no room for. */
import type { End } from "@caretwire/agent/shared/HostStep"
import { usageFacts } from "@caretwire/agent/shared/HostUsage"

export const ownField = ({ usage, notices, routedModel }: End): { readonly cursor: object } => ({
  cursor: { ...usageFacts(usage), routedModel, notices },
})
