/** Checks every code block and link of the docs, the examples in doc comments, and the programs in examples/. */
import { execFile, spawn } from "node:child_process"
import { once } from "node:events"
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { delimiter, dirname, join } from "node:path"
import { fileURLToPath } from "node:url"
import { promisify } from "node:util"
import { Property } from "@caretwire/harness"
import { LoopbackServer } from "@caretwire/simulator"
import { Mcp } from "@caretwire/tools"
import { Effect } from "effect"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { parse } from "../../cli/src/usage/parse.ts"
import { blocksOf, deadLinksIn, pagesIn } from "../checks/markdown.ts"

const root = fileURLToPath(new URL("../../../", import.meta.url))
const read = (path) => readFileSync(join(root, path), "utf8")
const slug = (path) => path.replace(/\W/g, "-")

const pages = pagesIn(root)
const blocks = pages.flatMap((page) =>
  blocksOf(read(page)).map((block, index) => ({ ...block, page, name: `${slug(page)}-${index + 1}` })),
)
const guides = blocks.filter(({ page }) => !page.startsWith("docs/api/"))
const ofKind = (...kinds) => blocks.filter(({ kind }) => kinds.includes(kind))
/** A block such as "ts main.ts" is a file, which the page's later commands use. */
const fileOf = ({ kind }) => /^(?:ts|json) ([a-z.]+\.(?:ts|json))$/.exec(kind)?.[1]

const modules = readdirSync(join(root, "packages"))
  .filter((name) => name !== "cli" && name !== "e2e")
  .flatMap((name) => readdirSync(join(root, "packages", name, "src")).map((file) => `packages/${name}/src/${file}`))
  .filter((path) => /\/[A-Z]\w*\.ts$/.test(path))
const examplesIn = (module) => blocksOf(read(module).replace(/^ *\* ?/gm, ""))

// Inside the checkout, so that `caretwire` resolves to its build.
mkdirSync(join(root, ".caretwire"), { recursive: true })
const scratch = mkdtempSync(join(root, ".caretwire", "docs-"))
const service = await LoopbackServer.start()
afterAll(() => service.close().then(() => rmSync(scratch, { recursive: true, force: true })))

const save = (name, text, options) => {
  mkdirSync(dirname(join(scratch, name)), { recursive: true })
  writeFileSync(join(scratch, name), text, options)
}

/** Whatever a snippet leaves to the environment goes to a simulator. */
const within = (folder) => {
  const cwd = join(scratch, folder)
  mkdirSync(cwd, { recursive: true })
  const PATH = [join(scratch, "bin"), dirname(process.execPath), join(root, "node_modules/.bin"), process.env.PATH]
  const env = { PATH: PATH.join(delimiter), HOME: cwd, CURSOR_BASE_URL: service.url, CURSOR_ACCESS_TOKEN: "simulated" }
  return { cwd, env }
}

/** Gives the standard output, or rejects with both outputs. */
const run = (folder, program, ...args) => {
  const running = promisify(execFile)(program, args, within(folder))
  running.child.stdin.end()
  return running.then(
    ({ stdout }) => stdout,
    ({ message, stdout }) => Promise.reject(new Error(`${message}\n${stdout}`)),
  )
}

let compiled
beforeAll(async () => {
  for (const { name, code } of ofKind("ts")) save(`${name}.ts`, code)
  for (const { name, code } of ofKind("ts vitest")) save(`${name}.test.ts`, code)
  for (const module of modules)
    for (const [index, { code }] of examplesIn(module).entries()) save(`${slug(module)}-${index + 1}.ts`, code)
  cpSync(join(root, "examples"), join(scratch, "examples"), { recursive: true })
  save(
    "tsconfig.json",
    JSON.stringify({
      extends: join(root, "tsconfig.base.json"),
      include: ["*.ts", "examples/*.ts", "examples/app-tests/*.ts"],
      compilerOptions: { declaration: false, noUnusedLocals: false },
    }),
  )
  save("vitest.config.js", "import '../../scripts/group-by.js'\nexport default { test: { include: ['*.test.js'] } }")
  save("bin/caretwire", `#!/bin/sh\nexec node '${join(root, "dist/cli/src/bin.js")}' "$@"\n`, { mode: 0o755 })
  save("bin/npx", `#!/bin/sh\nexec "$@"\n`, { mode: 0o755 })
  // The compiler emits despite errors, so one wrong snippet fails one test.
  compiled = await run(".", "tsc", "-p", ".").catch(({ message }) => message)
})

