import { chmodSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import * as NodeWorkspace from "@caretwire/tools/NodeWorkspace"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, FileSystem } from "effect"
import { afterEach, describe, expect, it, vi } from "vitest"
import { judge } from "../../src/internal/workspace/access.ts"
import { openFolder, rulesAt } from "../../src/internal/workspace/Folder.ts"
import { parseSettings } from "../../src/internal/workspace/repository.ts"
import { open } from "./support.ts"

afterEach(() => vi.unstubAllEnvs())

const pem = (...labels) => labels.map((label) => `-----BEGIN ${label}-----\nAAAA\n-----END ${label}-----\n`).join("")
const gitDir = (at, config = "") => ({ [`${at}/HEAD`]: "", [`${at}/objects/x`]: "", [`${at}/config`]: config })

/** Lays out `project` beside `home`. A content of `-> target` is a link. */
const lay = async (files, { folder = ".", home = "../home", disk = (fs) => fs, ...options } = {}) => {
  const { at } = await open()
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(at(path)), { recursive: true })
    if (String(content).startsWith("-> ")) symlinkSync(content.slice(3), at(path))
    else writeFileSync(at(path), content)
  }
  for (const name of ["HOME", "USERPROFILE"]) vi.stubEnv(name, at(home))
  for (const name of ["CONFIG", "DATA", "CACHE"]) vi.stubEnv(`XDG_${name}_HOME`, undefined)
  const opened = await openFolder(at(folder), {}, options).pipe(
    Effect.updateService(FileSystem.FileSystem, disk),
    Effect.provide(NodeServices.layer),
    Effect.runPromise,
  )
  const { extra: _, ...own } = options
  const workspace = await Effect.runPromise(NodeWorkspace.make({ root: at(folder), ...own }))
  return {
    at,
    workspace,
    repository: opened.repository,
    /** Each key is what the file tools and a command may do. A path that ends in `/` is a folder. */
    expectVerdicts: async (table) => {
      for (const [expected, paths] of Object.entries(table))
        for (const path of paths.trim().split(/\s+/)) {
          const real = at(path).replace(/\/$/, "")
          const { access, command } = judge(await Effect.runPromise(rulesAt(opened, real)), real, path.endsWith("/"))
          expect.soft(`${access} ${command}`, path).toBe(expected)
        }
    },
    call: (method, request) =>
      Effect.runPromise(
        Effect.catch(workspace[method](request), ({ reason, message }) => Effect.succeed(`${reason._tag}: ${message}`)),
      ),
  }
}

