import { existsSync, mkdirSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { lines, say, until, user } from "./support.ts"

const POWERS = ["--workspace", "p", "--allow", "write"]
const writing = (name, ...more) => ({
  when: `Write ${name}`,
  times: "always",
  steps: [{ type: "write", path: name, text: "new" }, { type: "await" }, say("ok"), ...more],
})

const start = async (...replies) => {
  const person = await user({ replies })
  mkdirSync(join(person.home, "p"))
  return { ...person, present: () => ["a", "b", "c"].filter((name) => existsSync(join(person.home, "p", name))) }
}

it("rewinds history and files turn by turn, keeps the original, and forks it", async () => {
  const { run, runs, present } = await start(...["a", "b", "c"].map((name) => writing(name)))
  const input = "Write a\nWrite b\nWrite c\nTalk\n/rewind\n/rewind 9\n/rewind 2\nWhat now?\n"
  const { code, stderr } = await run(["chat", "--conversation", "old", ...POWERS], { input })
  expect(stderr).toMatch(/Rewound 1 turn[^]*has 3 turns, so nothing[^]*: Write c[^]*: Write b[^]*Rewound 2 turns/)
  expect([code, present()]).toEqual([0, ["a"]])
  expect(JSON.stringify(runs().at(-1).history).match(/Write \w\b|Talk/g)).toEqual(["Write a"])
  const forked = await run(["conversations", "fork", "old", "new", "3", "--json"])
  expect(lines(forked.stdout)).toEqual([{ forked: "new", turns: 3 }])
  expect((await run(["run", "--conversation", "new", "Go on"])).stderr).toContain("Continuing with --workspace")
})

it("puts the prompt of a rewound turn back in the editor, without its attachments", async () => {
  const { start: open, runs, write } = await start()
  write("p/notes.txt", "plum")
  const keyboard = write("keyboard.mjs", "Object.assign(process.stdin, { isTTY: true, setRawMode() {} })")
  const env = { NODE_OPTIONS: `--import=./${keyboard}` }
  const { child, output, ended } = open(["chat", "--workspace", "p"], { isTerminal: true, env })
  const shown = (text) => until(() => (output.stdout + output.stderr).includes(text))
  await shown("/help")
  child.stdin.write("Read @notes.txt now\r")
  await shown("tokens in")
  child.stdin.write("/rewind\r")
  await shown("Rewound 1 turn")
  child.stdin.write(" please\r")
  await until(() => runs().length === 2)
  child.stdin.end("/exit\r")
  await ended
  expect(runs()[1].prompt).toMatch(/^Read @notes.txt now please\n\n<file path="notes.txt">\nplum\n<\/file>$/)
})

it("ends with what a turn spent and changed, past its budget and at an interrupt", async () => {
  const tokens = (count) => ({ type: "tokens", count })
  const { run, start: open } = await start(writing("a", tokens(600)), {
    when: "Talk",
    steps: [tokens(42), say("Once upon"), { type: "stall" }],
  })
  const { code, stdout } = await run(["run", "--json", ...POWERS, "--max-tokens", "500", "Write a"])
  expect([code, lines(stdout).at(-1)]).toMatchObject([
    4,
    { message: expect.stringContaining("limit"), changedFiles: [{ path: "a", change: "added" }] },
  ])
  const { child, output, ended } = open(["run", "--json", "Talk"])
  await until(() => output.stdout.includes("Once upon"))
  child.kill("SIGINT")
  expect(lines((await ended).stdout).at(-1)).toMatchObject({
    code: "canceled",
    reason: "Interrupted",
    usage: { outputTokens: 42 },
  })
})
