import { mkdirSync, symlinkSync, writeFileSync } from "node:fs"
import { dirname, join, relative } from "node:path"
import * as NodeWorkspace from "@caretwire/tools/NodeWorkspace"
import * as Project from "@caretwire/tools/Project"
import { Effect } from "effect"
import { afterEach, describe, expect, it, vi } from "vitest"
import { parseRule, parseSkill } from "../../src/internal/project/frontMatter.ts"
import { withoutCredentials } from "../../src/internal/project/overview.ts"
import { open } from "../workspace/support.ts"

const run = Effect.runPromise
const headed = (head, body = "Body.") => `---\n${head}\n---\n${body}\n`
const skill = (description) => headed(`description: ${description}`)
const REPOSITORY = { ".git/HEAD": "ref: refs/heads/main\n", ".git/objects/keep": "" }

afterEach(() => vi.unstubAllEnvs())

/** A content of `-> target` makes a link, and `../home` is the home folder. */
const lay = async (files, { inside = ".", ...options } = {}) => {
  const { at, root } = await open()
  vi.stubEnv("HOME", at("../home"))
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(at(name)), { recursive: true })
    if (String(content).startsWith("-> ")) symlinkSync(content.slice(3), at(name))
    else writeFileSync(at(name), content)
  }
  const workspace = await run(NodeWorkspace.make({ root: join(root, inside), ...options }))
  const context = await run(workspace.rules)
  const paths = (list) => list.map(({ path }) => relative(root, path))
  const outcome = (method, request) =>
    run(Effect.match(workspace[method](request), { onSuccess: () => "done", onFailure: ({ reason }) => reason._tag }))
  const forFile = async (file) => {
    const { rules, skills } = await run(context.forFile(file))
    return paths([...rules, ...skills])
  }
  return { ...context, workspace, at, paths, outcome, forFile }
}

describe("front matter", () => {
  it.each([
    "globs: *.ts, src/**/*.{a,b}",
    'globs: "*.ts,src/**/*.{a,b}"',
    `globs: ["*.ts", 'src/**/*.{a,b}'] # sources`,
    'globs: [\n  "*.ts",\n  "src/**/*.{a,b}",\n]',
    'globs:\n  - *.ts\n  # more\n  - "src/**/*.{a,b}"',
    "globs:\n- ./*.ts\n- /src/**/*.{a,b}",
    "description: x\n Globs :*.ts ,  src/**/*.{a,b},\nalwaysApply: false",
  ])("has the same globs as %j", (head) => {
    expect(parseRule(headed(head))).toMatchObject({ when: "files", globs: ["*.ts", "src/**/*.{a,b}"], problems: [] })
  })

  it.each([
    "description: Use when: it's C# code",
    `description: "Use when: it's C# code" # why`,
    "description: 'Use when: it''s C# code'",
    "description:\u00A0Use\u00A0when: it's C# code",
    "description: >-\n  Use when:\n  it's C# code\nglobs:",
    "description: Use\n  when: it's C# code\nmetadata:\n  description: other",
  ])("has the same description as %j", (head) => {
    expect(parseRule(headed(head))).toMatchObject({ when: "relevant", description: "Use when: it's C# code" })
  })

  it("decides the kind in Cursor's order, and names what it cannot take", () => {
    expect(parseRule(headed("description: a\nglobs: b\nalwaysApply: True # yes")).when).toBe("always")
    expect(parseRule(headed("description:\nglobs: []\nalwaysApply: false")).when).toBe("named")
    expect(parseRule(headed('alwaysApply: "true"'))).toMatchObject({
      when: "named",
      problems: [expect.stringMatching(/no quotes/)],
    })
    expect(parseRule("---\nalwaysApply: true\nBody.").problems.join()).toMatch(/no --- line closes/)
    expect(parseSkill(headed("description: a\ndisable-model-invocation: true")).when).toBe("named")
    expect(parseSkill(headed("name: a")).problems.join()).toMatch(/no description/)
  })
})