it("has no kind of code block that nothing checks", () => {
  const checked = ["ts", "ts vitest", "js example", "sh", "sh setup", "sh run", "text output", "jsonc"]
  const prose = ["", "text", "diff", "mermaid"]
  // The checks in .ci/full give these configs to the real hosts.
  const isHostConfig = ({ name, kind }) =>
    /^docs-hosts-(acp|codex|opencode)-/.test(name) && ["toml", "json"].includes(kind)
  // The reference's declarations come from the compiler, and its examples from the doc comments.
  const isReference = ({ name, kind }) => name.startsWith("docs-api-") && kind === "typescript"
  const isKnown = (block) =>
    [...checked, ...prose].includes(block.kind) || fileOf(block) || isReference(block) || isHostConfig(block)
  expect(blocks.filter((block) => !isKnown(block))).toEqual([])
})

it("closes every code block", () =>
  expect(pages.filter((page) => (read(page).match(/^```/gm) ?? []).length % 2 === 1)).toEqual([]))

it("has a header and an example in each public module", () => {
  expect(modules).toContain("packages/agent/src/Agent.ts")
  expect(modules.filter((module) => !read(module).startsWith("/**") || examplesIn(module).length === 0)).toEqual([])
})

it("imports from the root what the root has, and calls a turn in one way", () => {
  const programs = readdirSync(join(root, "examples"), { recursive: true, encoding: "utf8" })
    .filter((name) => /^(?!dist).*\.[jt]s$/.test(name))
    .map((name) => ({ name, code: read(join("examples", name)) }))
  const inComments = modules.flatMap((name) => examplesIn(name).map(({ code }) => ({ name, code })))
  const otherForm = /from "caretwire\/(agent|auth|tools)\b|Agent\.Agent\.use|yield\* Agent\.Agent\b/
  const all = [...guides, ...inComments, ...programs]
  expect(all.filter(({ code }) => otherForm.test(code)).map(({ name }) => name)).toEqual([])
  const withPromises = guides.filter(({ code }) => code.includes("caretwire/promise")).map(({ page }) => page)
  expect([...new Set(withPromises)]).toEqual(["docs/hosts/promise.md"])
})

// npm hoists caretwire's dependencies, which hides a missing install. pnpm does not.
it("tells the reader to install each package that a page's snippets import", () => {
  const unnamed = guides.flatMap(({ page, code }) =>
    [...code.matchAll(/ from "(@effect\/platform-node|@bufbuild\/protobuf)/g)]
      .filter(([, name]) => !new RegExp(`install.*${name}`, "i").test(read(page)))
      .map(([, name]) => `${page}: ${name}`),
  )
  expect(unnamed).toEqual([])
})

it("compiles every snippet, every doc comment's example and examples/", () => expect(compiled).toBe(""))

describe.concurrent("running", { timeout: 180_000 }, () => {
  // Each page has a folder of its own, in which its blocks run in order.
  it.each([...new Set(ofKind("ts", "sh run").map(({ page }) => page))])("the snippets of %s", async (page) => {
    const folder = slug(page)
    let output
    for (const block of blocks.filter((other) => other.page === page)) {
      if (fileOf(block)) save(join(folder, fileOf(block)), block.code)
      if (block.kind === "ts") output = await run(folder, "node", `../${block.name}.js`)
      if (block.kind === "sh run") output = await run(folder, "sh", "-ec", block.code)
      if (block.kind === "text output") expect(output).toBe(block.code)
    }
  })

  it("the snippets that are tests", async () => expect(await run(".", "vitest", "run")).toMatch(/\d+ passed/))

  it("a snippet's test that fails shows why, also on Node 20", async () => {
    save("failing/a.test.js", "import { expect, it } from 'vitest'\nit('adds', () => expect(1 + 1, 'the sum').toBe(3))")
    const output = await run(".", "vitest", "run", "--dir", "failing").catch(({ message }) => message)
    expect(output).toMatch(/the sum: expected 2 to be 3/)
    expect(output).not.toContain("groupBy")
  })

  it.each([
    ["tool-turn", `and this is Node ${process.version}`],
    ["own-runtime", "add gave 5.\n2 steps, on 1 Run"],
    ["app-tests/refunds.test", "# pass 4\n# fail 0"],
  ])("examples/%s", async (name, expected) =>
    expect(await run("examples", "node", "--test-reporter=tap", `${name}.js`)).toContain(expected),
  )

  it("examples/day", async () => {
    const facts = [
      /^refused .* in plan mode/,
      /^approved +Change the heading/,
      /^mode +agent$/,
      /^agent +bash node server.mjs$/,
      /^agent +edit index.html$/,
      /^reviewer +read index.html$/,
      /^reviewer +says: No faults in <h1>Welcome, guests.<\/h1>$/,
      /^todos +Change the heading: completed/,
      /^agent +says: The site serves <h1>Welcome, guests.<\/h1>$/,
      /^running +node server.mjs$/,
      /^page +<h1>Welcome, guests.<\/h1>$/,
      /^rule +delivered: .*headings.mdc.*Every heading ends with a full stop/,
      /^undone +index.html$/,
      /^page +<h1>Hello<\/h1>$/,
    ]
    const inOrder = new RegExp(facts.map(({ source }) => source).join("[^]*"), "m")
    expect(await run("day", "node", "../examples/day.js")).toMatch(inOrder)
  })

  it("examples/chat-service", async ({ onTestFinished }) => {
    const server = spawn(process.execPath, ["chat-service.js"], within("examples"))
    onTestFinished(() => void server.kill())
    const [url] = /http:\S+/.exec(await once(server.stdout, "data"))
    const post = (body) =>
      fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) })
    const say = async (prompt) => (await post({ prompt })).text()

    expect(await say("Look at the clock")).toMatch(/^event: tool-call\n[^]*^event: finish\ndata: .*clock gave 2/m)
    expect(await say("Hello")).toMatch(/^event: finish\ndata: .*in turn 2/m)
    expect(await say("Spend my quota")).toMatch(/^event: error\ndata: {"reason":"Quota/m)
    expect((await post({})).status).toBe(400)
  })
})

it.each(ofKind("js example"))("quotes $name from an example that CI runs", ({ code }) => {
  const folder = "examples/plain-client"
  expect(readdirSync(join(root, folder)).some((name) => read(join(folder, name)).endsWith(code))).toBe(true)
})

it.each(ofKind("sh", "sh setup"))("accepts the syntax and the flags of $name", async ({ code }) => {
  await run(".", "sh", "-nc", code)
  const commands = [...code.matchAll(/^(?:npx )?caretwire ([^#\n]*)/gm)].map(([, words]) =>
    parse(words.trim().split(/ +/)),
  )
  expect(commands.filter(({ _tag }) => _tag === "Misuse")).toEqual([])
})

it.each(ofKind("jsonc"))("reads the MCP config $name", async ({ name, code }) => {
  save(name, code)
  expect(await Effect.runPromise(Mcp.readConfig(join(scratch, name)))).not.toEqual({})
})

it.each(pages)("has no dead link in %s", (page) => expect(deadLinksIn(join(root, page))).toEqual([]))

it("links each page from the README", () => {
  const readme = read("README.md")
  expect(
    pages.filter((page) => !/^README|^docs\/api\/(?!README)|AGENTS/.test(page) && !readme.includes(`](${page}`)),
  ).toEqual([])
})

it("describes each check in the development page", () => {
  const page = read("docs/development.md")
  const checks = [".ci/checks", ".ci/full"].flatMap((folder) => readdirSync(join(root, folder)))
  expect(checks.filter((name) => !page.includes(`| \`${name}\` |`))).toEqual([])
})

it("lists the properties as they are", async () => {
  const rows = Property.all.map(
    ({ id, statement, basis, visibility, needs = [] }) =>
      `| \`${id}\` | ${statement}. | ${basis} | ${visibility === "outside" ? needs.join(", ") : "in process"} |\n`,
  )
  const table = `| id | holds that | basis | needs |\n|---|---|---|---|\n${rows.join("")}`
  const page = read("docs/check.md").replace(/(?<=<!-- properties -->\n)[^]*?(?=<!-- \/properties -->)/, table)
  expect(page).toContain(table)
  await expect(page).toMatchFileSnapshot(join(root, "docs/check.md"))
})
