/** The workspace's searches of this checkout must find just what ripgrep finds, with `rg` on the PATH and without. */
import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import type { GrepRequest } from "caretwire/agent/Workspace"
import * as NodeWorkspace from "caretwire/tools/NodeWorkspace"
import * as Effect from "effect/Effect"

const LIKE_OURS = ["--no-config", "--hidden"]
const { PATH } = process.env

const ripgrep = (start: string, ...flags: Array<string>): Array<string> => {
  const args = [...LIKE_OURS, "--sort=path", ...flags, "--glob=!.git", `./${start}`]
  const { stdout, status } = spawnSync("rg", args, {
    env: { ...process.env, PATH },
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  })
  assert.equal(status, 0, `rg ${args.join(" ")} found nothing`)
  return stdout.split("\n").flatMap((line) => (line.startsWith("./") ? line.slice(2) : []))
}

const limits = { results: Infinity, outputChars: Infinity }
// ripgrep does not know that a key or a stored conversation is hidden.
const reveal = ["packages/*/test"]
const workspace = await Effect.runPromise(NodeWorkspace.make({ root: ".", limits, reveal }))

const searches: Array<[GrepRequest, Array<string>]> = [
  [{ pattern: "Effect.gen(", literal: true }, ["-F"]],
  [{ pattern: "heartbeat", ignoreCase: true, before: 2, after: 1 }, ["-i", "-B2", "-A1"]],
  [{ pattern: "^export (const|class) [A-Z]\\w+", type: "ts" }, ["-tts"]],
  [{ pattern: "^$", glob: "*.{md,proto}" }, ["-g*.{md,proto}"]],
  [{ pattern: "[^\\x00-\\x7f]", glob: "!*.md" }, ["-g!*.md"]],
  [{ pattern: "Service \\{\\n.*?\\n\\}", multiline: true }, ["-U", "--multiline-dotall"]],
  [{ pattern: "(?x) \\b \\w+ \\s ÷ # a ratio\n" }, []],
  [{ pattern: "[\\p{L}&&[^a-zA-Z]]|\\bTODO\\b", path: "packages" }, []],
  [{ pattern: "pipefail", glob: ".ci/**" }, ["-g.ci/**"]],
]
const globs = ["*.{json}", "packages/*/src/*.ts", "!*.ts"]

for (const [engine, path] of Object.entries({ "through rg": PATH, embedded: "" })) {
  process.env.PATH = path
  console.log(engine)
  for (const [request, flags] of searches) {
    const { files, isTruncated } = await Effect.runPromise(workspace.grep(request))
    const ours = files.flatMap(({ path, lines }) =>
      lines.map(({ number, isContext }) => `${path}\0${number}${isContext ? "-" : ":"}`),
    )
    const theirs = ripgrep(request.path ?? "", "--null", "-n", ...flags, "-e", request.pattern).map((line) => {
      const [path, rest = ""] = line.split("\0")
      return `${path}\0${/^\d+[:-]/.exec(rest)?.[0]}`
    })
    assert.deepEqual([ours, isTruncated], [theirs, false])
    console.log(`${request.pattern}: the same ${ours.length} lines`)
  }

  for (const glob of ["*", ...globs]) {
    const { files } = await Effect.runPromise(workspace.glob({ glob }))
    assert.deepEqual(files, ripgrep("", "--files", ...(glob === "*" ? [] : [`-g${glob}`])))
    console.log(`${glob}: the same ${files.length} files`)
  }
}
