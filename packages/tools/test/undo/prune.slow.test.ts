import * as fs from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { project, treeOf } from "./support.ts"

const everything = (folder) => Object.values(treeOf(folder))

it("the store keeps the latest 50 turns, and drops the stores of folders that are no longer used", async () => {
  const { turn, store, list } = project({ a: "version 0;" })
  for (let count = 1; count <= 52; count++) await turn(({ write }) => write("a", `version ${count};`))
  expect((await list()).length).toBe(50)
  expect(everything(store()).join()).not.toContain("version 1;")
  expect(everything(store()).join()).toContain("version 2;")

  const [old, recent] = ["old", "recent"].map((name) => join(store(), "..", name))
  for (const copy of [old, recent]) fs.cpSync(store(), copy, { recursive: true })
  for (const path of [old, join(store(), "../pruned")]) fs.utimesSync(path, 1000, 1000)
  await turn(({ write }) => write("a", "last"))
  expect([old, recent].map(fs.existsSync)).toEqual([false, true])
})
