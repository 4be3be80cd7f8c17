/** Each SDK against `caretwire serve`. It gets the server's address and key only from the variables on its page. */
import assert from "node:assert/strict"
import { test } from "node:test"
import { setTimeout as sleep } from "node:timers/promises"
import type { Step } from "caretwire/simulator/Scenario"
import { call, page, say, user } from "./kit.ts"

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
const DENIED: Step = { type: "error", code: "permission_denied", message: "Not for you" }

const pages = { openai: page("openai", "openai", "@openai/agents"), anthropic: page("anthropic", "@anthropic-ai/sdk") }

for (const vendor of ["openai", "anthropic"] as const) {
  await test(`${vendor}'s page`, { timeout: 120_000 }, async (t) => {
    const me = await user(t, pages[vendor])
    await me.serve()
    process.env = me.env
    // The Agents SDK reads its variables as it loads.
    const { drivers } = await import("./sdkDrivers.ts")

    await t.test("its curl command", async () =>
      assert.match(await me.run(pages[vendor].block("sh", 1)), /You said: Hello/),
    )

    for (const [name, ask] of Object.entries(drivers[vendor])) {
      /** The check passes only if its whole exchange was one Run. */
      const check = (title: string, steps: ReadonlyArray<Step>, body: (prompt: string) => Promise<void>) =>
        t.test(`${name}: ${title}`, async () => {
          const before = me.runs().length
          me.add({ steps })
          await body(`${name}: ${title}`)
          assert.equal(me.runs().length, before + 1)
        })

      const lookUp = (key: string): Step => call(key, "lookup", { key })
      const loop = [
        { type: "thinking", text: "Hm." },
        say("Looking."),
        lookUp("a"),
        lookUp("b"),
        { type: "await" },
        lookUp("c"),
      ] as const
      await check("a tool loop with parallel calls", [...loop, say("{{a}}{{b}}"), say("{{c}}")], async (prompt) =>
        assert.equal(await ask({ prompt }), "ABC"),
      )

      await check("an image", [say("A dot.")], async (prompt) => {
        assert.equal(await ask({ prompt, png: PNG }), "A dot.")
        assert.equal(me.runs().at(-1)?.images.length, 1)
      })

      await check("structured output", [say('Sure:\n```json\n{"fruit":'), say(' "plum"}\n```')], async (prompt) =>
        assert.deepEqual(await ask({ prompt, wantsFruit: true }), { fruit: "plum" }),
      )

      await check("an abort", [say("So far"), { type: "stall" }], async (prompt) => {
        const leaving = new AbortController()
        await assert.rejects(ask({ prompt, signal: leaving.signal, onText: () => leaving.abort() }), /abort/i)
        while (me.runs().at(-1)?.isOpen) await sleep(10, undefined, { signal: t.signal })
        assert.ok(me.runs().at(-1)?.isCancelled)
      })

      await check("an error before the first token", [DENIED], (prompt) =>
        assert.rejects(ask({ prompt }), { status: 403, message: /Not for you/ }),
      )

      await check(
        "an error after the first token",
        [say("So far"), { type: "delay", ms: 100 }, DENIED],
        async (prompt) => {
          let text = ""
          await assert.rejects(ask({ prompt, onText: (delta) => (text += delta) }), /Not for you/)
          assert.equal(text, "So far")
        },
      )
    }

    await t.test("every SDK reads on through keep-alives before the first token", async () => {
      const asks = Object.values(drivers[vendor])
      me.add({ times: asks.length, steps: [{ type: "delay", ms: 8500 }, say("At last.")] })
      for (const answer of await Promise.all(asks.map((ask, index) => ask({ prompt: `Wait ${index}` })))) {
        assert.equal(answer, "At last.")
      }
    })
  })
}
