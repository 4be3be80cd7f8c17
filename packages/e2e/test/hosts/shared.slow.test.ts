/** One suite for the four step-wise adapters, each through its host's real library. */
import type * as Steps from "@caretwire/agent/Steps"
import type { Reply } from "@caretwire/simulator/Scenario"
import { describe, expect, it, onTestFinished } from "vitest"
import type { Entry, Open, Said } from "./drivers/Driver.ts"
import { call, isOldNode, PNG, say, simulate } from "../../../adapters/test/support.ts"

const hosts: ReadonlyArray<{ name: string; load: () => Promise<{ open: Open }>; isPlain: boolean }> = [
  { name: "effect/ai streamText", load: () => import("./drivers/effectAi.ts"), isPlain: false },
  { name: "effect/ai generateText", load: () => import("./drivers/effectAi.ts"), isPlain: true },
  { name: "AI SDK streamText", load: () => import("./drivers/aiSdk.ts"), isPlain: false },
  { name: "AI SDK generateText", load: () => import("./drivers/aiSdk.ts"), isPlain: true },
  { name: "OpenAI streamed", load: () => import("./drivers/openAi.ts"), isPlain: false },
  { name: "OpenAI whole", load: () => import("./drivers/openAi.ts"), isPlain: true },
  { name: "pi", load: () => import("./drivers/pi.ts"), isPlain: false },
  { name: "pi with Atomic's context", load: () => import("./drivers/pi.ts"), isPlain: true },
]

const user = (text: string): Entry => ({ role: "user", text })

/** The step's output, and a result for each of its calls. */
const answered = (said: Said, mark = ""): Array<Entry> => [
  said,
  ...said.calls.map(({ id }) => ({ role: "tool", id, text: id.toUpperCase() + mark }) as const),
]

const idsOf = ({ calls }: Said): Array<string> => calls.map(({ id }) => id)

const oneCall: Reply = { times: "always", steps: [say("Looking. "), call("a"), say("Got {{a}}")] }

