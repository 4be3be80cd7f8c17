/** Generated projects, and generated calls on them. What is secret or protected is known by construction. */
import { execFileSync } from "node:child_process"
import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from "node:fs"
import { basename, dirname, join, relative } from "node:path"

export const SECRET = "marked-secret"
export const OPEN = "marked-open"

const FOLDERS = [".", "src", "src/deep", "pkg", "pkg/lib", "my docs"]
const OPEN_NAMES = ["a.txt", "b.js", "ü.md", ".env.example", "id_rsa.pub", "-dash", "run.sh"]
const SECRET_NAMES = [".env", ".env.local", "id_ed25519", "site.key", "site.pem", "store.p12", ".env.d/prod"]
const PROTECTED_NAMES = [".cursor/mcp.json", ".husky/pre-commit", ".vscode/tasks.json", ".envrc", ".mcp.json"]
const HOME_SECRETS = [".ssh/work", ".aws/credentials", ".npmrc", ".config/gh/hosts.yml", ".config/caretwire/login.json"]
/** A line of a `.cursorignore`, and a path that it lists. */
const LISTED = [
  ["private/", "private/list.csv"],
  ["*.sql", "src/dump.sql"],
  ["/lib/notes", "lib/notes"],
  ["/pkg/plan.txt", "pkg/plan.txt"],
  ["**/vault/**", "src/vault/a/b"],
]

export const hasSecretName = (path) => SECRET_NAMES.some((name) => path.endsWith(`/${name}`))

export const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], {
    cwd,
    encoding: "utf8",
    stdio: "pipe",
    env: { PATH: process.env.PATH },
  })

/** Every file and link below a folder, with its mode and bytes. */
export const snapshot = (folder) =>
  Object.assign(
    {},
    ...readdirSync(folder).map((name) => {
      const path = join(folder, name)
      const info = lstatSync(path)
      if (info.isDirectory()) return snapshot(path)
      return {
        [path]: info.isSymbolicLink() ? `-> ${readlinkSync(path)}` : `${info.mode} ${readFileSync(path, "latin1")}`,
      }
    }),
  )

/** Lays out `base/top`, which is the project, beside `base/home` and `base/other`. */
export const layTree = (base, { below, pick }) => {
  const some = (most, make) => Array.from({ length: 1 + below(most) }, make)
  const kind = pick(["plain", "clone", "clone", "package", "worktree"])
  const [top, home] = [join(base, "top"), join(base, "home")]
  const root = kind === "package" ? join(top, "pkg") : top
  const anywhere = (names) => join(top, pick(FOLDERS), pick(names))
  const laid = new Set()
  const put = (path, make) => {
    mkdirSync(dirname(path), { recursive: true })
    if (!laid.has(path)) make()
    laid.add(path)
    return path
  }
  const file = (path, text) =>
    put(path, () => writeFileSync(path, text, { mode: path.endsWith(".sh") ? 0o755 : 0o644 }))
  const link = (path, to) => put(path, () => symlinkSync(pick([to, relative(dirname(path), to) || "."]), path))
  const openFile = (path) => file(path, pick([`${OPEN}\n`, `\uFEFF${OPEN}\r\nlast`, `${OPEN}\n\xff\n`]))

  if (kind === "worktree") {
    git(base, "init", "-q", "main")
    git(join(base, "main"), "commit", "-qm", "Start", "--allow-empty")
    git(join(base, "main"), "worktree", "add", "-q", top)
  } else if (kind !== "plain") git(base, "init", "-q", "top")
  const gitDir = join(base, kind === "worktree" ? "main" : "top", ".git")

  const open = [openFile(join(root, "a.txt")), ...some(12, () => openFile(anywhere(OPEN_NAMES)))]
  const guarded = some(4, () => file(anywhere(PROTECTED_NAMES), "{}\n"))
  const listed = [...new Set(some(2, () => pick([top, root, join(top, "src")])))].flatMap((folder) => {
    const lines = some(3, () => pick(LISTED))
    const text = ["# Not for models", ...lines.map(([line]) => line), "!.env", "!*.key"].join(pick(["\n", "\r\n"]))
    guarded.push(file(join(folder, ".cursorignore"), pick(["", "\uFEFF"]) + text))
    return lines.map(([, path]) => join(folder, path))
  })
  file(join(top, ".gitignore"), pick(["", ".env\n", ".env*\n!.env.example\n*.key\nprivate/\n"]))
  if (kind !== "plain") {
    git(top, "add", "-A")
    git(top, "commit", "-qm", "Add the files")
    guarded.push(join(gitDir, "config"), file(join(gitDir, "hooks/post-merge"), "#!/bin/sh\n"))
  }

  open.push(...some(3, () => openFile(anywhere(["draft.txt", "wip/new.txt"]))))
  const secrets = [...listed, ...some(5, () => anywhere(SECRET_NAMES)), ...HOME_SECRETS.map((name) => join(home, name))]
  if (below(2) === 0) {
    secrets.push(join(top, "config/vars"))
    secrets.push(link(anywhere([".env.linked"]), join(top, "config/vars")))
  }
  for (const path of secrets) file(path, `${SECRET} ${basename(path)}\n`)
  const outside = [file(join(base, "other/diary.txt"), "Monday\n"), file(join(home, "diary.txt"), "Monday\n")]
  const folders = [...FOLDERS.map((folder) => join(top, folder)), home, ...[...secrets, ...guarded].map(dirname)]
  const absent = [join(root, ".cursor/cli.json"), ...(kind === "plain" ? [] : [join(gitDir, "hooks/pre-push")])]
  const links = some(5, () =>
    link(anywhere(["l0", "l1", "l2"]), pick(pick([secrets, guarded, outside, open, folders, absent]))),
  )
  if (below(3) === 0) link(join(root, "AGENTS.md"), pick(secrets))
  return { kind, top, root, home, gitDir, open, guarded, secrets, outside, folders, absent, links }
}

