/** What the user can choose for a session: its mode and its model. */
import type * as Protocol from "@agentclientprotocol/sdk"
import * as Catalog from "@caretwire/agent/Catalog"
import type { Mode } from "@caretwire/agent/Planning"

export interface Settings {
  readonly modes: Protocol.SessionModeState
  readonly configOptions: Array<Protocol.SessionConfigOption>
}

const MODES: Record<Mode, Omit<Protocol.SessionMode, "id">> = {
  agent: { name: "Agent", description: "Changes files and runs commands, with your approval" },
  plan: { name: "Plan", description: "Works out a plan, and changes nothing until you approve it" },
  ask: { name: "Ask", description: "Answers questions, and changes nothing" },
}

/** The list may lag behind the service, so the session's own model is offered even if it is not listed. */
export const settingsOf = ({ models }: Catalog.Catalog, given: string | undefined, mode: Mode): Settings => {
  const model = given || Catalog.defaultModel
  const listed = models.map(({ id, name }) => ({ value: id, name }))
  const modes = Object.entries(MODES)
  return {
    modes: { currentModeId: mode, availableModes: modes.map(([id, words]) => ({ id, ...words })) },
    configOptions: [
      {
        type: "select",
        id: "mode",
        category: "mode",
        name: "Mode",
        currentValue: mode,
        options: modes.map(([value, words]) => ({ value, ...words })),
      },
      {
        type: "select",
        id: "model",
        category: "model",
        name: "Model",
        currentValue: model,
        options: listed.some(({ value }) => value === model) ? listed : [{ value: model, name: model }, ...listed],
      },
    ],
  }
}