for (const { name, load, isPlain } of hosts) {
  describe.skipIf(isOldNode && !name.startsWith("effect"))(name, () => {
    const start = async (replies: ReadonlyArray<Reply>, options: Steps.Options = {}) => {
      const service = await simulate({ replies, callGapMs: 0, callCount: "early" })
      const restart = async () => {
        const host = await (await load()).open({ ...service.options, ...options }, isPlain)
        onTestFinished(host.close)
        return host
      }
      return { service, host: await restart(), restart }
    }

    it("carries the system prompt, an image, thinking, text and usage", async () => {
      const usage = { type: "end-turn", inputTokens: 70, outputTokens: 9, cacheReadTokens: 20 } as const
      const { service, host } = await start([
        { steps: [{ type: "thinking", text: "Hm" }, say("A "), say("dot 🙂"), usage] },
      ])
      const said = await host.step([{ role: "user", text: "What is it?", png: PNG }], { system: "Be brief." })
      expect(said).toMatchObject({
        text: "A dot 🙂",
        thinking: "Hm",
        wantsResults: false,
        usage: { input: 70, output: 9 },
      })
      const [run] = service.runs()
      expect(run).toMatchObject({
        prompt: "What is it?",
        tools: [{ name: "lookup" }],
        images: [{ mediaType: "image/png" }],
      })
      expect(PNG.equals(run?.images[0]?.data ?? Buffer.alloc(0))).toBe(true)
      expect(run?.rules.join()).toContain("Be brief.")
    })

    it("gives the model the system prompt on a later turn, and after a resume", async () => {
      const { service, host, restart } = await start([{ steps: [say("Hi")] }, oneCall])
      const options = { system: "Be brief." }
      const chat = [user("one"), await host.step([user("one")], options), user("two")]
      chat.push(...answered(await host.step(chat, options)))
      await (await restart()).step(chat, options)
      expect(service.runs().map(({ instructions }) => instructions.join().includes("Be brief."))).toEqual([
        true,
        true,
        true,
      ])
    })

    it("goes on after an attempt that gave only thinking, and drops that where the host can", async () => {
      const broken: Reply = {
        steps: [{ type: "thinking", text: "Wrong. " }, { type: "delay", ms: 20 }, { type: "close" }],
      }
      const { host } = await start([broken, { steps: [{ type: "thinking", text: "Right." }, say("Hi")] }])
      const canDrop = isPlain || name === "pi"
      expect(await host.step([user("go")])).toMatchObject({
        text: "Hi",
        thinking: canDrop ? "Right." : "Wrong. Right.",
      })
    })

    it("runs a three-step tool loop on one Run stream", async () => {
      const steps = [say("One. "), call("a"), say("Two. "), call("b"), say("Got {{a}} and {{b}}")]
      const { service, host } = await start([{ steps }])
      const chat = [user("go")]
      const first = await host.step(chat)
      expect(first).toMatchObject({ wantsResults: true, calls: [{ id: "a", name: "lookup", args: { key: "a" } }] })
      // Hosts trim what they store.
      chat.push(...answered({ ...first, text: first.text.trim() }))
      chat.push(...answered(await host.step(chat)))
      expect(await host.step(chat)).toMatchObject({ text: "Got A and B", wantsResults: false })
      expect(service.runs()).toHaveLength(1)
      await service.allClosed()
    })

    it("hands over parallel calls together, and a late one as the next step", async () => {
      const steps = [call("a"), call("b"), { type: "delay", ms: 800 }, call("c"), say("{{a}}{{b}}{{c}}")] as const
      const { service, host } = await start([{ steps }], { batchWindow: 100 })
      const first = await host.step([user("go")])
      await expect.poll(() => service.runs()[0]?.unanswered, { timeout: 5000 }).toHaveLength(3)
      const second = await host.step([user("go"), ...answered(first)])
      const third = await host.step([user("go"), ...answered(first), ...answered(second)])
      expect([idsOf(first), idsOf(second), third.text]).toEqual([["a", "b"], ["c"], "ABC"])
      expect(service.runs()).toHaveLength(1)
    })

    it("gives a step that is sent twice the same outcome", async () => {
      const { service, host } = await start([{ steps: [call("a"), say("Then. "), call("b"), say("{{a}}{{b}}")] }])
      const chat = [user("go")]
      for (const ids of [["a"], ["b"], []]) {
        const said = await host.step(chat)
        expect(idsOf(said)).toEqual(ids)
        expect(await host.step(chat)).toEqual(said)
        chat.push(...answered(said))
      }
      expect(service.runs()).toMatchObject([{ said: "Then. AB", results: [{ id: "a" }, { id: "b" }] }])
    })

    it("resumes from the history after a restart between call and result", async () => {
      const { service, host, restart } = await start([oneCall])
      const first = await host.step([user("go")])
      await host.close()
      await service.allClosed()
      expect((await (await restart()).step([user("go"), ...answered(first)])).text).toBe("Got A")
      expect(service.runs().map((run) => run.isResume)).toEqual([false, true])
    })

    it('keeps apart two chats that both begin with "hi"', async () => {
      const { service, host } = await start(["a", "b"].map((id) => ({ steps: [call(id), say(`Got {{${id}}}`)] })))
      const both = await Promise.all([host.step([user("hi")]), host.step([user("hi")])])
      expect(both.flatMap(idsOf).sort()).toEqual(["a", "b"])
      for (const said of both.reverse()) {
        expect((await host.step([user("hi"), ...answered(said)])).text).toBe(`Got ${idsOf(said).join().toUpperCase()}`)
      }
      expect(new Set(service.runs().map((run) => run.conversationId)).size).toBe(2)
      expect(service.runs()).toHaveLength(2)
    })

    it('gives the right results to two chats of "hi" that begin one after the other', async () => {
      const { service, host } = await start([oneCall])
      const [one, two] = [await host.step([user("hi")]), await host.step([user("hi")])]
      expect((await host.step([user("hi"), ...answered(two, "2")])).text).toBe("Got A2")
      expect((await host.step([user("hi"), ...answered(one, "1")])).text).toBe("Got A1")
      await service.allClosed()
    })

    it("leaves a parked turn alone during a title request under the same chat id", async () => {
      const { service, host } = await start([{ when: "title", steps: [say("A title")] }, oneCall])
      const chatId = "chat-1"
      const first = await host.step([user("go")], { chatId })
      expect((await host.step([user("Give a title")], { chatId, hasNoTools: true })).text).toBe("A title")
      expect((await host.step([user("go"), ...answered(first)], { chatId })).text).toBe("Got A")
      expect(service.runs()).toMatchObject([{ isCancelled: false, said: "Looking. Got A" }, { tools: [] }])
    })

    it("rebuilds the turn when the history was edited", async () => {
      // With no chat id, the old Run could be another chat's that has the same call id, so only its time limit ends it.
      const { service, host } = await start([oneCall], { parkTimeout: 200 })
      const first = await host.step([user("go")])
      expect((await host.step([user("go, but gently"), ...answered(first)])).text).toBe("Got A")
      await service.allClosed()
      expect(service.runs()).toMatchObject([{ results: [] }, { isResume: true, prompt: "go, but gently" }])
    })

    it("keeps user text that follows a tool result", async () => {
      const { service, host } = await start([{ when: "stop", steps: [say("Stopped")] }, oneCall])
      const first = await host.step([user("go")])
      expect((await host.step([user("go"), ...answered(first, "-42"), user("now stop")])).text).toBe("Stopped")
      await service.allClosed()
      expect(service.runs()).toMatchObject([{ isCancelled: true, results: [] }, { prompt: "now stop" }])
      expect(JSON.stringify(service.runs()[1]?.history)).toContain("A-42")
    })

    it("keeps one wire conversation over the turns of a chat", async () => {
      const { service, host } = await start([])
      const first = await host.step([user("one")])
      expect((await host.step([user("one"), first, user("two")])).text).toContain("turn 2")
      expect(new Set(service.runs().map((run) => run.conversationId)).size).toBe(1)
    })

    // OpenAI's format has only text in a tool message.
    it.skipIf(name.startsWith("OpenAI"))("carries a tool's image", async () => {
      const { service, host } = await start([oneCall])
      await host.step([user("go"), await host.step([user("go")]), { role: "tool", id: "a", text: "A", png: PNG }])
      expect(service.runs()).toMatchObject([{ results: [{ text: "A", images: [{ mediaType: "image/png" }] }] }])
    })

    it("cancels the stream of a host that does not come back, and still serves it if it does", async () => {
      const { service, host } = await start([oneCall], { parkTimeout: 200 })
      const first = await host.step([user("go")])
      await service.allClosed()
      expect(service.runs()).toMatchObject([{ isCancelled: true, results: [] }])
      expect((await host.step([user("go"), ...answered(first)])).text).toBe("Got A")
    })

    it("cancels the turn on abort", async () => {
      const { service, host } = await start([{ steps: [say("So far"), { type: "stall" }] }])
      const controller = new AbortController()
      const aborted = expect(host.step([user("go")], { signal: controller.signal })).rejects.toThrow()
      await expect.poll(() => service.runs()[0]?.played, { timeout: 5000 }).toContain("stall")
      controller.abort()
      await aborted
      await service.allClosed()
      expect(service.runs()).toHaveLength(1)
    })

    it("sends nothing for a signal that is already aborted", async () => {
      const { service, host } = await start([])
      await expect(host.step([user("go")], { signal: AbortSignal.abort() })).rejects.toThrow()
      expect(service.runs()).toEqual([])
    })

    it("fails a running step when it is closed", async () => {
      const { service, host } = await start([{ steps: [say("So far"), { type: "stall" }] }])
      const failed = expect(host.step([user("go")])).rejects.toThrow()
      await expect.poll(() => service.runs()[0]?.played, { timeout: 5000 }).toContain("stall")
      await host.close()
      await failed
      await service.allClosed()
    })

    it.each([
      ["an error", { type: "error", code: "unavailable", message: "Gone away" }, "ServiceFailure"],
      ["an early end", { type: "close" }, "Incomplete"],
    ] as const)("reports %s in mid-stream as a failure, never as text", async (_, ending, reason) => {
      const { service, host } = await start([{ steps: [say("So far"), { type: "delay", ms: 50 }, ending] }])
      let text = ""
      const error = await host
        .step([user("go")], { onText: (delta) => (text += delta) })
        .catch((error: unknown) => error)
      expect(host.reasonOf(error)).toBe(reason)
      expect(isPlain ? ["", "So far"] : ["So far"]).toContain(text)
      expect(service.runs()).toHaveLength(1)
    })

    it("types a failure before any output, and the host does not retry it", async () => {
      const steps = [{ type: "error", code: "resource_exhausted", kind: "PRO_USER_USAGE_LIMIT" }] as const
      const { service, host } = await start([{ times: "always", steps }], { defaults: { retries: 0 } })
      expect(host.reasonOf(await host.step([user("go")]).catch((error: unknown) => error))).toBe("QuotaExceeded")
      expect(service.runs()).toHaveLength(1)
    })

    it("serves the results again after the step that carried them failed", async () => {
      const broken: Reply = { steps: [call("a"), say("Hal"), { type: "reset" }] }
      const { host } = await start([broken, oneCall])
      const chat = [user("go"), ...answered(await host.step([user("go")]))]
      await host.step(chat).catch(() => {})
      expect((await host.step(chat)).text).toBe("Got A")
    })
  })
}
