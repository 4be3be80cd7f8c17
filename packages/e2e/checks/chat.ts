/** Types into the built command line in a real terminal, and reads the screen. The argument is the Node that runs it. */
import assert from "node:assert/strict"
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs"
import { join, resolve } from "node:path"
import { home, press, screen, see, seeThenPrompt, send, tmux, type } from "./terminal.ts"

const project = join(home, "project")
const step = async (title: string, body: () => Promise<void>): Promise<void> => {
  await body()
  console.log(`ok    ${title}`)
}

const say = (text: string): object => ({ type: "text", text })
const shell = (command: string): object => ({ type: "shell", id: "sh", command })
const edit = (oldText: string, newText: string): object => ({ type: "edit", path: "sum.js", oldText, newText })
const WAIT = { type: "await" }
/** A command that runs until the check lets it end. */
const gated = (gate: string): string => `until [ -e ${gate} ]; do sleep 0.05; done`
const open = (gate: string): void => writeFileSync(join(project, gate), "")
const options = ["Tabs", "Spaces"].map((label) => ({ id: `id-${label}`, label }))

const REPORT = `# Report

The **total** is \`sum(a, b)\`, and this sentence goes on until it has to be wrapped at either width.

- 日本語 item
  1. nested

| name | purpose |
|---|---|
| sum.js | adds two numbers, and nothing else |

\`\`\`js
const a = **b**
\`\`\`
Done&#27;[2J.`

const replies = Object.entries({
  mend: [
    say("Looking."),
    edit("a - b", "a + b"),
    { type: "checkpoint", usedTokens: 50_000, maxTokens: 200_000 },
    say("Mended."),
  ],
  wipe: [shell("rm sum.js # \u001B]0;hidden\u0007"), say("Told: {{sh}}")],
  halt: [shell("touch halted"), say("Not reached.")],
  both: [
    { type: "write", path: "a.txt", text: "A\n" },
    { type: "write", path: "b.txt", text: "B\n" },
    say("Wrote both."),
  ],
  live: [
    shell(`echo first; ${gated("one")}; echo second; ${gated("two")}`),
    { type: "steer", id: "s" },
    say("Heard: {{s}}"),
  ],
  draft: [
    shell(gated("three")),
    WAIT,
    { type: "question", id: "q", questions: [{ id: "i", prompt: "Indent?", options }] },
    say("Chose: {{q}}"),
  ],
  late: [say("Busy."), { type: "steer", outcome: "rejected" }, say("Too late.")],
  flaky: [
    { type: "thinking", text: "Half a thought" },
    { type: "error", code: "unavailable" },
  ],
  hostile: [say("a\u001B]0;owned\u0007b\u001B[2Jc")],
  thrice: [shell("echo one 1"), WAIT, shell("echo one 2"), WAIT, shell("echo two"), say("Asked twice.")],
  ruled: [shell("touch by-rule"), say("Touched.")],
  styled: [...REPORT].map(say),
  slow: [say("## Half\nof **it**"), { type: "stall" }],
  piped: [shell("touch piped"), say("Ran the piped one.")],
  design: [{ type: "plan", name: "Serve it", plan: "Start the **server**." }],
  "The plan is approved": [
    {
      type: "todos",
      todos: [
        { id: "1", content: "Start the server", status: "in-progress" },
        { id: "2", content: "Review", status: "pending" },
      ],
    },
    { ...shell("sleep 600"), form: "background" },
    WAIT,
    { type: "task", kind: "generalPurpose", prompt: "inspect" },
    say("Served."),
  ],
  inspect: [shell("echo child"), say("All well.")],
  "/tidy": [say("Tidied.")],
  once: [shell("touch ran"), say("Ran it.")],
}).map(([when, steps]) => ({ when, steps }))

