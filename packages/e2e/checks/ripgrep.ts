/** The workspace's searches of this checkout must find just what ripgrep finds. */
import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import type { GrepRequest } from "caretwire/agent/Workspace"
import * as NodeWorkspace from "caretwire/tools/NodeWorkspace"
import * as Effect from "effect/Effect"

const LIKE_OURS = ["--no-config", "--hidden", "--no-ignore-exclude", "--no-ignore-global", "--no-ignore-parent"]

const ripgrep = (...flags: Array<string>): Array<string> => {
  const args = [...LIKE_OURS, "--sort=path", ...flags, "--glob=!.git", "."]
  const { stdout, status } = spawnSync("rg", args, { encoding: "utf8", maxBuffer: 2 ** 28 })
  assert.equal(status, 0, `rg ${args.join(" ")} found nothing`)
  return stdout.split("\n").flatMap((line) => (line.startsWith("./") ? line.slice(2) : []))
}

const limits = { results: Infinity, outputChars: Infinity }
const workspace = await Effect.runPromise(NodeWorkspace.make({ root: ".", limits }))

const searches: Array<[GrepRequest, Array<string>]> = [
  [{ pattern: "Effect.gen(", literal: true }, ["-F"]],
  [{ pattern: "heartbeat", ignoreCase: true, before: 2, after: 1 }, ["-i", "-B2", "-A1"]],
  [{ pattern: "^export (const|class) [A-Z]\\w+", type: "ts" }, ["-tts"]],
  [{ pattern: "^$", glob: "*.{md,proto}" }, ["-g*.{md,proto}"]],
  [{ pattern: "[^\\x00-\\x7f]", glob: "!*.md" }, ["-g!*.md"]],
  [{ pattern: "Service \\{\\n.*?\\n\\}", multiline: true }, ["-U", "--multiline-dotall"]],
]
for (const [request, flags] of searches) {
  const { files, isTruncated } = await Effect.runPromise(workspace.grep(request))
  const ours = files.flatMap(({ path, lines }) =>
    lines.map(({ number, isContext }) => `${path}\0${number}${isContext ? "-" : ":"}`),
  )
  const theirs = ripgrep("--null", "-n", ...flags, "-e", request.pattern).map((line) => {
    const [path, rest = ""] = line.split("\0")
    return `${path}\0${/^\d+[:-]/.exec(rest)?.[0]}`
  })
  assert.deepEqual([ours, isTruncated], [theirs, false])
  console.log(`${request.pattern}: the same ${ours.length} lines`)
}

const { files } = await Effect.runPromise(workspace.glob({ glob: "*" }))
assert.deepEqual(files, ripgrep("--files"))
console.log(`*: the same ${files.length} files`)
