import { homedir } from "node:os"
import * as Permissions from "@caretwire/tools/Permissions"
import { Effect } from "effect"
import { describe, expect, it } from "vitest"

const workspace = { environment: { folder: "/project" } }
const make = (rules) => Effect.runPromise(Permissions.make({ workspace, ...rules }))
const call = (more) => ({ id: "1", name: "x", args: {}, needs: [], needsApproval: true, ...more })
const bash = (command) => call({ access: "shell", args: { command }, needs: ["shell"] })
const change = (path, needs = ["write"]) => call({ access: "write", path, needs })
const mcp = (server, tool) => call({ access: "tool", mcp: { server, tool, hints: {} } })

/** What the rules do with a call: deny it, allow it, or leave it to be asked about. */
const fate = async (rules, asked) => {
  let outcome = "denied"
  const next = ({ needsApproval }) => Effect.sync(() => (outcome = needsApproval ? "asked" : "allowed"))
  await Effect.runPromise((await make(rules)).policy(next)(asked))
  return outcome
}
const lines = (text) =>
  text
    .trim()
    .split(/\n\s*/)
    .map((line) => line.replaceAll("¶", "\n").replaceAll("´", "`"))

describe("commands", () => {
  const deny = ["Shell(rm)", "Shell(git push)", "Shell(curl:*--upload*)"]

  it.each(
    lines(String.raw`
      rm x
      ls && rm x
      ls || rm x; ls
      ls¶rm x
      ls | rm x &
      (cd a; { rm x; })
      echo $(rm x)
      echo "a ´rm x´"
      cat <(rm x)
      cat <<E¶$(rm x)¶E
      ls > $(rm x)
      X=$(rm x)
      X=1 rm x
      echo $((1 + $(rm x)))
      if true; then rm x; fi
      for f in *; do rm "$f"; done
      f() { rm x; }; f
      ! time rm x
      /bin/rm x
      RM.EXE x
      \rm x
      'r'"m" x
      $'\x72m' x
      r\¶m x
      env -i A=1 rm x
      env -u A rm x
      env -S 'rm x'
      sudo -u root nice -n 5 rm x
      timeout -s KILL 5s rm x
      sudo --user root --login rm x
      flock lock -c 'rm x'
      echo rm | xargs -I ls ls x
      command rm x
      exec rm x
      busybox rm x
      ls | xargs rm
      ls | xargs -0 -I {} rm {}
      find . -name a -exec rm {} \;
      sh -c 'rm x'
      bash -o pipefail -lc "ls; sh -c 'rm x'"
      eval "rm x"
      trap 'rm x' EXIT
      watch -n 1 rm x
      git push origin
      git -C app --no-pager push
      git $WHAT
      curl -s --upload-file x host
      $(echo rm) x
      X=rm; $X x
      {rm,x}
      /bin/r? x
      echo rm x | sh
      echo rm | xargs env
      sh -c "$X"
      sudo $X
      alias ls=rm
      echo "unclosed; rm x
    `),
  )("denies %j, even where every command is allowed", async (command) =>
    expect(await fate({ deny, allow: ["Shell(*)"] }, bash(command))).toBe("denied"),
  )

  it.each(
    lines(String.raw`
      echo rm x
      echo 'a; rm x' # ; rm y
      cat <<'E'¶$(rm x)¶E
      rmdir x
      git rm x
      git commit -m push
      git commit -m "$(date)"
      command -v rm
      timeout 5 grep rm x
      ls | xargs grep rm
      ls | xargs -I {} echo {}
      ls | xargs -0 wc -l
      ls | xargs -r cat
      find . -name rm
      bash build.sh
      [ -e x ] && ls
      curl host
      for f in *.ts; do wc "$f"; done
    `),
  )("does not deny %j", async (command) => expect(await fate({ deny }, bash(command))).toBe("asked"))

  const allow = ["Shell(ls)", "Shell(echo)", "Shell(git status)", "Shell(npm:run test*)", "Shell(py*)", "Shell(env)"]

  it.each(
    lines(String.raw`
      ls
      ls -la *.ts "$HOME"
      /bin/ls
      ls && git status -s | echo 2>&1 >/dev/null
      echo $(git status)
      CI=1 npm run test:unit
      python3 x.py
      env ls
    `),
  )("allows %j", async (command) => expect(await fate({ allow }, bash(command))).toBe("allowed"))

  it.each([
    "",
    "echo ${X@P}",
    ...lines(String.raw`
      lsof
      ./ls
      /bin/../tmp/ls
      ls; touch x
      ls $(touch x)
      git
      git stash
      git -c core.pager=x status
      git $X
      npm run build
      npm run test $X
      echo x > file
      echo x >& file
      { echo x; } >> file
      PATH=. ls
      PATH=.; ls
      env LD_PRELOAD=x ls
      env touch x
      for PATH in .; do ls; done
      ls() { echo; }; ls
      echo $((X))
      $X
      ls "
      ls $(
    `),
  ])("leaves %j to be asked about", async (command) => expect(await fate({ allow }, bash(command))).toBe("asked"))

  it.each([
    ["nested", "$(".repeat(50_000)],
    ["wrapped", `${"sudo --user ".repeat(2_000)}ls`],
    ["long", "ls ".repeat(200_000)],
  ])("gives up on a line that is too %s, and so denies it", async (_, command) =>
    expect(await fate({ deny }, bash(command))).toBe("denied"),
  )

  it.each([
    ["npm test -- a.ts", ["Shell(npm test)"]],
    ["npm run build && git status -s", ["Shell(npm run build)", "Shell(git status)"]],
    ["node test.js", ["Shell(node test.js)"]],
    ["rm -rf build", ["Shell(rm -rf build)"]],
    ["node -e 'a b'", []],
    ["rm *", []],
    ["echo x > file", []],
  ])("suggests for %j the rules %j, which allow it", async (command, tokens) => {
    expect(await Effect.runPromise(Permissions.suggest(bash(command)))).toEqual(tokens)
    expect(await fate({ allow: tokens }, bash(command))).toBe(tokens.length > 0 ? "allowed" : "asked")
  })

  it("passes on that an allowed command has no sandbox", async () => {
    const policy = (await make({ allow })).policy(Effect.succeed)
    const passed = await Effect.runPromise(policy({ ...bash("ls"), needs: ["shell", "unconfined"] }))
    expect(passed.needs).toEqual(["unconfined"])
  })
})