mkdirSync(project)
writeFileSync(join(project, "sum.js"), "export const sum = (a, b) => a - b\n")
writeFileSync(join(home, "scenario.json"), JSON.stringify({ replies }))
const launcher = `#!/bin/sh\nexec '${process.argv[2]}' '${resolve("dist/cli/src/bin.js")}' "$@" --sim --scenario ~/scenario.json --workspace .\n`
writeFileSync(join(home, "cw"), launcher, { mode: 0o755 })
tmux("new-session", "-d", "-x", "80", "-y", "24", "-c", project, "env PS1='shell$ ' sh -i")
const read = (name: string): string => readFileSync(join(project, name), "utf8")
const QUESTION = /reason to decline:$/
const clear = async (): Promise<void> => {
  await see(/shell\$$/)
  send("clear")
  await see(/^shell\$$/)
}

await see(/shell\$$/)
send("~/cw chat")
await seeThenPrompt(/Conversation chat-/)

await step("an edit shows its diff once, waits for a yes, and the context's use follows", async () => {
  send("mend it")
  await see(/Looking\.\n[^]*Change .*sum\.js\?\n[^]*-export .* a - b\n +\+export .* a \+ b\n.*decline:$/)
  assert.match(read("sum.js"), /a - b/)
  send("y")
  await seeThenPrompt(/\nMended\.\nchanged: sum\.js\n1 file changed\n.*context \d+ of 200000 \(\d+%\)/)
  assert.match(read("sum.js"), /a \+ b/)
  assert.equal(screen().match(/\+export/g)?.length, 1)
})

await step("a key for a question that has gone is not sent", async () => {
  send("y")
  await seeThenPrompt(/"y" was not sent/)
  assert.doesNotMatch(screen(), /You said: y/)
})

