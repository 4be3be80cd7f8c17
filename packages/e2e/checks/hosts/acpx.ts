/** The real ACP client acpx, with the command from the editors' settings. */
import assert from "node:assert/strict"
import { readdirSync, readlinkSync } from "node:fs"
import { test } from "node:test"
import { setTimeout } from "node:timers/promises"
import { page, say, user } from "./kit.ts"

const setup = page("acp", "acpx")
const [zed, jetBrains] = [0, 1].map((index) => {
  const { command, args } = JSON.parse(setup.block("json", index)).agent_servers.caretwire
  return [command, ...args].join(" ")
})
assert.equal(zed, jetBrains)

const until = async (condition: () => boolean): Promise<void> => {
  const signal = AbortSignal.timeout(60_000)
  while (!condition()) await setTimeout(200, undefined, { signal })
}

/** Whether acpx's background process, or the agent that it started, still works in this folder. */
const hasProcessIn = (folder: string): boolean =>
  readdirSync("/proc").some((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`) === folder
    } catch {
      return false
    }
  })

await test("makes an approved edit, cancels a turn, and loads the session again", async (t) => {
  const me = await user(t, setup, [
    {
      when: "Change",
      steps: [{ type: "edit", id: "e", path: "notes.txt", oldText: "plums", newText: "figs" }, say("Changed.")],
    },
    { when: "Think", steps: [say("Let me see"), { type: "stall" }] },
    { when: "Which", match: { history: ["Change the fruit", "figs", "Let me see"] }, steps: [say("Figs.")] },
  ])
  // acpx keeps the agent running in the background, until it has been idle for --ttl seconds.
  const acpx = (words: string): Promise<string> =>
    me.run(`acpx --agent '${zed}' --approve-all --format json --ttl 1 ${words}`)
  const allHaveEnded = (): Promise<void> => until(() => !hasProcessIn(me.work))

  await acpx("sessions new")
  const edited = await acpx("prompt 'Change the fruit'")
  assert.match(edited, /"session\/request_permission".*"type":"diff"[^]*"optionId":"allow"[^]*"stopReason":"end_turn"/)
  assert.equal(me.read("notes.txt"), "figs\n")

  await allHaveEnded()
  const thinking = acpx("prompt 'Think for ever'")
  await until(() => me.runs().length === 2)
  assert.ok(hasProcessIn(me.work))
  await acpx("cancel")
  assert.match(await thinking, /"stopReason":"cancelled"/)
  await until(() => me.openStreams() === 0)

  await allHaveEnded()
  const loaded = await acpx("prompt 'Which fruit?'")
  assert.match(loaded, /"session\/load"[^]*"text":"Figs\."[^]*"stopReason":"end_turn"/)
  assert.doesNotMatch(loaded, /"session\/new"/)
  await allHaveEnded()
})
