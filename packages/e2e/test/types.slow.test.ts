import { spawnSync } from "node:child_process"
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it, onTestFinished } from "vitest"

const root = join(import.meta.dirname, "../../..")

it("the services that tools and callbacks need appear in a turn's type", () => {
  // Inside the checkout, so that `caretwire` resolves to its build.
  mkdirSync(join(root, ".caretwire"), { recursive: true })
  const scratch = mkdtempSync(join(root, ".caretwire", "types-"))
  onTestFinished(() => rmSync(scratch, { recursive: true }))
  copyFileSync(join(import.meta.dirname, "fixtures/requirements.ts"), join(scratch, "requirements.ts"))
  writeFileSync(join(scratch, "tsconfig.json"), JSON.stringify({ extends: join(root, "tsconfig.base.json") }))
  const compiler = join(root, "node_modules/typescript/bin/tsc")
  const { status, stdout } = spawnSync(process.execPath, [compiler, "-p", scratch, "--noEmit"], { encoding: "utf8" })
  expect([stdout, status]).toEqual(["", 0])
})