await step("a command hides nothing, and a reason declines it", async () => {
  send("wipe it")
  await see(/\$ rm sum\.js # \\u001b\]0;hidden\\u0007\n.*"always" allows Shell\(rm sum\.js\)\n.*decline:$/)
  send("ok")
  await see(/Answer with one of these letters\.\n.*decline:$/)
  send("n keep my file")
  await seeThenPrompt(/Told: .*keep my file/)
  assert.ok(existsSync(join(project, "sum.js")))
})

await step("Ctrl-C at a question stops the turn, and nothing runs", async () => {
  send("halt")
  await see(QUESTION)
  press("C-c")
  await seeThenPrompt(/Stopped\./)
  assert.ok(!existsSync(join(project, "halted")))
})

await step("always covers a call that is already waiting", async () => {
  send("both")
  await see(QUESTION)
  send("a")
  await seeThenPrompt(/Wrote both\./)
  assert.equal(read("a.txt") + read("b.txt"), "A\nB\n")
})

await step("always covers the commands that begin in the same way, and no others", async () => {
  send("thrice")
  await see(/"always" allows Shell\(echo one\)\n.*decline:$/)
  send("a")
  await see(/one 2[^]*\$ echo two\n.*\n.*decline:$/)
  send("n")
  await seeThenPrompt(/Asked twice\./)
})

await step("output is live, goes above a half-typed line, and that line steers the turn", async () => {
  const long = `use ${"very ".repeat(20)}few words`
  send("live")
  await see(QUESTION)
  send("y")
  await see(/│ first/)
  type(long)
  await see(/few words$/)
  open("one")
  await see(/│ first\n +│ second\n\n.*Esc stops.*\n> use very.*\n.*few words$/)
  press("Enter")
  open("two")
  await seeThenPrompt(/Heard: use(\svery){20}\sfew words/)
})

await step("a question waits for a half-typed line, and takes a number", async () => {
  send("draft")
  await see(QUESTION)
  send("y")
  await see(/decline: y\n\n.*Esc stops.*\n>$/)
  type("1")
  await see(/> 1$/)
  open("three")
  await see(/A question is waiting.*\n> 1$/)
  press("BSpace")
  await see(/Indent\?\n +1\. Tabs\n +2\. Spaces\n.*skip:$/)
  send("2")
  await seeThenPrompt(/Chose: .*id-Spaces/)
})

await step("an undelivered line becomes the next prompt", async () => {
  send("late")
  await see(/Busy\./)
  send("one more thing")
  await seeThenPrompt(/Too late\.[^]*> one more thing\n[^]*You said: one more thing/)
})

await step("a paste is one message", async () => {
  tmux("set-buffer", "red\ngreen\n/exit\n")
  type("Sort: ")
  tmux("paste-buffer", "-p")
  await see(/> Sort: red\n  green\n  \/exit$/)
  tmux("set-buffer", "a\tb")
  tmux("paste-buffer", "-p")
  await see(/\[paste 1: 1 line\]$/)
  press("Enter")
  await seeThenPrompt(/You said: Sort: red\ngreen\n\/exit/)
})

await step("a retry marks the thinking, and the server's text stays text", async () => {
  send("flaky")
  await seeThenPrompt(/Half a thought\n.*discarded[^]*You said: flaky/)
  send("hostile")
  await seeThenPrompt(/\nabc/)
  assert.doesNotMatch(tmux("display-message", "-p", "#{pane_title}"), /owned|hidden/)
})

await step("/help, /model, /compact and /new", async () => {
  send("/hlep")
  await seeThenPrompt(/Did you mean \/help\?/)
  send("/help")
  await seeThenPrompt(/\/compact .*Summarise/)
  send("/model")
  await seeThenPrompt(/composer-2\.5[^]*The model is the default/)
  send("/compact")
  await seeThenPrompt(/compacted: \d+ messages summarised/)
  send("/model auto")
  await seeThenPrompt(/The model is now auto\./)
  send("/new")
  await seeThenPrompt(/> \/new\nConversation chat-/)
  send("afresh")
  await seeThenPrompt(/model: Composer 2\.5\n[^]*in turn 1\. You said: afresh/)
})

await step("Ctrl-Z and Ctrl-D give the terminal back, and the history outlives the chat", async () => {
  press("C-z")
  await see(/Stopped.*\nshell\$$/)
  send("fg")
  await seeThenPrompt(/shell\$ fg/)
  press("C-d")
  await see(/shell\$$/)
  send("echo status $? $(stty -a | grep -o -- '-*icanon'); ~/cw chat")
  await seeThenPrompt(/status 0 icanon/)
  press("Up")
  await see(/> afresh$/)
  press("C-c", "C-d")
  await see(/shell\$$/)
  const history = join(home, ".local/share/caretwire/chat-history.jsonl")
  assert.equal(statSync(history).mode & 0o777, 0o600)
  assert.doesNotMatch(readFileSync(history, "utf8"), /keep my file/)
})

await step("run asks too", async () => {
  send("~/cw run once; echo status $?")
  await see(QUESTION)
  send("yes")
  await see(/Ran it\.[^]*status 0\nshell\$$/)
  assert.ok(existsSync(join(project, "ran")))
})

await step("run asks at the terminal although its prompt is piped in, and sums up", async () => {
  send("echo piped | ~/cw run; echo status $?")
  await see(QUESTION)
  send("y")
  await see(/Ran the piped one\.\nchanged: piped\n1 file changed, 1 command run\n.*tokens.*\nstatus 0\nshell\$$/)
})

mkdirSync(join(project, ".cursor/skills/tidy"), { recursive: true })
writeFileSync(join(project, ".cursor/skills/tidy/SKILL.md"), "---\ndescription: Tidy up\n---\nSort the imports.\n")
for (const columns of [80, 40])
  await step(
    `Markdown, several lines, Tab, Esc, a plan, a job, a subagent and the picker at ${columns} columns`,
    async () => {
      tmux("resize-window", "-x", `${columns}`, "-y", "24")
      await clear()
      send("~/cw chat")
      await seeThenPrompt(/Conversation chat-/)
      send(`styled ${columns}`)
      await seeThenPrompt(/Done\./)
      const table = columns === 80 ? "name    purpose\n─+  ─+\nsum.js  adds two" : "name: sum.js\npurpose: adds two"
      const report = `\nReport\n\nThe total is sum\\(a, b\\),.*\n[^*]*width.\n\n• 日本語 item\n  1. nested\n\n${table}[^]*\n\n  const a = \\*\\*b\\*\\*\nDone`
      assert.match(screen(), new RegExp(report))
      assert.equal(screen().match(/Report|nested|Esc stops/g)?.length, 2)
      assert.ok(tmux("capture-pane", "-p", "-e", "-S", "-").includes("\u001B[1mtotal"))

      send(`${"wide 字 ".repeat(11)}one\\`)
      type("three")
      press("Left", "Left", "Left", "Left", "Left", "M-Enter", "Up")
      type("two @su")
      press("Tab")
      await see(/one\n {2}two @sum\.js\n {2}three$/)
      press("Enter")
      await seeThenPrompt(/You said: wide[^]*one\ntwo @sum\.js\nthree/)
      assert.equal(screen().match(/> wide/g)?.length, 1)

      send("slow")
      await see(/\nHalf\nof it\n\n.*Esc stops.*\n>$/)
      press("Escape")
      await seeThenPrompt(/\nHalf\nof it\nStopped\./)

      type("/ti")
      press("Tab", "Enter")
      await seeThenPrompt(/attached: .*SKILL\.md\nTidied\./)

      press("BTab")
      await see(/\nplan mode.*\n>$/)
      send("design")
      await see(/\nServe it\n\nStart the server\.\nCarry out this plan\?\n.*change:$/)
      send("y")
      await see(
        /change: y\nmode: agent\ntodo:\n {2}\[>\] Start the server\n {2}\[ \] Review\n[^]*\$ sleep 600[^]*decline:$/,
      )
      send("y")
      await see(/A subagent asks:\nRun this command\?\n {2}\$ echo child[^]*decline:$/)
      send("y")
      await see(/goes on as job \d+[^]*\[generalPurpose 1\] +│ child\n[^]*← task All well\.[^]*\nServed\./)
      await see(/\ntodo \(0 of 2 done\): Start the server\n1 running: sleep 600\nagent mode · \/help.*\n>$/)
      send("/stop")
      await see(/Stopped job \d+\.[^]*Start the server\nagent mode.*\n>$/)
      press("C-d")

      await clear()
      send("~/cw chat --resume")
      await see(new RegExp(`1\\. styled ${columns}\n.*just now · project[^]*search for:$`))
      send("MEND")
      await see(/MEND\n1\. mend it\n.*\n.*search for:$/)
      send("1")
      await seeThenPrompt(/Conversation chat-.*\n> (hostile\nabc|halt)/)
      send("halt")
      await see(/\$ touch halted\n[^]*\[y\]es,[^]*reason\sto\sdecline:$/)
      send("/exit")
    },
  )
tmux("resize-window", "-x", "80", "-y", "24")
await clear()

await step("a yes trusts a project's rules until they change, and /exit at a question leaves", async () => {
  const allow = (...rules: Array<string>): void =>
    writeFileSync(join(project, ".cursor/cli.json"), JSON.stringify({ permissions: { allow: rules } }))
  mkdirSync(join(project, ".cursor"), { recursive: true })
  allow("Shell(touch)")
  send("clear; ~/cw chat")
  await see(/without asking:\n +Shell\(touch\)\nTrust it\? .*:$/)
  send("y")
  await seeThenPrompt(/\[n\]o: y/)
  send("ruled")
  await seeThenPrompt(/Touched\./)
  assert.ok(existsSync(join(project, "by-rule")))
  press("C-d")
  await see(/shell\$$/)

  allow("Shell(touch)", "Shell(rm)")
  send("clear; ~/cw chat; echo left $?")
  await see(/Shell\(rm\)\nIt has changed since you trusted it.*:$/)
  send("n")
  await seeThenPrompt(/do not\s+count/)
  send("halt")
  await see(QUESTION)
  send("/exit")
  await see(/left 0\nshell\$$/)
  assert.ok(!existsSync(join(project, "halted")))
})
