import { expect, it } from "@effect/vitest"
import { Effect, Result } from "effect"
import * as Catalog from "../src/Catalog.ts"
import { chooseModel, describeChoice } from "../src/internal/models/choice.ts"
import { toModels } from "../src/internal/models/ids.ts"
import { resolveModel } from "../src/internal/models/resolve.ts"
import { readAvailable } from "../src/internal/models/rows.ts"
import { available, sage, variant } from "./support/models.ts"

const described = available(
  sage,
  { name: "small", supportsMaxMode: false, contextTokenLimit: 128_000 },
  { name: "wide", contextTokenLimit: 200_000, contextTokenLimitForMaxMode: 1_000_000 },
  { name: "huge", supportsNonMaxMode: false },
  { name: "gpt-8", variants: [variant("gpt-8", { reasoning: "medium" }), variant("gpt-8-low", { reasoning: "low" })] },
)
const bare = [
  "composer-2.5",
  "default",
  "gpt-5.5-high",
  "gpt-5.5-extra-high",
  "gpt-7-minimal",
  "gpt-7-max",
  "gpt-7-none",
]
const catalog = {
  ...Catalog.bundled,
  source: "live",
  models: toModels([
    ...readAvailable(described),
    ...bare.map((id) => ({ id, name: id, hasThinking: false, isMaxMode: false })),
  ]),
}

const sent = (selection, mayDerive = true, from = catalog) =>
  Result.match(chooseModel(from, selection, mayDerive), {
    onSuccess: (choice) => describeChoice(choice) + (choice.isMaxMode ? " max" : ""),
    onFailure: (message) => message,
  })

it.each([
  [{}, "composer-2.5 (as composer-2.5 fast=false)"],
  [{ fast: true }, "composer-2.5 (as composer-2.5 fast=true)"],
  [{ model: "Auto" }, "default"],
  [{ model: "unlisted" }, "unlisted"],
  [{ model: "sage-high" }, "sage-high (as sage effort=high context=300k)"],
  [{ model: "sage" }, "sage-high (as sage effort=high context=300k)"],
  [{ model: "sage-high", context: "1M" }, "sage-high (as sage effort=high context=1m) max"],
  [{ model: "sage-high", maxMode: true }, "sage-high (as sage effort=high context=1m) max"],
  [{ model: "sage", effort: "low", fast: true }, "sage-low-fast (as sage effort=low context=300k fast=true)"],
  [{ model: "sage-low-fast", fast: false }, "sage-low (as sage effort=low context=300k)"],
  [{ model: "sage", modelParameters: { effort: "odd" } }, "sage (as sage effort=odd)"],
  [{ model: "wide", context: "1m" }, "wide max"],
  [{ model: "wide", context: "200k" }, "wide"],
  [{ model: "huge" }, "huge max"],
  [{ model: "unlisted", context: "1m" }, "unlisted (as unlisted context=1m) max"],
  [{ model: "gpt-8-low", effort: "medium" }, "gpt-8 (as gpt-8 reasoning=medium)"],
  [{ model: "gpt-5.5-high", effort: "xhigh" }, "gpt-5.5-extra-high (as gpt-5.5 reasoning=extra-high)"],
  [{ model: "gpt-7", effort: "minimal" }, "gpt-7-minimal (as gpt-7 reasoning=minimal)"],
  [{ model: "gpt-7", effort: "max" }, "gpt-7-max (as gpt-7 reasoning=max)"],
  [{ model: "gpt-7-none" }, "gpt-7-none (as gpt-7)"],
  [{ model: "gpt-6-high-fast", effort: "high" }, "gpt-6-high-fast (as gpt-6-fast reasoning=high)"],
  [{ model: "gpt-5.6-sol-max" }, "gpt-5.6-sol-max (as gpt-5.6-sol reasoning=max)"],
  [{ model: "gpt-5.1-codex-max" }, "gpt-5.1-codex-max"],
])("%j is sent as %s", (selection, expected) => expect(sent(selection)).toBe(expected))

it.each([
  [{ model: "sage", effort: "max" }, /no effort max. Choose from low, high/],
  [{ model: "small", effort: "low" }, /Leave the effort out/],
  [{ model: "sage-high", fast: true }, /fast variant only with an effort of low/],
  [{ model: "small", fast: true }, /no fast variant/],
  [{ model: "auto", fast: true }, /The model auto has no fast variant/],
  [{ model: "gpt-7", fast: true }, /no fast variant/],
  [{ model: "unlisted-medium", effort: "high" }, /unlisted-medium is not listed/],
  [{ model: "unlisted", fast: true }, /unlisted is not listed/],
  [{ model: "small", maxMode: true }, /no max mode/],
  [{ model: "sage-low", context: "1m" }, /no context window of 1m. Choose from 300k/],
  [{ model: "sage-high", context: "1m", maxMode: false }, /only in max mode/],
  [{ model: "sage-high", context: "large" }, /size such as 1m/],
])("%j is refused with the choices", (selection, message) => expect(sent(selection)).toMatch(message))

it("prefers the listed fast id of the default model", () => {
  expect(sent({ fast: true }, true, Catalog.bundled)).toBe("composer-2.5-fast")
})

it("falls back to the listed id without losing the speed or the window that was asked for", () => {
  expect([{}, { model: "sage-high" }, { model: "sage-high", context: "1m" }].map((one) => sent(one, false))).toEqual([
    "composer-2.5 (as composer-2.5 fast=false)",
    "sage-high",
    "sage-high (as sage-high context=1m) max",
  ])
})

it("calls a choice derived only where the fallback would send something else", () => {
  const isDerived = (model) => Result.getOrThrow(chooseModel(catalog, { model }, true)).isDerived
  expect(["composer-2.5", "small", "gpt-8", "sage-low"].map(isDerived)).toEqual([false, false, true, true])
})

it.effect.each([
  [{}, "bundled", 0],
  [{ model: "auto" }, "bundled", 0],
  [{ fast: true }, "bundled", 1],
  [{ model: "sage-low" }, "bundled", 1],
  [{ model: "sage-low" }, "cache", 0],
  [{ model: "sage", effort: "low" }, "cache", 1],
])("for %j with a list from the %s, a turn asks the service %i times", ([selection, source, times]) =>
  Effect.gen(function* () {
    let asked = 0
    const models = {
      known: () => Effect.succeed({ ...Catalog.bundled, source }),
      list: () => Effect.sync(() => (asked++, catalog)),
    }
    yield* resolveModel(models, "me", selection, { refreshes: false, mayDerive: true })
    expect(asked).toBe(times)
  }),
)