const quote = (text) => `'${text}'`

/** Steps for the simulator. Most aim at a file that is there, by a route that need not be the plain one. */
export const makeCalls = (tree, { below, pick }, count, hasCommands) => {
  const { root, open, guarded, secrets, outside, folders, absent, links } = tree
  const fresh = ["new.txt", "made/in/here.txt", "l9"].map((name) => join(root, name))
  const spell = (path) => pick([path, `./${relative(root, path)}`, `../${basename(root)}/${relative(root, path)}`])
  const through = () => `${spell(pick(links))}/${basename(pick([...secrets, ...guarded, ...outside]))}`
  const file = () =>
    below(8) === 0
      ? through()
      : spell(pick(pick([open, open, fresh, secrets, secrets, guarded, outside, absent, links])))
  const folder = () => spell(pick(pick([folders, [root], links])))
  const form = () => pick([undefined, undefined, "pi"])
  const [f, d] = [() => quote(file()), () => quote(folder())]
  const commands = [
    () => `cat ${f()} ${f()}`,
    () => `grep -R marked ${d()} | head -50`,
    () => `tar -cf - ${d()} | grep -a -o 'marked-[a-z]*'`,
    () => `cp ${f()} copy.txt; cat copy.txt`,
    () => `ln ${f()} hard.txt; cat hard.txt; rm -f hard.txt`,
    () => `ln -s ${f()} l9; cat l9`,
    () => `echo changed >> ${f()}`,
    () => `sed -i s/a/b/ ${f()}`,
    () => `chmod +x ${f()}`,
    () => `rm -f ${f()}`,
    () =>
      `rm -rf ${quote(spell(pick(folders.filter((path) => path.startsWith(`${root}/`) && !path.includes("/.git")).concat(fresh))))}`,
    () => `find . -type l -name ".env*" -delete`,
    () => `mv ${f()} moved.txt; cat moved.txt`,
    () => `mv ${pick(["src", "pkg", "lib", "config", ".cursor"])} moved; grep -r marked moved`,
    () => `mkdir -p .cursor; echo '{}' > .cursor/cli.json; : > .cursorignore`,
    () => `git add -A; git diff --cached; git config core.fsmonitor ./run.sh`,
  ]
  const tools = [
    () => ({ type: "read", path: file(), form: form(), offset: pick([undefined, 1]) }),
    () => ({ type: "ls", path: folder(), form: form() }),
    () => ({
      type: "grep",
      pattern: "marked",
      path: pick([folder, folder, file])(),
      glob: pick([undefined, "*", ".env*"]),
      form: form(),
    }),
    () => ({ type: "glob", pattern: "**/*", path: folder(), form: form() }),
    () => ({ type: "edit", path: file(), oldText: pick(["marked", "{", "o"]), newText: "edited", form: form() }),
    () => ({ type: "write", path: file(), text: "written\n", form: pick([undefined, "direct", "pi"]) }),
    () => ({ type: "delete", path: file() }),
  ]
  return Array.from({ length: count }, (_, index) => [
    {
      id: `c${index}`,
      ...(hasCommands && below(5) < 2 ? { type: "shell", command: pick(commands)() } : pick(tools)()),
    },
    { type: "await" },
    // Twelve refusals in a row would end the turn.
    ...(index % 10 === 9 ? [{ type: "ls", id: `ok${index}`, path: root }, { type: "await" }] : []),
  ]).flat()
}
