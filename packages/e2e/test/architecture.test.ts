import { readFileSync } from "node:fs"
import { fileURLToPath } from "node:url"
import * as TurnMachine from "@caretwire/agent/shared/TurnMachine"
import { expect, it } from "@effect/vitest"

const page = fileURLToPath(new URL("../../../docs/architecture.md", import.meta.url))

it("the architecture page draws the machine as it is", async () => {
  const arrows = new Map()
  for (const { from, on, to } of TurnMachine.edges()) {
    if (from !== to) arrows.set(`${from} --> ${to}`, [...(arrows.get(`${from} --> ${to}`) ?? []), on])
  }
  const lines = [
    "[*] --> Connecting",
    "[*] --> Settling",
    ...[...arrows].map(([arrow, inputs]) => `${arrow}: ${inputs.join(", ")}`),
  ]
  const diagram = ["```mermaid", "stateDiagram-v2", ...lines.map((line) => `  ${line}`), "```"].join("\n")
  const redrawn = readFileSync(page, "utf8").replace(
    /(?<=<!-- diagram -->\n)[^]*?(?=<!-- \/diagram -->)/,
    `${diagram}\n`,
  )
  expect(redrawn).toContain(diagram)
  await expect(redrawn).toMatchFileSnapshot(page)
})
