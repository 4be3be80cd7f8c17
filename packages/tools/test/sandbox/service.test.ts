import { chmodSync, existsSync, renameSync, utimesSync } from "node:fs"
import { Sandbox } from "@caretwire/tools/Sandbox"
import { Effect, Stream } from "effect"
import { expect, it, vi } from "vitest"
import { seatbeltArguments } from "../../src/internal/sandbox/seatbelt.ts"
import { commandEnvironment } from "../../src/internal/workspace/commands/environment.ts"
import { stage } from "./support.ts"

const onUnix = it.skipIf(process.platform === "win32")
const onLinux = it.runIf(process.platform === "linux")

/** A sandbox that only notes what it is asked. */
const spy = () => {
  const asked = []
  const service = {
    status: Effect.sync(() => (asked.push("status"), { _tag: "Working", name: "spy" })),
    spawn: (command) =>
      Effect.sync(() => {
        asked.push(command)
        const exitStatus = Effect.succeed({ _tag: "Exited", code: 0 })
        return { stdout: Stream.empty, stderr: Stream.empty, exitStatus, kill: () => Effect.void }
      }),
  }
  return { asked, provide: Effect.provideService(Sandbox, service) }
}

onUnix("gives the caller's own sandbox the judge's verdicts, and an environment without secrets", async () => {
  const files = { ".env": "", ".env.example": "", "a/b.key": "", ".cursorignore": "private/", "private/x": "" }
  const { open, at, root } = stage(files)
  const { asked, provide } = spy()
  const { run } = await open({ env: { MODE: "test", API_TOKEN: "quince" } }, provide)
  await run("work", { granted: ["network"] })
  const { line, env, profile } = asked[1]
  expect([line, env.MODE, env.API_TOKEN, profile.writable, profile.network]).toEqual([
    "work",
    "test",
    undefined,
    [root],
    true,
  ])
  expect(
    profile.hidden
      .map(({ path }) => path)
      .filter((path) => path.startsWith(root))
      .sort(),
  ).toEqual([".env", "a/b.key", "private"].map(at))
  expect(profile.protected).toEqual(expect.arrayContaining([at(".cursorignore"), at(".cursor")]))
})

onUnix("hides settings and start-up files only if they hold a secret", async () => {
  const secret = {
    ".envrc": "use nix\r\nexport AWS_SECRET_ACCESS_KEY='quince'\r\n",
    "prod.env": "\uFEFFDATABASE_URL=postgres://app:quince@db/app",
    ".cursor/mcp.json": '{"mcpServers":{"a":{"env":{"GITHUB_TOKEN":"quince"}}}}',
    ".npmrc": "; //example.com/:_authToken = quince\r\n",
    ".yarnrc.yml": 'npmScopes:\n  jam:\n    npmAuthToken: "quince"\n',
    "../home/.zshrc": "export EDITOR=vi\nexport OPENAI_API_KEY=quince\n",
  }
  const open = {
    "a/.envrc": 'export API_TOKEN="$(pass show jam)"\nexport PORT=3000\n',
    "a/example.env": "API_TOKEN=fill-me-in",
    "a/.mcp.json": '{"mcpServers":{"a":{"headers":{"Authorization":"Bearer ${TOKEN}"}}}}',
    "a/.npmrc": "always-auth=true\n//example.com/:_authToken=${NPM_TOKEN}\nregistry=https://example.com:8443/@jam\n",
    "a/config": "password = any\n",
    "../home/.bashrc": "HISTSIZE=1000\nalias ll='ls -l'\n",
  }
  const place = stage({ ...secret, ...open })
  const { asked, provide } = spy()
  const { run, workspace } = await place.open({}, provide)
  await run("work")
  const hidden = asked.at(-1).profile.hidden.map(({ path }) => path)
  expect(Object.keys({ ...secret, ...open }).filter((path) => hidden.includes(place.at(path)))).toEqual(
    Object.keys(secret),
  )
  const found = await Effect.runPromise(workspace.grep({ pattern: "quince|PORT" }))
  expect(JSON.stringify(found).match(/quince|PORT=/g)).toEqual(["PORT="])
})

onUnix("finds a new hidden file at once, also in a folder that was replaced and after a flood of changes", async () => {
  const { open, at, lay } = stage({ "a/b/c/open": "", "busy/1": "", "busy/2": "", "quiet/open": "" })
  const { asked, provide } = spy()
  const { run } = await open({}, provide)
  const hiddenNow = async () => (await run("work"), asked.at(-1).profile.hidden.map(({ path }) => path))
  await hiddenNow()
  lay({ "a/b/.env": "" })
  expect(await hiddenNow()).toContain(at("a/b/.env"))
  renameSync(at("a"), at("../moved"))
  lay({ "a/b/c/id_rsa": "" })
  expect(await hiddenNow()).toContain(at("a/b/c/id_rsa"))
  for (let change = 0; change < 17_000; change++) utimesSync(at(`busy/${1 + (change % 2)}`), change, change)
  lay({ "quiet/.env": "" })
  expect(await hiddenNow()).toContain(at("quiet/.env"))
})