describe("the judge", () => {
  it("knows names, wherever they are in the repository", async () => {
    const { expectVerdicts } = await lay(gitDir(".git"))
    await expectVerdicts({
      "hidden nothing": `.env .env.local a/b/.env.production .ENV .env~ .env-prod .env.dist.local .env.example.local .env/
        .env/prod id_rsa a/id_ed25519_work id_rsa.bak site.key site.KEY site.key.old a.pem a.p12 a.pfx a.jks a.ppk
        .netrc .git-credentials a/.ssh/config .cursor/.env`,
      "hidden write": "node_modules/p/test/site.key",
      "protected read": `.git/config .git/hooks/ .git/hooks/pre-commit .git/config.worktree .git/commondir
        .git/info/attributes .git/modules/a/config .git/modules/a/b/hooks/x .git/worktrees/w/gitdir .GIT/CONFIG
        nested/.git nested/.git/config nested/.git/hooks/x .cursor/ .cursor/rules/a.mdc a/.cursor/cli.json .cursorignore
        a/.cursorignore .husky/pre-commit .claude/settings.json .codex/config.toml .agents/x .vscode/tasks.json
        .vscode/settings.json .envrc a/.envrc .mcp.json .bashrc .zshrc`,
      "protected write": `.git/ .git/HEAD .git/index .git/refs/heads/config .git/refs/heads/new.key nested/.git/index
        .git/modules/a/refs/heads/hooks/x`,
      "writable write": `. a.ts .env.example .env.local.sample .env-template .env.example.prod .environment env.ts
        id_rsa.pub id_rsa.go keys.ts slides.key/ .gitignore .github/x.yml .vscode/ .vscode/extensions.json config hooks/x
        a.cursor node_modules/p/.vscode/settings.json`,
      "outside read": "../other ../project-twin/a",
    })
  })

  it("looks into a file or folder whose name does not settle it", async () => {
    const { expectVerdicts } = await lay({
      "ca.pem": `# Issuer\n${pem("CERTIFICATE", "CERTIFICATE")}`,
      "jwt.key": pem("PUBLIC KEY"),
      "both.pem": pem("CERTIFICATE", "EC PRIVATE KEY"),
      "odd.pem": "no block",
      deploy_key: pem("OPENSSH PRIVATE KEY"),
      keygen: "grep -- '-----BEGIN RSA PRIVATE KEY-----' $1",
      "service-account.json": JSON.stringify({ private_key: pem("PRIVATE KEY") }),
      "accounts.json": "[]",
      ".env/pyvenv.cfg": "",
      ".env/lib/cacert.pem": pem("CERTIFICATE"),
      "a/.env/production": "",
    })
    await expectVerdicts({
      "writable write": "ca.pem jwt.key keygen accounts.json .env/ .env/bin/python .env/lib/cacert.pem",
      "hidden nothing": "both.pem odd.pem deploy_key service-account.json .env/.env a/.env/production",
    })
  })

  it("follows each .cursorignore, whose ! lines take back only its own", async () => {
    const { expectVerdicts } = await lay(
      {
        ...gitDir(".git"),
        ".cursorignore": "*.sql\n!schema.sql\n/p/private/\n!.env\n!*.key\nlogs\nbuild\n",
        "p/.cursorignore": "!dump.sql\n!private/\n/notes\n",
        "p/deep/.cursorignore": "*.csv\n",
      },
      { folder: "p" },
    )
    await expectVerdicts({
      "hidden nothing": "p/dump.sql p/private/ p/private/a p/notes p/deep/a.csv p/.env p/a.key q/a.sql q/.env",
      "writable write": "p/schema.sql p/deep/notes p/a.csv p/private",
      "hidden write": ".git/logs/HEAD",
      "protected write": ".git/index",
      "protected read": ".git/config",
      "outside read": "q/a.ts README.md",
    })
  })

  it.each([
    ["a byte order mark and CRLF", "\uFEFFa.txt\r\nb/\r\n"],
    ["old Mac line ends", "a.txt\rb/\r"],
    ["stray spaces and tabs", "  a.txt\t\n\tb/ \n"],
    ["a leading ./", "./a.txt\n./b/"],
    ["UTF-16", Buffer.from("\uFEFFa.txt\r\nb/", "utf16le")],
    ["a megabyte of comments", `${"# filler\n".repeat(120_000)}a.txt\nb/`],
  ])("reads a .cursorignore with %s", async (_, text) => {
    const { expectVerdicts } = await lay({ ".cursorignore": text })
    await expectVerdicts({ "hidden nothing": "a.txt b/c", "writable write": "c.txt" })
  })

  it("takes letter case as the file system does", async () => {
    const files = { ".cursorignore": "Private/\ncafé\n" }
    const withoutCase = (fs) => ({ ...fs, lstat: (path) => fs.lstat(path.replace(/projecT$/, "project")) })
    await (
      await lay(files, { disk: withoutCase })
    ).expectVerdicts({ "hidden nothing": "PRIVATE/a private/a CAFE\u0301" })
    if (process.platform === "linux") await (await lay(files)).expectVerdicts({ "writable write": "private/a" })
  })

  it("gives a link's verdict to what it leads to", async () => {
    const { expectVerdicts } = await lay({
      ...gitDir(".git"),
      ".env": "-> config/vars",
      ".env.test": "-> .env.example",
      ".env.up": "-> ..",
      ".cursor": "-> config/cursor",
      ".cursorignore": "-> config/ignore",
      "config/ignore": "*.sql",
      ".git/hooks/pre-commit": "-> ../../scripts/check",
      "../home/.aws": "-> ../project/dotfiles/aws",
      "../home/.ssh/work": "-> ../../project/dotfiles/work",
    })
    await expectVerdicts({
      "hidden nothing": "config/vars a.sql dotfiles/aws/config dotfiles/work",
      "protected read": "config/cursor/cli.json config/ignore scripts/check",
      "writable write": ".env.example config/other scripts/other",
    })
  })

  it("protects what Git's configuration names", async () => {
    const { expectVerdicts } = await lay({
      ...gitDir(".git", '[includeIf "gitdir:/x/"]\n\tpath = ../team.cfg ; shared\n'),
      "team.cfg": '[Core]\r\n  hooksPath = "my#hooks"\r\n[include]\r\npath = team.cfg\r\n',
      "../home/.gitconfig": "[core] hookspath = tools/hooks",
    })
    await expectVerdicts({ "protected read": "team.cfg my#hooks/a tools/hooks/a", "writable write": "tools/a" })
    expect(parseSettings('[a "b]"]\n# c = d\ne = f\\\n g\\\\\nh = " i\\" " # j')).toEqual([
      { key: "a.e", value: "f g\\" },
      { key: "a.h", value: ' i" ' },
    ])
  })

  it.runIf(process.platform === "linux")("hides credentials and its own stores in the home folder", async () => {
    const stores = ".config/caretwire/login.json .local/share/caretwire/undo/a .cache/caretwire/a"
    const credentials = ".ssh/config .aws/credentials .config/gh/hosts.yml .npmrc .bash_history .codex/auth.json"
    await (
      await lay({}, { home: "." })
    ).expectVerdicts({
      "hidden nothing": `${stores} ${credentials}`,
      "protected read": ".bashrc .gitconfig .config/git/config .config/fish/config.fish",
      "writable write": "notes.txt .config/other a/.npmrc",
    })
    await (
      await lay({}, { home: ".", reveal: ["."] })
    ).expectVerdicts({
      "hidden nothing": stores,
      "writable write": ".aws/credentials",
    })
  })

  it("reveals what the caller names", async () => {
    const { expectVerdicts } = await lay(
      { ".cursorignore": "private/\n[[]id].txt", ".env.link": "-> .env.real" },
      {
        reveal: [".env", ".env.link", "certs/*.key", "private/open", "[id].txt", "~/.npmrc", ".cursor"],
        folders: ["../out"],
      },
    )
    await expectVerdicts({
      "writable write": ".env .env.real certs/a.key private/open/a [id].txt",
      "hidden nothing": "a/.env .env.local certs/a/b.key private/shut ../home/.ssh/config ../out/.env",
      "outside read": "../home/.npmrc ../out/.git/config",
      "outside write": "../out/a",
      "protected read": ".cursor/.env",
    })
  })

  it("takes the globs of permission rules, which nothing reveals", async () => {
    const rule = (glob) => ({ base: "/", glob, reason: "a rule says so" })
    const extra = { hidden: [rule("*.secret")], protected: [rule("locked/")] }
    const { expectVerdicts } = await lay({}, { reveal: ["a.secret"], extra: Effect.succeed(extra) })
    await expectVerdicts({
      "hidden nothing": "a.secret a/b.secret",
      "protected read": "a/locked/b",
      "writable write": "locked",
    })
  })
})

