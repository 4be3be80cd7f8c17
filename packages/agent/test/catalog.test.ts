import { expect, it } from "vitest"
import * as Catalog from "../src/Catalog.ts"
import { toModels } from "../src/internal/models/ids.ts"

const catalogOf = (...ids: Array<string>): Catalog.Catalog => ({
  ...Catalog.bundled,
  models: toModels(ids.map((id) => ({ id, name: id, hasThinking: false, isMaxMode: false }))),
})
const parts = (...ids: Array<string>) => catalogOf(...ids).models.map(({ family, effort }) => `${family} ${effort}`)

it("reads a suffix as an effort only where a sibling shows it", () => {
  expect(parts("x-max", "y-high", "y-high-fast")).toEqual(["x-max undefined", "y-high undefined", "y-high undefined"])
  expect(parts("x-max", "x-low", "x")).toEqual(["x max", "x low", "x undefined"])
})

it("keeps max in the name when efforts follow it", () => {
  expect(parts("codex", "codex-max", "codex-max-low", "codex-max-high")).toEqual([
    "codex undefined",
    "codex-max undefined",
    "codex-max low",
    "codex-max high",
  ])
})

it("finds fast and thinking on either side of the effort, and not inside a name", () => {
  const { models } = catalogOf("a-thinking-high", "a-low-thinking-fast", "grok-fast-1")
  expect(models.map(({ family, isFast, isThinking }) => [family, isFast, isThinking])).toEqual([
    ["a", false, true],
    ["a", true, true],
    ["grok-fast-1", false, false],
  ])
})

it("groups families in the order of the list, and lists a repeated id once", () => {
  const families = Catalog.families(catalogOf("b-low", "a", "b-high-fast", "a-thinking", "a"))
  expect(families.map(({ name, models }) => [name, ...models.map(({ id }) => id)])).toEqual([
    ["b", "b-low", "b-high-fast"],
    ["a", "a", "a-thinking"],
  ])
})

it("changes the effort without crossing into or out of a variant", () => {
  const catalog = catalogOf("x-high", "x-low", "x-low-fast", "x-max-fast", "x-thinking-low", "plain")
  const high = (id: string) => Catalog.withEffort(catalog, id, "high")?.id
  expect(["x-low", "x", "x-low-fast", "x-thinking-low", "plain", "unlisted"].map(high)).toEqual([
    "x-high",
    "x-high",
    undefined,
    undefined,
    undefined,
    undefined,
  ])
  expect(["x", "x-fast", "plain"].map((id) => Catalog.efforts(catalog, id))).toEqual([
    ["low", "high"],
    ["low", "max"],
    [],
  ])
})

it("keeps a variant that stands before a max which is part of the name", () => {
  const catalog = catalogOf("x-max-low", "x-max-high", "x-thinking-max-low")
  expect(Catalog.withEffort(catalog, "x-thinking-max-low", "high")).toBeUndefined()
})

it("knows minimal, and extra-high as a spelling of xhigh", () => {
  const catalog = catalogOf("x-minimal", "x-high", "x-extra-high", "x-high-fast", "x-extra-high-fast")
  expect(Catalog.families(catalog).map(({ name }) => name)).toEqual(["x"])
  expect(Catalog.efforts(catalog, "x-high")).toEqual(["minimal", "high", "xhigh"])
  expect(Catalog.withEffort(catalog, "x-high-fast", "xhigh")?.id).toBe("x-extra-high-fast")
})

it.each([
  ["gpt-5.4-high", "medium", undefined, /names the effort high/],
  ["unlisted-extra-high", "medium", undefined, /names the effort xhigh/],
  ["gpt-5.4-high", "high", undefined, undefined],
  ["gpt-5.3-codex", "low", "low", undefined],
  ["gpt-5.3-codex", "max", undefined, /does not have it/],
  ["auto", "high", undefined, /does not have it/],
  ["gpt-5.4-high", undefined, undefined, undefined],
])("for %s, a host's suggested effort %s becomes %s", (id, suggested, effort, warning) => {
  expect(Catalog.reconcileEffort(Catalog.bundled, id, suggested)).toEqual({
    effort,
    warning: warning && expect.stringMatching(warning),
  })
})

it("resolves each bundled model's own effort to itself", () => {
  const models = Catalog.bundled.models.filter(({ effort }) => effort !== undefined)
  expect(models.length).toBeGreaterThan(10)
  for (const model of models) expect(Catalog.withEffort(Catalog.bundled, model.id, model.effort)).toBe(model)
})
