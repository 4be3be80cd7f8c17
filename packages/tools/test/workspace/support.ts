import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import * as NodeWorkspace from "@caretwire/tools/NodeWorkspace"
import { Effect } from "effect"
import { onTestFinished } from "vitest"

/** A workspace in a new folder, `base/project`, with its methods as promises. */
export const open = async (files = {}, options = {}) => {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "caretwire-workspace-")))
  onTestFinished(() => rmSync(base, { recursive: true, force: true }))
  const root = join(base, "project")
  const at = (path) => join(root, path)
  mkdirSync(root)
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(at(path)), { recursive: true })
    writeFileSync(at(path), content)
  }
  const workspace = await Effect.runPromise(NodeWorkspace.make({ root, ...options }))
  return {
    base,
    root,
    at,
    workspace,
    saved: (path) => readFileSync(at(path), "utf8"),
    call: (method, request) => Effect.runPromise(workspace[method](request)),
    /** The failure of a call, as "Reason: message". */
    refusal: async (method, request) => {
      const { reason, message } = await Effect.runPromise(Effect.flip(workspace[method](request)))
      return `${reason._tag}: ${message}`
    },
  }
}

/** A seeded source of choices. */
export const dice = (seed) => {
  const below = (count) => ((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) >>> 8) % count
  return { below, pick: (items) => items[below(items.length)] }
}
