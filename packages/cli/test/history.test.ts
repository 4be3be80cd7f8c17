import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import * as PrivateFile from "@caretwire/auth/shared/PrivateFile"
import { ConfigProvider, Effect } from "effect"
import { expect, it, onTestFinished } from "vitest"
import { forget, loadHistory, remember } from "../src/chat/history.ts"

const fixture = (version) => readFileSync(new URL(`fixtures/chat-history-${version}.jsonl`, import.meta.url), "utf8")

const stored = async (text) => {
  const HOME = mkdtempSync(join(tmpdir(), "caretwire-history-"))
  onTestFinished(() => rmSync(HOME, { recursive: true }))
  const config = ConfigProvider.layer(ConfigProvider.fromEnvRecord({ HOME, LOCALAPPDATA: HOME }))
  const run = (effect) => Effect.runPromise(Effect.provide(effect, config))
  const folder = await run(PrivateFile.userDirectory("data"))
  expect(folder).toContain(HOME)
  mkdirSync(folder, { recursive: true })
  const file = join(folder, "chat-history.jsonl")
  writeFileSync(file, text)
  return { run, read: () => readFileSync(file, "utf8") }
}

it("opens version 1 whole, adds to it, and knows a conversation's old lines by its prompts", async () => {
  const { run, read } = await stored(fixture(1))
  await run(remember("trip", "And Bergen"))
  expect(await run(loadHistory)).toEqual([
    "Plan a trip to Oslo",
    "two\nlines",
    "/model auto",
    "Keep this one",
    "And Bergen",
  ])
  expect(await run(forget("trip", ["Plan a trip to Oslo"]))).toBe(true)
  expect(await run(loadHistory)).toEqual(["two\nlines", "/model auto", "Keep this one"])
  expect(read()).not.toMatch(/Oslo|Bergen/)
})

it("opens version 2, also with a BOM and CRLF, and leaves another conversation's equal line", async () => {
  const { run } = await stored(`\uFEFF${fixture(2).replaceAll("\n", "\r\n")}`)
  await run(forget("trip", ["two\nlines"]))
  expect(await run(loadHistory)).toEqual(["Keep this one", "two\nlines"])
})

it("leaves a newer version untouched", async () => {
  const newer = '{"version":3}\n"later"\n'
  const { run, read } = await stored(newer)
  await run(remember("trip", "hi"))
  await expect(run(forget("trip", ["later"]))).rejects.toThrow("newer version")
  expect([await run(loadHistory), read()]).toEqual([[], newer])
})