describe("the repository around a folder", () => {
  const worktree = {
    ...gitDir("../main/.git"),
    "../main/.git/worktrees/w/HEAD": "",
    "../main/.git/worktrees/w/commondir": "../..\n",
    "../main/.git/worktrees/w/gitdir": "../../../../project/.git\n",
    ".git": "gitdir: ../main/.git/worktrees/w\r\n",
  }

  it("is found from a worktree, whose Git directory the file tools may read", async () => {
    const { repository, at, expectVerdicts, call } = await lay(worktree)
    expect(repository).toEqual({ root: at("."), gitDir: at("../main/.git/worktrees/w"), commonDir: at("../main/.git") })
    await expectVerdicts({
      "protected write": "../main/.git/objects/x ../main/.git/worktrees/w/index",
      "protected read": ".git ../main/.git/config ../main/.git/worktrees/w/commondir",
      "outside read": "../main/a.ts",
    })
    expect(await call("grep", { path: "../main/.git/worktrees", pattern: "project" })).toMatchObject({
      files: [{ path: "../main/.git/worktrees/w/gitdir" }],
    })
  })

  it("is found from a submodule, where the parent's .cursorignore counts", async () => {
    const files = {
      ...gitDir(".git"),
      ...gitDir(".git/modules/sub", "[core]\nworktree = ../../../sub"),
      "sub/.git": "gitdir: ../.git/modules/sub",
      ".cursorignore": "sub/a",
    }
    const { repository, at, expectVerdicts } = await lay(files, { folder: "sub" })
    expect(repository).toMatchObject({ root: at("sub"), commonDir: at(".git/modules/sub") })
    await expectVerdicts({ "hidden nothing": "sub/a", "outside read": ".git/index" })
  })

  it.each(["../main", "../main/.git", "../main/.git/worktrees/w"])(
    "is not %s, just because .git says so",
    async (to) => {
      const files = { ...worktree, "../main/.git/worktrees/w/gitdir": "/elsewhere/.git", ".git": `gitdir: ${to}` }
      expect((await lay(files)).repository).toBeUndefined()
    },
  )
})