describe("rules", () => {
  it.each(["# A\nb\n", "\uFEFF# A\r\nb\r\n", "\n# A\rb  ", Buffer.from("\uFEFF# A\nb", "utf16le")])(
    "are the same when saved as %j",
    async (saved) => expect((await lay({ "AGENTS.md": saved })).rules).toMatchObject([{ text: "# A\nb" }]),
  )

  it.each([
    [{ "AGENTS.md": Buffer.from("café", "latin1") }, /not UTF-8/],
    [{ "AGENTS.md": "-> ../secret", "../secret": "private" }, /outside the workspace/],
    [{ "AGENTS.md/a": "" }, /is a folder/],
    [{ ".cursor/rules": "-> ../../other", "../other/a.mdc": "private" }, /leads out/],
  ])("that cannot be used cost no other, and the cause is named", async (files, cause) => {
    const { rules, warnings } = await lay({ ...files, "CLAUDE.md": "Kept.", ".cursorrules": " \n" })
    expect([rules.map(({ text }) => text), warnings]).toEqual([["Kept."], [expect.stringMatching(cause)]])
  })

  it("come from the repository's top down, and a subfolder's count below it at any depth", async () => {
    const deep = `p/${"d/".repeat(3)}.hidden/AGENTS.md`
    const { rules, paths, forFile, outcome, at } = await lay(
      {
        ...REPOSITORY,
        "../AGENTS.md": "Above.",
        "AGENTS.md": "Top.",
        "CLAUDE.md": "-> AGENTS.md",
        "notes.txt": "",
        ".gitignore": "out",
        ".cursor/rules/a/top.mdc": headed("globs: p/*.ts, !p/no.ts"),
        ".cursor/rules/not.md": headed("alwaysApply: true"),
        "other/AGENTS.md": "Sibling.",
        "p/CLAUDE.md": "Own.",
        "p/out/AGENTS.md": "Built.",
        "p/d/AGENTS.md": "Nested.",
        [deep]: "Deep.",
      },
      { inside: "p" },
    )
    expect(paths(rules)).toEqual(["AGENTS.md", ".cursor/rules/a/top.mdc", "p/CLAUDE.md", "p/d/AGENTS.md"])
    expect(rules.map(({ globs }) => globs)).toEqual([[], ["*.ts", "!no.ts"], [], ["d/**"]])
    expect(await Promise.all(["a.ts", "no.ts", "e/a.ts"].map(forFile))).toEqual([[".cursor/rules/a/top.mdc"], [], []])
    expect(await forFile("d/d/d/.hidden/new.ts")).toEqual(["p/d/AGENTS.md", deep])
    expect(await outcome("read", { path: at(".cursor/rules/a/top.mdc") })).toBe("done")
    expect(await outcome("read", { path: at("notes.txt") })).toBe("OutsideFolder")
  })

  it("are sent at once from the upper folders of a large project, and from the others with a file", async () => {
    const many = Array.from({ length: 320 }, (_, at) => [`m/${String(at).padStart(3, "0")}/a.ts`, ""])
    const { rules, skills, paths, forFile } = await lay({
      ...Object.fromEntries(many),
      "m/001/AGENTS.md": "Near.",
      "m/002/.claude/skills/s/SKILL.md": skill("Near."),
      "m/003/AGENTS.md": "Hidden.",
      "m/003/.cursorignore": "AGENTS.md",
      "m/004/sub/AGENTS.md": "Deep.",
      "m/319/AGENTS.md": "Far.",
    })
    expect(paths([...rules, ...skills])).toEqual(["m/001/AGENTS.md", "m/002/.claude/skills/s/SKILL.md"])
    const files = ["001", "003", "004/sub", "319"].map((name) => `m/${name}/a.ts`)
    expect(await Promise.all(files.map(forFile))).toEqual([
      ["m/001/AGENTS.md"],
      [],
      ["m/004/sub/AGENTS.md"],
      ["m/319/AGENTS.md"],
    ])
  })

  it("bring the files that they name, once, and never a hidden one", async () => {
    const { rules, warnings } = await lay({
      "AGENTS.md": "See @docs/a.md, @.env, @vars, @../secret, `@b.txt` and @types/node.",
      "CLAUDE.md": "@AGENTS.md",
      "docs/a.md": "Plum. @../AGENTS.md @c.txt",
      "docs/c.txt": "Pear.",
      "app/.env": "-> ../vars",
      ...Object.fromEntries([".env", "vars", "../secret", "b.txt"].map((name) => [name, "private"])),
    })
    const text = rules.map((rule) => rule.text).join()
    expect(text.match(/Plum|Pear|See|private/g)).toEqual(["See", "Plum", "Pear"])
    expect(warnings).toHaveLength(3)
  })

  it("are cut to fit, the largest first", async () => {
    const { rules, warnings } = await lay({ "AGENTS.md": "€".repeat(300_000), "CLAUDE.md": "Small." })
    expect(rules[0].text).toMatch(/^€{43000,43700}\n\[This rule is cut/)
    expect(rules[1].text).toBe("Small.")
    expect(warnings).toEqual([expect.stringContaining("AGENTS.md is cut")])
  })
})

describe("skills", () => {
  const files = {
    ".claude/skills/group/release/SKILL.md": skill("Own"),
    ".cursor/skills/sql/SKILL.md": headed("description: Queries\npaths: **/*.sql"),
    ".codex/skills/stray": "-> ../../../stray",
    "../stray/SKILL.md": skill("Stray"),
    "../home/.agents/skills/release/SKILL.md": skill("Shadowed"),
    "../home/.agents/skills/notes.txt": "",
    "../home/.codex/skills/draw": "-> ../../dotfiles/draw",
    "../home/dotfiles/draw/SKILL.md": skill("Draws"),
    "../home/dotfiles/draw/scripts/a.sh": "",
    "../home/dotfiles/draw/.env": "",
    "../home/dotfiles/other": "",
    "../home/dotfiles/note.md": skill("Notes"),
    "../home/.codex/skills/note/SKILL.md": "-> ../../../dotfiles/note.md",
  }

  it("come from the project and the home folder, and the nearer of two wins", async () => {
    const { skills, forFile } = await lay(files)
    expect(skills.map(({ name, description, when }) => [name, description, when].join())).toEqual([
      "sql,Queries,files",
      "release,Own,relevant",
      "draw,Draws,relevant",
      "note,Notes,relevant",
    ])
    expect(await forFile("db/a.sql")).toEqual([".cursor/skills/sql/SKILL.md"])
  })

  it("open their own folders alone, and only for reading", async () => {
    const { outcome, at } = await lay(files, { allow: ["write"] })
    const read = (path) => outcome("read", { path: at(path) })
    const path = at("../home/.codex/skills/draw/scripts/a.sh")
    expect(await outcome("read", { path })).toBe("done")
    expect(await read("../home/dotfiles/draw/.env")).toBe("Hidden")
    for (const other of ["../home/dotfiles/other", "../home/.agents/skills/notes.txt", "../stray/SKILL.md"])
      expect(await read(other)).toBe("OutsideFolder")
    for (const method of ["write", "delete"])
      expect(await outcome(method, { path, content: "a" })).toBe("OutsideFolder")
  })

  it("are not looked for if the caller sends only rules", async () => {
    const { skills, overview } = await lay(files, { send: ["rules"] })
    expect([skills, (await run(overview)).layout]).toEqual([[], []])
  })
})

it("lays out two levels, without what is hidden or ignored", async () => {
  const names = [".env", "a/b/c", "a/key.pem", "a/x.log", "private/a", "node_modules/a", "z"]
  const files = Object.fromEntries(names.map((name) => [name, ""]))
  const { overview } = await lay({ ...files, ".gitignore": "*.log", ".cursorignore": "private" })
  expect((await run(overview)).layout).toEqual([".cursorignore", ".gitignore", "a/", "a/b/", "z"])
})

it.each([
  ["https://me:p@ss/w@example.com/a.git?token=b", "https://example.com/a.git"],
  ["git@example.com:a/b.git", "example.com:a/b.git"],
  ["ext::ssh -i key host", undefined],
  ["/srv/a.git", undefined],
])("sends the remote %s without credentials", (url, sent) => expect(withoutCredentials(url)).toBe(sent))

it("attaches what a prompt names, through the judge", async () => {
  const { workspace, at } = await lay({
    ".agents/skills/release/SKILL.md": headed("disable-model-invocation: true", "Tag it."),
    ".cursor/rules/db.mdc": "Migrate.",
    ".cursor/rules/text.mdc": headed("globs: *.txt", "Wrap."),
    "a b.txt": "plum",
    "src/c": "",
    ".env": "private",
  })
  const written = '/release @db, @"a b.txt" (@src) @.env @nobody /usr/bin me@a.b'
  const { prompt, attached, warnings } = await run(Project.expand(workspace, written))
  expect(attached).toEqual([
    at(".agents/skills/release/SKILL.md"),
    at(".cursor/rules/db.mdc"),
    "a b.txt",
    at(".cursor/rules/text.mdc"),
    "src",
  ])
  expect(prompt.startsWith(written)).toBe(true)
  expect(prompt.match(/Tag it|Migrate|plum|Wrap|private/g)).toEqual(["Tag it", "Migrate", "plum", "Wrap"])
  expect(warnings).toEqual([expect.stringContaining(".env is hidden")])
  expect((await run(Project.names(workspace))).map(({ name }) => name)).toEqual(["/release", "@db", "@text"])
})

it("sends no rule that is a link to where a hidden name elsewhere leads", async () => {
  const files = { "values.txt": "KEY=plum", "app/.env": "-> ../values.txt", "AGENTS.md": "-> values.txt" }
  const { rules, warnings } = await lay({ ...REPOSITORY, ...files })
  expect([rules, warnings]).toEqual([[], [expect.stringContaining("AGENTS.md is hidden")]])
})
