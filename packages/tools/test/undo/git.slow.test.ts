import { execSync, spawnSync } from "node:child_process"
import * as fs from "node:fs"
import { join } from "node:path"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { project, skips, treeOf } from "./support.ts"

/** Enough for Git's packs to be borrowed. */
const MANY = Object.fromEntries(
  Array.from({ length: 600 }, (_, index) => [`pkg/${index % 3}/${index}.txt`, `line ${index}\nquince\n`]),
)
const SPOIL = "for f in pkg/0/3.txt pkg/1/1.txt; do echo spoilt > $f; done; rm -r pkg/2"

const repository = (files, setUp = ":") => {
  const made = project({ ...MANY, ...files })
  const identity = {
    GIT_AUTHOR_NAME: "T",
    GIT_AUTHOR_EMAIL: "t@example.com",
    GIT_COMMITTER_NAME: "T",
    GIT_COMMITTER_EMAIL: "t@example.com",
  }
  const env = { PATH: process.env.PATH, HOME: made.home, GIT_CONFIG_NOSYSTEM: "1", ...identity }
  const sh = (script) => execSync(`set -e; ${script}`, { cwd: made.root, env, encoding: "utf8", stdio: "pipe" })
  // Git trusts no file that is as new as its index.
  sh(
    `git init -q -b main; git add -A; git commit -qm first; ${setUp}; git gc -q; sleep 0.1; git update-index -q --refresh --force-write-index`,
  )
  const copies = () =>
    fs
      .readdirSync(join(made.store(), "contents"), { withFileTypes: true })
      .flatMap((file) => (file.isFile() ? fs.readFileSync(join(made.store(), "contents", file.name), "utf8") : []))
      .join()
  return { ...made, sh, copies }
}

describe.runIf(process.platform !== "win32" && spawnSync("git", ["--version"]).status === 0)(
  "undo in a Git repository",
  () => {
    it.each([
      [
        "a commit and a gc",
        `${SPOIL}; git commit -qa --amend -m other; git reflog expire --expire=now --all; git gc -q --prune=now`,
        ":",
      ],
      ["a checkout", "git checkout -q --orphan other; git rm -qrf .", "git update-index --index-version 4"],
      ["the removal of the repository", `${SPOIL}; rm -rf .git`, ":"],
    ])("borrows the files, and has them after %s", async (_, command, setUp) => {
      const { turn, sh, tree, undo, copies } = repository({}, setUp)
      const before = tree()
      await turn((open) => open.command(() => sh(command)))
      expect(copies()).not.toContain("quince")
      expect(skips(await undo())).toEqual([])
      expect(tree()).toEqual(before)
    })

    it("restores the bytes of the work tree, not those of Git's objects, and runs no filter or monitor", async () => {
      const rot13 = "tr a-z n-za-m"
      const { turn, sh, tree, undo, at, base, saved } = repository(
        {},
        `git config filter.rot.clean '${rot13}'; git config filter.rot.smudge '${rot13}'; echo 'pkg/1/* filter=rot' > .gitattributes; ` +
          "git add --renormalize .; git commit -qm filter; rm -r pkg/2; git -c core.autocrlf=true checkout -q .",
      )
      expect(saved("pkg/2/2.txt")).toContain("\r\n")
      const trap = `touch ${base}/ran`
      sh(
        `git config filter.rot.clean '${trap}'; git config filter.rot.smudge '${trap}'; git config core.fsmonitor '${trap}'`,
      )
      const [before, git] = [tree(), treeOf(at(".git"))]
      await turn((open) => open.command(() => sh(SPOIL)))
      await undo()
      expect(tree()).toEqual(before)
      expect(treeOf(at(".git"))).toEqual(git)
      expect(fs.existsSync(join(base, "ran"))).toBe(false)
    })

    it("follows Git's idea of what is ignored, in a nested repository too", async () => {
      const { turn, sh } = repository(
        { ".gitignore": "*.log\nout/\n", "out/tracked": "1", "out/built": "1", "a.log": "1" },
        "git add -f out/tracked; echo local >> .git/info/exclude; git init -q inner; echo own > inner/.gitignore",
      )
      const changed = await turn((open) =>
        open.command(() =>
          sh("for f in out/tracked out/built a.log local inner/b.log inner/own; do echo 2 > $f; done"),
        ),
      )
      expect(changed).toEqual(["added inner/b.log", "modified out/tracked"])
    })

    it("serves one package of a worktree", async () => {
      const { turn, sh, base, undo, copies } = repository({ ".gitignore": "*.log\n" })
      sh("git worktree add -q ../linked; sleep 0.1; git -C ../linked update-index -q --refresh --force-write-index")
      const root = join(base, "linked/pkg")
      const before = treeOf(root)
      const changed = await turn(
        (open) => open.command(() => sh("cd ../linked; echo 2 > pkg/0/0.txt; touch pkg/a.log outside")),
        { root },
      )
      expect(changed).toEqual(["modified 0/0.txt"])
      expect(copies()).not.toContain("quince")
      await undo({ root })
      fs.rmSync(join(root, "a.log"))
      expect(treeOf(root)).toEqual(before)
    })

    it("copies the files if the only git on the PATH is the project's own", async () => {
      const { turn, sh, tree, undo, at, base, lay } = repository({})
      lay({ "bin/git": `#!/bin/sh\n: > ${base}/ran\n` })
      fs.chmodSync(at("bin/git"), 0o755)
      const before = tree()
      vi.stubEnv("PATH", at("bin"))
      onTestFinished(() => void vi.unstubAllEnvs())
      await turn((open) => open.command(() => sh(SPOIL)))
      await undo()
      expect(tree()).toEqual(before)
      expect(fs.existsSync(join(base, "ran"))).toBe(false)
    })
  },
)
