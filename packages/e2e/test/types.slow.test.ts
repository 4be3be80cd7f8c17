import { spawnSync } from "node:child_process"
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it, onTestFinished } from "vitest"

const root = join(import.meta.dirname, "../../..")

const node = (...args) => spawnSync(process.execPath, args, { cwd: root, encoding: "utf8" })

const compile = (program) => {
  // Inside the checkout, so that `caretwire` resolves to its build.
  mkdirSync(join(root, ".caretwire"), { recursive: true })
  const scratch = mkdtempSync(join(root, ".caretwire", "types-"))
  onTestFinished(() => rmSync(scratch, { recursive: true }))
  writeFileSync(join(scratch, "program.ts"), program)
  writeFileSync(join(scratch, "tsconfig.json"), JSON.stringify({ extends: join(root, "tsconfig.base.json") }))
  return node("node_modules/typescript/bin/tsc", "-p", scratch, "--noEmit")
}

it("the services that tools and callbacks need appear in a turn's type", () => {
  const { status, stdout } = compile(readFileSync(join(import.meta.dirname, "fixtures/requirements.ts"), "utf8"))
  expect([stdout, status]).toEqual(["", 0])
})

it("a program that uses a removed name is told the upgrade step", () => {
  const server = `import * as OpenAiServer from "caretwire/openai"\nOpenAiServer.make({ port: 0 })\n`
  const client = `import type { FullClient } from "caretwire/promise"\nexport const ask = (c: FullClient) => c.run("Hi")`
  const { stdout } = compile(server + client)
  expect(stdout).toContain("Use NodeGateway.make from caretwire/gateway")
  expect(stdout).toContain("FullClient is gone. Use Client.")
  expect(node("--input-type=module", "-e", server).stderr).toMatch(/^Error: .*Use NodeGateway.make/m)
})
