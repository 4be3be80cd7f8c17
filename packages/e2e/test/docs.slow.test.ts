import { execFile } from "node:child_process"
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { delimiter, dirname, join } from "node:path"
import { fileURLToPath } from "node:url"
import { promisify } from "node:util"
import { Property } from "@caretwire/harness"
import { LoopbackServer } from "@caretwire/simulator"
import { Mcp } from "@caretwire/tools"
import { Effect } from "effect"
import { afterAll, expect, it } from "vitest"
import { parse } from "../../cli/src/usage/parse.ts"

const root = fileURLToPath(new URL("../../../", import.meta.url))
const read = (page) => readFileSync(join(root, page), "utf8")
const docs = readdirSync(join(root, "docs"), { recursive: true }).filter((name) => name.endsWith(".md"))
const pages = ["README.md", ...docs.map((name) => join("docs", name))]

// Inside the checkout, so that `caretwire` resolves to its build.
mkdirSync(join(root, ".caretwire"), { recursive: true })
const scratch = mkdtempSync(join(root, ".caretwire", "docs-"))
const service = await LoopbackServer.start()
afterAll(() => service.close().then(() => rmSync(scratch, { recursive: true, force: true })))

const blocks = pages.flatMap((page) =>
  [...read(page).matchAll(/^```(.*)\n([^]*?)^```$/gm)].map(([, kind, code], index) => ({
    name: `${page.replace(/\W/g, "-")}-${index + 1}`,
    kind,
    code,
  })),
)
const ofKind = (...kinds) => blocks.filter(({ kind }) => kinds.includes(kind))

/** Whatever a snippet leaves to the environment goes to a simulator. */
const run = (program, ...args) => {
  const PATH = [scratch, dirname(process.execPath), process.env.PATH].join(delimiter)
  const env = { PATH, HOME: scratch, CURSOR_BASE_URL: service.url, CURSOR_ACCESS_TOKEN: "simulated" }
  return promisify(execFile)(program, args, { cwd: scratch, env }).then(
    () => "passed",
    ({ message, stdout }) => `${message}\n${stdout}`,
  )
}
const tool = (path, ...args) => run(process.execPath, join(root, "node_modules", path), ...args)

const save = (name, text, options) => writeFileSync(join(scratch, name), text, options)
for (const { name, code } of ofKind("ts")) save(`${name}.ts`, code)
for (const { name, code } of ofKind("ts vitest")) save(`${name}.test.ts`, code)
save(
  "tsconfig.json",
  JSON.stringify({
    extends: join(root, "tsconfig.base.json"),
    include: ["*.ts"],
    compilerOptions: { declaration: false },
  }),
)
save("vitest.config.js", "import '../../scripts/group-by.js'\nexport default { test: { include: ['*.test.js'] } }")
save("caretwire", `#!/bin/sh\nexec node '${join(root, "dist/cli/src/bin.js")}' "$@"\n`, { mode: 0o755 })

it("has no kind of code block that nothing checks", () => {
  const checked = ["ts", "ts vitest", "js example", "sh", "sh run", "jsonc"]
  const prose = ["", "text", "mermaid"]
  // The checks in .ci/full give these configs to the real hosts.
  const isHostConfig = ({ name, kind }) => /^docs-hosts-(codex|opencode)-/.test(name) && ["toml", "json"].includes(kind)
  // The reference's declarations come from the compiler.
  const isReference = ({ name, kind }) => name.startsWith("docs-api-") && kind === "typescript"
  expect(
    blocks.filter(
      (block) => ![...checked, ...prose].includes(block.kind) && !isReference(block) && !isHostConfig(block),
    ),
  ).toEqual([])
})

it("compiles every snippet", async () => expect(await tool("typescript/bin/tsc", "-p", ".")).toBe("passed"))

it.each(ofKind("ts"))("runs $name", async ({ name }) =>
  expect(await run(process.execPath, `${name}.js`)).toBe("passed"),
)

it("runs the snippets that are tests", async () => expect(await tool("vitest/vitest.mjs", "run")).toBe("passed"))

it("shows why a snippet's test fails, also on Node 20", async () => {
  mkdirSync(join(scratch, "failing"))
  save("failing/a.test.js", "import { expect, it } from 'vitest'\nit('adds', () => expect(1 + 1, 'the sum').toBe(3))")
  const output = await tool("vitest/vitest.mjs", "run", "--dir", "failing")
  expect(output).toMatch(/the sum: expected 2 to be 3/)
  expect(output).not.toContain("groupBy")
})

it.each(ofKind("js example"))("quotes $name from an example that CI runs", ({ code }) => {
  const folder = "examples/plain-client"
  expect(readdirSync(join(root, folder)).some((name) => read(join(folder, name)).endsWith(code))).toBe(true)
})

it.each(ofKind("sh run"))("runs $name", async ({ code }) => expect(await run("sh", "-ec", code)).toBe("passed"))

it.each(ofKind("sh"))("accepts the syntax and the flags of $name", async ({ code }) => {
  expect(await run("sh", "-nc", code)).toBe("passed")
  const commands = [...code.matchAll(/^(?:npx )?caretwire ([^#\n]*)/gm)].map(([, words]) =>
    parse(words.trim().split(/ +/)),
  )
  expect(commands.filter(({ _tag }) => _tag === "Misuse")).toEqual([])
})

it.each(ofKind("jsonc"))("reads the MCP config $name", async ({ name, code }) => {
  save(name, code)
  expect(await Effect.runPromise(Mcp.readConfig(join(scratch, name)))).not.toEqual({})
})

it.each(pages)("has no dead link in %s", (page) => {
  const anchorsOf = (target) =>
    [...read(target).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    )
  const links = [
    ...read(page)
      .replace(/^```[^]*?^```$/gm, "")
      .matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g),
  ]
  const dead = links.filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page
    return !existsSync(join(root, target)) || (anchor && !anchorsOf(target).includes(anchor))
  })
  expect(dead.map(([link]) => link)).toEqual([])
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