onUnix("starts no sandbox, and makes no private place, for a workspace that is only read", async () => {
  const { open, home } = stage({ "a.txt": "plum" })
  const { asked, provide } = spy()
  const { workspace } = await open({ allow: ["write", "shell"] }, provide)
  const reads = [workspace.rules, workspace.read({ path: "a.txt" }), workspace.list({ path: "." })]
  await Effect.runPromise(Effect.all([...reads, workspace.grep({ pattern: "plum" }), workspace.glob({ glob: "*" })]))
  expect([asked, existsSync(`${home}/.cache/caretwire/sandbox`)]).toEqual([[], false])
})

onLinux("runs a command without a sandbox only with `unconfined`, and names both ways out", async () => {
  const { open, at } = stage()
  vi.stubEnv("PATH", "/nowhere")
  const { run } = await open({ allow: ["shell"] })
  await expect(run(": >ran")).rejects.toThrow(/apt install bubblewrap.*"unconfined"/)
  expect(existsSync(at("ran"))).toBe(false)
  await run(": >ran", { granted: ["unconfined"] })
  expect(existsSync(at("ran"))).toBe(true)
})

onLinux("reports a bwrap that fails in its own words, and runs none from the project", async () => {
  const broken = "#!/bin/sh\necho 'bwrap: no namespaces today' >&2; exit 1"
  const programs = { "../bin/bwrap": broken, "../bin/nsenter": broken, "bin/bwrap": "#!/bin/sh\n: >$0.ran" }
  const { open, at } = stage(programs)
  for (const path of Object.keys(programs)) chmodSync(at(path), 0o755)
  vi.stubEnv("PATH", `${at("bin")}:${at("../bin")}`)
  await expect((await open()).run("true")).rejects.toThrow(/does not work here: bwrap: no namespaces today/)
  expect(existsSync(at("bin/bwrap.ran"))).toBe(false)
})

it("keeps paths out of the text of a Seatbelt profile", () => {
  const odd = '/w/") (allow default) ("'
  const profile = { writable: ["/w"], protected: ["/w/.cursor"], hidden: [{ path: odd }], network: false }
  const [, text, ...parameters] = seatbeltArguments(profile, [])
  expect(text).not.toMatch(/allow default|network/)
  const name = parameters.find((parameter) => parameter.endsWith(odd)).split("=")[0]
  expect(text).toContain(`file-link (subpath (param "${name}")))`)
})

const SECRETS = {
  GITHUB_TOKEN: "a1",
  AWS_SECRET_ACCESS_KEY: "a2",
  PGPASSWORD: "a3",
  DB_PASS: "a4",
  MYSQL_PWD: "a5",
  stripeApiKey: "a6",
  "npm_config_//registry.example.com/:_authToken": "a7",
  SENTRY_DSN: "a8",
  DATABASE_URL: "postgres://app:quince@db/app",
  REDIS_URL: "redis://:quince@cache",
  REMOTE: "https://0123456789abcdef0123@example.com/a.git",
  DATABASE: "Server=db;Password=quince",
  DEPLOY: "-----BEGIN OPENSSH PRIVATE KEY-----\nabc",
  HEADER: "Bearer abcdefghijkl",
  SESSION: "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln",
  BOT: `ghp_${"a".repeat(36)}`,
  BLOB: "q7Zr2LmX9vB4nK1sT8wYc3Hd6Fj0Pa5GuE",
  SIGNING_KEY: "plum and quince jam",
  COPY: "--with=plum and quince jam",
}
const SETTINGS = {
  NODE_ENV: "test",
  PWD: "/work",
  OLDPWD: "/",
  GIT_AUTHOR_NAME: "Ann",
  KEYBOARD: "de",
  MAX_TOKENS: "4096",
  TOKENIZERS_PARALLELISM: "false",
  AUTH_ENABLED: "true",
  SSH_AUTH_SOCK: "/run/agent",
  GITHUB_SHA: "a7c9dbb0123456789abcdef0123456789abcdef0",
  GITHUB_HEAD_REF: "feature/JIRA-1234-AddSupportForOAuth2Login",
  API_URL: "https://example.com:8443/a@b",
  REPOSITORY: "ssh://git@example.com/a.git",
  GIT_CONFIG_KEY_0: "core.autocrlf",
  npm_command: "npm_lifecycle_event_of_some_length",
}

it("removes variables that look like secrets by name or by value, and keeps settings", () => {
  const env = commandEnvironment({ ...SECRETS, ...SETTINGS, EDITOR: "vim" }, [])
  expect(Object.keys(env).filter((name) => name in SECRETS)).toEqual([])
  expect(env).toMatchObject({ ...SETTINGS, EDITOR: "true", GIT_PAGER: "cat" })
})

it("passes a secret that is named, and no other", () => {
  const env = commandEnvironment(SECRETS, ["DATABASE_URL", "NOT_SET_ANYWHERE"])
  expect(Object.keys(env).filter((name) => name in SECRETS || name.startsWith("NOT"))).toEqual(["DATABASE_URL"])
})

it("leaves a command no editor or pager that waits for a person", () => {
  const env = commandEnvironment({ EDITOR: "vi", HGEDITOR: "vi", GH_PAGER: "less", USE_EDITOR: "1" }, [])
  expect([env.EDITOR, env.HGEDITOR, env.GH_PAGER, env.USE_EDITOR]).toEqual(["true", undefined, undefined, "1"])
})
