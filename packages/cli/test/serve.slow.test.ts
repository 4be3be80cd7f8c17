import { expect, it } from "vitest"
import { say, until, user } from "./support.ts"

it("serves an alias, logs one line for each request, and lets a step finish at SIGTERM", async () => {
  const steps = [say("So far"), { type: "delay", ms: 500 }, say(", so good")]
  const { start } = await user({ replies: [{ when: "slow", steps }] })
  const { child, output, ended } = start(["serve", "--api-key", "my-key", "--model-alias", " gpt-* = composer-2.5 "])
  await until(() => output.stdout.endsWith("\n"))
  const post = (input) =>
    fetch(`${output.stdout.trim().split("=")[1]}/responses`, {
      method: "POST",
      headers: { "x-api-key": "my-key" },
      body: JSON.stringify({ model: "gpt-9", input, stream: true, tools: [{ type: "web\n\u001b[2Jsearch" }] }),
    })
  await (await post("quick")).text()
  const running = await post("slow")
  child.kill("SIGTERM")
  expect(await running.text()).toMatch(/so good[^]*response\.completed/)

  const { code, stderr } = await ended
  const line = String.raw`\S+ POST /v1/responses 200 \d+ms model=composer-2.5 prompt_tokens=\d+ output_tokens=\d+`
  expect(stderr).toMatch(new RegExp(`^${line} warning: .*"web search".*\n${line}\n$`))
  expect(code).toBe(143)
})

it("serves on, and stops at SIGTERM, while nobody reads its log", async () => {
  const { start } = await user()
  const { child, output } = start(["serve", "--api-key", "my-key"])
  child.stderr.pause()
  await until(() => output.stdout.endsWith("\n"))
  const url = `${output.stdout.trim().split("=")[1]}/${"x".repeat(200)}`
  for (let count = 0; count < 1000; count++) await (await fetch(url)).text()
  child.kill("SIGTERM")
  await expect.poll(() => child.exitCode, { timeout: 5000 }).toBe(143)
})

it("refuses an alias that has no id", async () => {
  const { run } = await user()
  expect(await run(["serve", "--model-alias", "gpt-5"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("NAME=ID"),
  })
})