describe("the file tools", () => {
  const files = {
    ".cursorignore": "private/",
    ".env": "plum secret",
    ".env.local": "-> vars",
    vars: "plum secret",
    alias: "-> .env",
    "private/a": "plum secret",
    "private/out": "-> ../open.txt",
    door: "-> private",
    "open.txt": "plum",
  }

  it("refuse a hidden path by any route, and say how to reveal it", async () => {
    const { call } = await lay(files)
    const edits = [{ oldText: "plum", newText: "pear" }]
    for (const path of [
      ".env",
      ".env.local",
      "vars",
      "alias",
      "private",
      "door/a",
      "private/out",
      "x/../.env",
      "private/new",
    ])
      for (const method of ["read", "list", "glob", "grep", "write", "edit", "delete"])
        expect(await call(method, { path, glob: "*", pattern: "p", content: "", edits }), `${method} ${path}`).toMatch(
          /^Hidden: .* is hidden, because .*--reveal/,
        )
  })

  it("leave hidden paths out of listings and searches", async () => {
    const { call } = await lay(files)
    expect(await call("list", { path: "." })).toMatchObject({
      files: [".cursorignore", "alias", "door", "open.txt"],
      folders: [],
    })
    expect((await call("glob", { glob: "*" })).files).toEqual([".cursorignore", "open.txt"])
    expect((await call("grep", { pattern: "plum" })).files).toMatchObject([{ path: "open.txt" }])
  })

  it("hide what a link in another folder hides", async () => {
    const { call } = await lay({ "z/app/.env": "-> ../../config/vars", "config/vars": "plum" })
    expect(await call("read", { path: "config/vars" })).toMatch(/^Hidden/)
    expect((await call("grep", { pattern: "plum" })).files).toEqual([])
  })

  it("follow a .cursorignore as it is now", async () => {
    const { call, at } = await lay(files)
    writeFileSync(at(".cursorignore"), "open.txt")
    expect(await call("read", { path: "open.txt" })).toMatch(/^Hidden/)
    expect(await call("read", { path: "private/a" })).toMatchObject({ totalLines: 1 })
  })

  it("go on when a command ends, and its placeholder for .cursorignore goes while it is looked at", async () => {
    const disk = (fs) => ({
      ...fs,
      lstat: (path) =>
        Effect.tap(fs.lstat(path), () =>
          Effect.sync(() => path.endsWith(".cursorignore") && rmSync(path, { recursive: true })),
        ),
    })
    const { at, expectVerdicts } = await lay({ "open.txt": "" }, { disk })
    mkdirSync(at(".cursorignore"))
    await expectVerdicts({ "writable write": "open.txt" })
  })

  it("serve nothing while a .cursorignore cannot be read", async () => {
    const { call, at, workspace } = await lay({ "open.txt": "", ".cursorignore": "-> missing" })
    const expectStopped = async (why) => {
      expect(await call("read", { path: "open.txt" })).toContain(`UnreadableRules: ${at(".cursorignore")} ${why}`)
      expect((await Effect.runPromise(Effect.flip(workspace.rules))).reason._tag).toBe("UnreadableRules")
    }
    await expectStopped("is a broken link")
    rmSync(at(".cursorignore"))
    writeFileSync(at(".cursorignore"), Buffer.from("café", "latin1"))
    await expectStopped("is not UTF-8")
    chmodSync(at(".cursorignore"), 0)
    if (process.getuid?.()) await expectStopped("cannot be read")
  })

  it.each([
    { "AGENTS.md": "-> .env", ".env": "secret" },
    { "AGENTS.md": "secret", ".cursorignore": "*.md" },
  ])("send no hidden AGENTS.md", async (laid) => {
    const { workspace } = await lay(laid)
    expect(await Effect.runPromise(workspace.rules)).toMatchObject({
      rules: [],
      warnings: [expect.stringContaining("AGENTS.md is hidden")],
    })
  })

  it("search one package by the whole repository's ignore rules, however long", async () => {
    const ignored = ["build/a", "notes", "mine", "anchored"].map((name) => [join("p", name), ""])
    const { call } = await lay(
      {
        ...gitDir(".git"),
        ...Object.fromEntries(ignored),
        ".gitignore": `${"# filler\n".repeat(40_000)}build/\n/p/anchored\n/kept\n!back`,
        ".git/info/exclude": "notes\nback",
        "../home/.config/git/ignore": "mine",
        "p/kept": "",
        "p/back": "",
      },
      { folder: "p" },
    )
    expect((await call("glob", { glob: "*" })).files).toEqual(["back", "kept"])
  })

  it("take only a list of paths to reveal", async () => {
    for (const reveal of [".env", [""], [1]])
      await expect(open({}, { reveal })).rejects.toThrow(/reveal must be an array/)
  })
})