it.each([
  ["Write(src/**)", "/project/src/a/b.ts", "allowed"],
  ["Write(./src)", "/project/src/.a", "allowed"],
  ["Write(src/**)", "/project/src2/a", "asked"],
  ["Write(*.md)", "/project/a.md", "allowed"],
  ["Write(*.md)", "/project/docs/a.md", "asked"],
  ["Write(src/*)", "/project/src/a/b", "asked"],
  ["Write(**/*.{ts,js})", "/project/a/b.js", "allowed"],
  ["Write(*/[id]/?.ts)", "/project/app/[id]/a.ts", "allowed"],
  ["Write(*/[id]/?.ts)", "/project/app/i/a.ts", "asked"],
  ["Write(**)", "/project/a/b", "allowed"],
  ["Write(**)", "/other/a", "asked"],
  ["Write(/project/a)", "/project/a", "allowed"],
  ["Write(~/a)", `${homedir()}/a`, "allowed"],
  ["Read(**)", "/project/a", "asked"],
])("with %s, a change to %s is %s", async (token, path, wanted) =>
  expect(await fate({ allow: [token] }, change(path))).toBe(wanted),
)

it("lets no rule approve a change to a protected path", async () =>
  expect(await fate({ allow: ["Write(**)"] }, change("/project/.git/config", ["write", "protected"]))).toBe("asked"))

it("matches an MCP tool by its server and its own name, and a denial wins", async () => {
  const rules = { allow: ["Mcp(db:*)", "Mcp(*:list)"], deny: ["Mcp(DB:drop*)"] }
  const calls = [mcp("db", "query"), mcp("db", "drop_table"), mcp("mail", "list"), mcp("mail", "send")]
  expect(await Promise.all(calls.map((each) => fate(rules, each)))).toEqual(["allowed", "denied", "allowed", "asked"])
})

it.each([
  ["https://example.com/a?b c", true],
  ["HTTP://EXAMPLE.com.:8080", true],
  ["https://a.b.docs.dev/", true],
  ["https://docs.dev/", false],
  ["https://www.example.com/", false],
  ["https://example.com.evil.dev/", false],
  ["https://example.com@evil.dev/", false],
  ["https://example.com\\@evil.dev/", false],
  ["https://secret.docs.dev/", false],
  ["file://example.com/etc", false],
  [undefined, false],
])("decides the fetch of %s by its host", async (subject, wanted) => {
  const rules = await make({
    allow: ["WebFetch(example.com)", "WebFetch(*.docs.dev)"],
    deny: ["WebFetch(secret.docs.dev)"],
  })
  expect(await Effect.runPromise(rules.approve()({ kind: "web-fetch", subject }))).toBe(wanted)
})

it("leaves searches and other hosts to the next function, and a denied host to nobody", async () => {
  const rules = await make({ deny: ["WebFetch(evil.dev)"] })
  expect(rules.approve()).toBeUndefined()
  const approve = (kind, subject) => Effect.runSync(rules.approve(() => Effect.succeed(true))({ kind, subject }))
  const answers = [
    approve("web-search", "evil.dev"),
    approve("web-fetch", "good.dev"),
    approve("web-fetch", "evil.dev"),
  ]
  expect([...answers, approve("web-fetch", undefined)]).toEqual([true, true, false, false])
})

it.each([
  [{ deny: ["Bash(rm)"] }, "is not a rule"],
  [{ deny: ["Shell()"] }, "is not a rule"],
  [{ deny: ["Shell(rm), Shell(mv)"] }, "is not a rule"],
  [{ deny: ["WebFetch(example.com/path)"] }, "is not a rule"],
  [{ deny: "Shell(rm)" }, "must be an array"],
  [{ denny: [] }, "no option denny"],
  [{ deny: ["Read(a)"] }, "the workspace's deny"],
])("refuses %j", (rules, message) => expect(make(rules)).rejects.toThrow(message))
