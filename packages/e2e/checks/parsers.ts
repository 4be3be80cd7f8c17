/**
 * One row for each parser that we wrote, which `fuzz.ts` runs.
 *
 * - `seeds` are valid inputs: bytes, text, or a value that stands for its JSON.
 * - `parse` gets a mutated seed as bytes. It may assert what holds for every input.
 * - `error` tells the parser's typed error. Without it, the parser may not throw at all.
 * - `cost` divides the count, for a parser that is slow or reads files.
 */
import assert from "node:assert/strict"
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { gzipSync } from "node:zlib"
import { Cause, Effect, Exit, Redacted, Schema, Stream } from "effect"
import { IMAGES } from "../../tools/test/workspace/images.ts"

const load = (path) => import(`../../../dist/${path.replace("/", "/src/")}.js`)
const fixture = (path) => fs.readFileSync(new URL(`../../${path}`, import.meta.url))
const jsonFixture = (path) => JSON.parse(fixture(path))
const json = (value) => Buffer.from(JSON.stringify(value))

/** A defect is never a typed error, whatever its class. */
const run = async (effect) => {
  const exit = await Effect.runPromiseExit(effect)
  if (Exit.isSuccess(exit)) return exit.value
  throw Cause.hasDies(exit.cause) ? new Error(Cause.pretty(exit.cause)) : Cause.squash(exit.cause)
}
const tagged = (tag) => (error) => error?._tag === tag
const halves = (whole, dice) => {
  const cut = dice.below(whole.length + 1)
  return [whole.slice(0, cut), whole.slice(cut)]
}

const scratch = fs.mkdtempSync(join(tmpdir(), "caretwire-fuzz-"))
process.on("exit", () => fs.rmSync(scratch, { recursive: true }))
process.env["HOME"] = process.env["XDG_DATA_HOME"] = scratch
const saved = (path, bytes) => {
  fs.mkdirSync(dirname(path), { recursive: true })
  fs.writeFileSync(path, bytes)
  return path
}

const { Envelope, ServiceStatus, Value } = await load("protocol/index")
const ServerFrame = await load("protocol/shared/ServerFrame")
const { proxyFor } = await load("transport/internal/node/proxy")
const { parseBaseUrl } = await load("transport/internal/url")
const { claimsOf } = await load("auth/internal/claims")
const { FileTokenStore, TokenStore } = await load("auth/index")
const data = await run((await load("auth/shared/PrivateFile")).userDirectory("data"))
const ThinkTags = await load("agent/ThinkTags")
const UserJson = await load("agent/shared/UserJson")
const { Message } = await load("agent/Message")
const { simplifySchema } = await load("agent/internal/callerTools/simplifySchema")
const { readArguments } = await load("agent/internal/callerTools/arguments")
const { makeModelCache } = await load("agent/internal/models/ModelCache")
const ModelIds = await load("agent/internal/models/ids")
const { readDocument } = await load("agent/internal/store/document")
const { entryLine, headerLine } = await load("agent/internal/store/log")
const { readLog } = await load("agent/internal/store/readLog")
const { EventFile } = await load("agent/internal/store/eventFile")
const { jsonIn } = await load("agent/internal/text/jsonAnswer")
const { PlainText } = await load("tools/internal/workspace/commands/PlainText")
const NodeWorkspace = await load("tools/NodeWorkspace")
const { WorkTree } = await load("tools/internal/undo/WorkTree")
const FrontMatter = await load("tools/internal/project/frontMatter")
const { mentionsIn } = await load("tools/internal/project/mentions")
const { withoutCredentials } = await load("tools/internal/project/overview")
const { mendLists } = await load("tools/internal/mcp/lists")
const McpConfig = await load("tools/internal/mcp/config")
const { Lines } = await load("tools/internal/mcp/Lines")
const { readCommandLine } = await load("tools/internal/permissions/commandLine")
const { parseHooks } = await load("tools/internal/hooks/config")
const { readAnswer: readHookAnswer } = await load("tools/internal/hooks/run")
const { parseLists } = await load("tools/internal/permissions/files")
const { parseToken } = await load("tools/internal/permissions/tokens")
const { trusted } = await load("tools/internal/permissions/trustStore")
const { GitIndex } = await load("tools/internal/undo/GitIndex")
const UndoState = await load("tools/internal/undo/State")
const { TurnRecord } = await load("tools/internal/undo/Store")
const { isWholeImage } = await load("tools/internal/workspace/images")
const { compileGlob } = await load("tools/internal/workspace/search/globs")
const { compilePattern } = await load("tools/internal/workspace/search/Pattern")
const { parseSettings } = await load("tools/internal/workspace/repository")
const { Scenario } = await load("simulator/Scenario")
const { Counterexample, Recording } = await load("harness/index")
const { Output } = await load("harness/internal/outside/Output")
const { readChat } = await load("gateway/internal/chat/request")
const { countTokens } = await load("gateway/internal/messages/request")
const { readResponses } = await load("gateway/internal/responses/request")
const { ResponseMemory } = await load("gateway/internal/responses/ResponseMemory")
const { resolveParameters } = await load("postgres/internal/parameters")
const { loadHistory } = await load("cli/chat/history")
const { MarkdownStream } = await load("cli/chat/markdown")
const { readLine } = await load("cli/chat/slash")
const { clean } = await load("cli/output/clean")
const { readAnswer } = await load("cli/terminal/consent")
const { Pastes } = await load("cli/terminal/Pastes")
const Usage = await load("cli/usage/parse")

const recording = jsonFixture("harness/test/fixtures/recording-v1.json")
const [{ frames }] = recording.attempts
const payloads = frames.filter(({ from }) => from === "server").map(({ payload }) => Buffer.from(payload, "base64"))
const details = [
  { type: "aiserver.v1.ErrorDetails", value: "CDISCAoBdBIBZCAB", debug: { error: 50, details: { title: "t" } } },
  { type: "google.rpc.RetryInfo", value: "CgIIAg", debug: { retryDelay: "2s" } },
]
const endings = [
  { how: "close" },
  { how: "error", httpStatus: 503, error: { code: "aborted", message: "m", kind: "K" } },
]

const logs = ["v1/trip_Z_rich-da3c745eb2af05f628aedd9b.log", "v2/edits-9af489b54b3f78eed5fb9443.log"].map((name) =>
  fixture(`e2e/test/stores/fixtures/${name}`),
)
const entriesOf = (log) => Array.from(String(log).matchAll(/^\w{16} (.*)$/gm), ([, entry]) => JSON.parse(entry))
const openLog = async (bytes) =>
  (await run(readLog("fuzz", saved(join(scratch, "log"), bytes), undefined))).sum.conversation()
const exported = ["v1", "v2"].map((version) => jsonFixture(`e2e/test/stores/fixtures/${version}/export.json`))
const WholeExport = Schema.Struct({ name: Schema.String, messages: Schema.Array(Schema.toCodecJson(Message)) })

const toolSchema = {
  type: "object",
  properties: { a: { $ref: "#/$defs/list" }, b: { anyOf: [{ type: "integer" }, { type: "null" }] }, c: { $ref: "#" } },
  allOf: [{ required: ["a"] }],
  $defs: { list: { type: "array", items: { type: "object", additionalProperties: { type: "array" } } } },
}

/** Two entries of 62 bytes and a name. Version 4 gives a name as what to drop from the one before, and does not pad. */
const gitIndex = (version) =>
  Buffer.concat([
    Buffer.from(`DIRC\0\0\0${String.fromCharCode(version)}\0\0\0\x02`),
    ...(version === 4 ? ["\0a/b\0", "\x01c\0"] : ["a/b\0\0\0\0\0\0\0", "a/c\0\0\0\0\0\0\0"]).flatMap((name) => [
      Buffer.alloc(62),
      Buffer.from(name),
    ]),
  ])
const undoFixture = (path) => fixture(`tools/test/fixtures/undo-1/${path}`)

const thoughts = async (texts) => {
  const events = await run(
    Stream.runCollect(ThinkTags.split(Stream.fromIterable(texts.map((text) => ({ type: "text", text }))))),
  )
  return events.flatMap(({ type, text }) => text.split("").map((unit) => type + unit))
}

const IGNORE_RULES = "# note\n*.log\n!keep.log\n./build/\r\na/**/[b-d]?\\ \n\\#x"
const project = dirname(saved(join(scratch, "project", "keep.log"), ""))

const modelCache = makeModelCache(join(scratch, "models"), { baseUrl: "http://127.0.0.1" })
const variants = [{ family: "a", parameters: { effort: "high", context: "1m" }, isMaxMode: false, isDefault: true }]
const model = { id: "a-high", name: "A", hasThinking: true, isMaxMode: false, contextLimit: 9, variants }
await run(Effect.flatMap(modelCache, (cache) => cache.write("me", [model])))
const modelFile = join(scratch, "models", fs.readdirSync(join(scratch, "models"))[0])

const PNG = "iVBORw0KGgo="
const call = { name: "f", arguments: '{"a":[]}' }
/** The server's own JSON parser comes first, and gives a 400 too. */
const request = (read, ...seeds) => ({
  seeds,
  parse: async (bytes) => {
    const body = await run(Effect.try({ try: () => JSON.parse(bytes), catch: () => ({ status: 400 }) }))
    await run(read(body, { responses: new ResponseMemory(1, 1) }))
  },
  error: (error) => error.status === 400,
  cost: 10,
})

export const parsers = {
  envelopes: {
    seeds: [Envelope.encode(payloads), Envelope.encode([gzipSync(payloads[0])], 1), Envelope.encode([json({})], 2)],
    parse: (bytes, dice) => {
      const decoder = new Envelope.Decoder({ isGzip: true, maxFrameBytes: 4096 })
      const visit = (frame, start, end, isEnd) =>
        isEnd ? ServiceStatus.fromEndStream(frame.subarray(start, end)) : ServerFrame.decode(frame, start, end)
      for (const half of halves(bytes, dice)) decoder.push(half, visit)
    },
    error: tagged("ProtocolError"),
  },
  "end-stream": {
    seeds: [{}, { error: { code: "resource_exhausted", message: "Error", details } }],
    parse: (bytes) => ServiceStatus.fromEndStream(bytes),
    error: tagged("ProtocolError"),
    cost: 2,
  },
  "error-replies": {
    seeds: [{ code: "unavailable", message: "a%20b", details }],
    parse: (bytes) => [
      ServiceStatus.fromBody(bytes, "unknown"),
      ServiceStatus.fromTrailers({ "grpc-status": String(bytes), "grpc-message": String(bytes) }),
    ],
    cost: 10,
  },
  Value: {
    seeds: [{ a: [1, "é", null, { b: true }] }, [[[[[1.5]]]]], "text"].map((value) => Value.encode(value)),
    parse: (bytes) => Value.decode(bytes, 4),
    error: tagged("ProtocolError"),
  },
  "base-url": {
    seeds: ["https://example.com:8443/a/", "http://[::1]:9"],
    parse: (bytes) => parseBaseUrl(String(bytes)),
    error: tagged("TransportError"),
    cost: 4,
  },
  proxy: {
    seeds: [
      "http://me:p%40ss@proxy.test:3128|.a.test,10.0.0.0/8 [::1]:443",
      "proxy.test:80|*.b.test:1,::/64,fe80::1/10",
    ],
    parse: (bytes, dice) => {
      const [HTTPS_PROXY, NO_PROXY] = String(bytes).split("|")
      const target = new URL(dice.pick(["https://a.test", "https://10.1.2.3", "https://[::1]"]))
      proxyFor(target, undefined, { HTTPS_PROXY, NO_PROXY })
    },
    error: tagged("TransportError"),
    cost: 4,
  },
  "token-claims": {
    seeds: [{ sub: "user", exp: 1_800_000_000 }],
    parse: (bytes) => assert.ok(!Number.isNaN(claimsOf(Redacted.make(`a.${bytes.toString("base64url")}.c`)).expiresAt)),
    cost: 10,
  },
  login: {
    seeds: [jsonFixture("e2e/test/stores/fixtures/v1/login.json")],
    parse: (bytes) =>
      run(
        Effect.provide(
          TokenStore.TokenStore.use((store) => store.read),
          FileTokenStore.layer({ directory: dirname(saved(join(scratch, "login.json"), bytes)) }),
        ),
      ),
    error: tagged("AuthError"),
    cost: 50,
  },
  log: { seeds: logs, parse: openLog, error: tagged("AgentError"), cost: 40 },
  "turn-events": {
    seeds: [
      fixture("e2e/test/turns/fixtures/v1/shop-8d9001d32c6a703d95921a77.turns/80cfa3e7f28dde4df64436b652230aff.jsonl"),
    ],
    parse: (bytes, dice) => {
      const fd = fs.openSync(saved(join(scratch, "events"), bytes))
      try {
        const file = new EventFile("fuzz", fd)
        assert.ok(file.offsetAfter(dice.below(6)) <= (file.last()?.end ?? file.start))
      } finally {
        fs.closeSync(fd)
      }
    },
    error: tagged("AgentError"),
    cost: 40,
  },
  "log-entries": {
    seeds: logs.flatMap(entriesOf),
    parse: (bytes) => openLog(Buffer.concat([headerLine("fuzz"), entryLine(String(bytes), [])])),
    error: tagged("AgentError"),
    cost: 40,
  },
  export: {
    seeds: [
      ...exported,
      '\uFEFF{ // [\r\n"format":"caretwire-conversation","version":2,/* "] **/"messages":[{"role":"user","content":[{"type":"text","text":"\\"],é"}]},/*,*/],"name":"a",}',
    ],
    parse: async (bytes, dice) => {
      const read = await run(readDocument(Stream.fromIterable(halves(bytes, dice)), "fuzz"))
      const whole = await run(Effect.orDie(UserJson.decode(WholeExport, "fuzz", new TextDecoder().decode(bytes))))
      assert.deepEqual({ name: read.name, messages: read.messages }, whole)
    },
    error: tagged("AgentError"),
    cost: 20,
  },
  "user-json": {
    seeds: ['\uFEFF{ // note\r\n "a": [1, 2e3, /* b */ "\\u00e9",], "b": { "c": null }, }', { a: [1], b: { c: "d" } }],
    parse: (bytes) => run(UserJson.decode(Schema.Struct({ a: Schema.Array(Schema.Json) }), "fuzz", String(bytes))),
    error: tagged("AgentError"),
    cost: 10,
  },
  "think-tags": {
    seeds: ["a<think>b<</think>c", "<reasoning>a<｜final｜>b<|final|><thinking"],
    parse: async (bytes, dice) =>
      assert.deepEqual(await thoughts(halves(String(bytes), dice)), await thoughts([String(bytes)])),
    cost: 10,
  },
  "json-answers": {
    seeds: ['Here [1]:\n```json\n{"a": [1]}\n```\nDone.', 'See {this}.\n{\n "a": "}"\n}\n[2]\n'],
    parse: (bytes) => {
      const [answer, found] = [String(bytes), jsonIn(String(bytes))]
      assert.ok(answer.includes(found))
      if (found !== answer) JSON.parse(found)
    },
    cost: 5,
  },
  "tool-arguments": {
    seeds: [{ a: '[{"x":"[1]"}]', b: 1, c: { a: ["{}"] } }],
    parse: (bytes, dice) =>
      readArguments(dice.pick([{}, { a: bytes }, { c: bytes }]), { args: {}, argsText: String(bytes) }, toolSchema, 4),
    cost: 5,
  },
  "tool-schemas": {
    seeds: [toolSchema],
    parse: (bytes) => {
      const schema = JSON.parse(bytes)
      readArguments({}, { args: {}, argsText: '{"a":"[{}]","c":{}}' }, schema, 4)
      JSON.stringify(simplifySchema(schema))
    },
    error: (error) => error instanceof SyntaxError,
    cost: 10,
  },
  "model-ids": {
    seeds: ["claude-4.5-opus-high-thinking-fast", "gpt-5-extra-high", "1.5m"],
    parse: (bytes) => [ModelIds.partsOf(String(bytes)), ModelIds.parseWindow(String(bytes))],
    cost: 4,
  },
  "model-cache": {
    seeds: [JSON.parse(fs.readFileSync(modelFile))],
    parse: (bytes) => {
      saved(modelFile, bytes)
      return run(Effect.flatMap(modelCache, (cache) => cache.read("me")))
    },
    cost: 50,
  },
  globs: {
    seeds: ["src/**/*.{ts,t[s-x]x}", "./[!a-c]?\\*/", "{a,{b,c}}/[[:alpha:]]+(x|y)"],
    parse: async (bytes) => (await run(compileGlob(String(bytes))))("src/a/b.ts"),
    error: tagged("WorkspaceError"),
    cost: 4,
  },
  cursorignore: {
    seeds: [IGNORE_RULES, Buffer.from(`\uFEFF${IGNORE_RULES}`, "utf16le")],
    parse: (bytes) => {
      saved(join(project, ".cursorignore"), bytes)
      const opened = NodeWorkspace.make({ root: project })
      return run(Effect.flatMap(opened, (workspace) => workspace.read({ path: "keep.log" })))
    },
    error: tagged("WorkspaceError"),
    cost: 200,
  },
  "command-output": {
    seeds: [
      "\x1b[1;31mred\x1b[0m\r\n\x1b]0;title\x07 1%\r2%\b\n",
      "a\nb\n\x1b[2K\x1b[2A\x1b[Gc\x1b[1B\x1b[J\x1b[99Dd\n",
    ],
    parse: (bytes, dice) => {
      const plain = new PlainText()
      const pieces = halves(String(bytes), dice).map((piece) => plain.add(piece))
      assert.doesNotMatch(pieces.join("") + plain.held, /[^\P{Cc}\n\t]/u)
    },
  },
  "git-rules": {
    seeds: [IGNORE_RULES, '*.bin filter=lfs\n[attr]a ident\r\n"b c" working-tree-encoding=UTF-16'],
    parse: (bytes) => {
      for (const name of [".gitignore", ".gitattributes"]) saved(join(scratch, name), bytes)
      const tree = new WorkTree(scratch, undefined, [])
      return tree.ignores(
        tree.enter("", tree.excluded, () => true),
        "a/b/c.log",
        false,
      )
    },
    cost: 40,
  },
  "search-patterns": {
    seeds: ["^(a|b\\.c)+[^\\n[:alpha:]]{1,3}$", "a\\.b\\(c"],
    parse: async (bytes, dice) => {
      const line = "ab.c1 a.b(c"
      const agrees = (pattern) => {
        assert.equal(pattern.find(line, 0) !== undefined, pattern.test(line))
        assert.ok(pattern.mayMatch(Buffer.from(`x\n${line}\n`)) || !pattern.test(line))
      }
      const request = { pattern: String(bytes), literal: dice.chance(20), ignoreCase: dice.chance(20) }
      await run(Effect.scoped(Effect.map(compilePattern(request), agrees)))
    },
    error: tagged("WorkspaceError"),
    cost: 10,
  },
  images: {
    seeds: Object.values(IMAGES),
    parse: (bytes) => Object.keys(IMAGES).map((name) => isWholeImage(`image/${name}`, bytes)),
  },
  "permission-rules": {
    seeds: ["Shell(git:log *)", "Read(~/a/**/*.{pem,key})", "Write([id]/*)", "WebFetch(https://*.a.test/)", "Mcp(a:b)"],
    parse: (bytes) =>
      run(Effect.fromResult(parseToken(String(bytes), { list: "deny", file: undefined, base: scratch }))),
    error: (error) => typeof error === "string",
    cost: 4,
  },
  "permission-files": {
    seeds: [{ permissions: { allow: ["Shell(ls)", "Mcp(a:*)"], deny: ["Read(.env*)"] } }],
    parse: (bytes) => run(parseLists({ file: "fuzz", base: scratch }, String(bytes))),
    error: tagged("AgentError"),
    cost: 30,
  },
  hooks: {
    seeds: [
      {
        version: 1,
        hooks: {
          preToolUse: [{ command: "./guard.sh", matcher: "Shell|Write", timeout: 5, failClosed: true }],
          stop: [
            { command: "npm test", loop_limit: null },
            { type: "prompt", prompt: "Done?" },
          ],
          sessionStart: [{ command: "true" }],
        },
      },
    ],
    parse: (bytes) => run(parseHooks("fuzz", String(bytes))),
    error: tagged("AgentError"),
    cost: 10,
  },
  "hook-answers": {
    seeds: [
      { permission: "ask", user_message: "Sure?", updated_input: { command: "ls" } },
      'noise\n{"continue":false}',
    ],
    parse: (bytes) => {
      readHookAnswer(0, String(bytes), "")
      assert.equal(readHookAnswer(2, String(bytes), "").permission, "deny")
    },
    cost: 10,
  },
  "command-lines": {
    seeds: [
      "A=1 sudo -u me env -S 'ls -l' | xargs -I{} sh -c \"echo $(date) `id`\" >out 2>&1 &",
      "for a in *.{b,c}; do find . -exec cat {} \\; ; done; f() { [[ -f ${a:-$'\\x41'} ]] && ((i++)); }",
      "cat <<E <(ls)\n$x\nE\ncase $a in b) eval 'ls';; esac; if timeout 5 ls; then :; fi",
    ],
    parse: (bytes) => readCommandLine(String(bytes)),
    cost: 4,
  },
  trust: {
    seeds: [jsonFixture("tools/test/permissions/fixtures/trust-1.json")],
    parse: (bytes) =>
      run(
        Effect.andThen(
          Effect.sync(() => saved(join(data, "trust.json"), bytes)),
          trusted,
        ),
      ),
    error: tagged("AgentError"),
    cost: 50,
  },
  "git-index": {
    seeds: [gitIndex(2), gitIndex(4)],
    parse: (bytes, dice) => {
      const index = new GitIndex(saved(join(scratch, "index"), bytes), dice.pick(["sha1", "sha1", "sha256"]))
      return [
        index.tracks("a"),
        index.below("a/"),
        index.positionOf("a/c", { size: 0, ino: 0, mtimeMs: 0, ctimeMs: 0 }),
      ]
    },
    cost: 10,
  },
  "git-config": {
    seeds: ['[core]\r\n\thooksPath = "a \\"b" c\\\n d ; note\n[includeIf "gitdir:~/a]"] path = ~/b # note'],
    parse: (bytes) => parseSettings(String(bytes)),
    cost: 2,
  },
  "undo-states": {
    seeds: [undoFixture("states/e396251a-46fa-4a78-bba1-64a09640c304")],
    // The store takes whatever `decode` throws for a lost state. One that it accepts must be fit for use.
    parse: async (bytes) => {
      const state = await run(Effect.try(() => UndoState.decode(bytes)))
      return [UndoState.compare(UndoState.EMPTY, state), UndoState.placesIn(state), UndoState.encode(state)]
    },
    error: tagged("UnknownError"),
    cost: 4,
  },
  "undo-turns": {
    seeds: [JSON.parse(undoFixture("turns/d23f331f-391b-410f-afb3-082fd68e73f8.json"))],
    parse: (bytes) => run(Schema.decodeEffect(Schema.fromJsonString(TurnRecord))(String(bytes))),
    error: tagged("SchemaError"),
    cost: 30,
  },
  "mcp-config": {
    seeds: [
      { mcpServers: { a: { command: "a", args: ["${workspaceFolder}", 1], env: { B: "${env:A}${C:-d}" }, cwd: "e" } } },
      {
        servers: { b: { url: "http://${A}", headers: { c: "${input:k}" }, type: "sse" } },
        inputs: [{ id: "k", default: "" }],
      },
    ],
    parse: (bytes) => run(McpConfig.parse(String(bytes), "fuzz", { env: { A: "a" } })),
    error: tagged("AgentError"),
    cost: 15,
  },
  "mcp-lists": {
    seeds: [
      { tools: [{ name: "a", inputSchema: { type: "object", required: ["b"] }, annotations: { readOnlyHint: true } }] },
      { resources: [{ uri: "a://b", name: "b", mimeType: "text/plain" }], nextCursor: "c" },
    ],
    parse: (bytes) => mendLists({ jsonrpc: "2.0", id: 1, result: { ...JSON.parse(String(bytes)) } }, () => {}),
    error: (error) => error instanceof SyntaxError,
    cost: 5,
  },
  "mcp-lines": {
    seeds: [`{"id":1}\r\n\né\n${"x".repeat(60)}\n{}\n`],
    parse: (bytes, dice) => {
      const lines = new Lines(60)
      const read = halves(bytes, dice).flatMap((half) => [...lines.push(half)])
      const expected = bytes.toString("latin1").split("\n").slice(0, -1)
      assert.deepEqual(
        read.filter(({ _tag }) => _tag !== "Overflow").map(({ text }) => text),
        expected.map((line) => (line.length > 60 ? undefined : String(Buffer.from(line, "latin1")))),
      )
    },
    cost: 5,
  },
  scenarios: {
    seeds: [Recording.toScenario(await run(Recording.fromText(JSON.stringify(recording), "seed")))],
    parse: (bytes) => run(UserJson.decode(Scenario, "fuzz", String(bytes))),
    error: tagged("AgentError"),
    cost: 20,
  },
  recordings: {
    seeds: endings.map((ending, index) => ({
      ...recording,
      attempts: [{ frames: frames.slice(3 + index * 3, 5 + index * 3), ending }],
    })),
    parse: async (bytes) => {
      const read = await run(Recording.fromText(String(bytes), "fuzz"))
      return [Recording.inspect(read), Recording.toScenario(read)]
    },
    error: tagged("HarnessError"),
    cost: 10,
  },
  counterexamples: {
    seeds: ["v1", "v2"].map((version) => jsonFixture(`harness/test/fixtures/counterexample-${version}.json`)),
    parse: (bytes) => run(Counterexample.fromText(String(bytes), "fuzz")),
    error: tagged("HarnessError"),
    cost: 20,
  },
  "client-output": {
    seeds: [{ type: "text", text: "a", id: 1, name: "b" }],
    parse: (bytes) => new Output().readStdout(`${bytes}\n`, ["text"]),
    cost: 10,
  },
  "chat-completions": request(readChat, {
    model: "m",
    messages: [
      { role: "system", content: "a" },
      { role: "user", content: [{ type: "image_url", image_url: { url: `data:image/png;base64,${PNG}` } }] },
      { role: "assistant", content: null, tool_calls: [{ id: "c", type: "function", function: call }] },
      { role: "tool", tool_call_id: "c", content: [{ type: "text", text: "b" }] },
    ],
    tools: [{ type: "function", function: { name: "f", parameters: { type: "object" } } }],
    tool_choice: { type: "function", function: { name: "f" } },
    response_format: { type: "json_schema", json_schema: { name: "n", schema: { type: "object" } } },
    stop: ["x"],
    stream: true,
  }),
  responses: request(readResponses, {
    model: "m",
    instructions: "a",
    input: [
      { role: "user", content: [{ type: "input_image", image_url: `data:image/png;base64,${PNG}` }] },
      { type: "function_call", call_id: "c", ...call },
      { type: "function_call_output", call_id: "c", output: "b" },
      { type: "custom_tool_call", call_id: "d", name: "g", input: "e" },
    ],
    tools: [{ type: "function", name: "f", parameters: {} }, { type: "custom", name: "g" }, { type: "web_search" }],
    text: { format: { type: "json_object" } },
    reasoning: { effort: "low" },
    stream: true,
  }),
  messages: request(countTokens, {
    model: "m",
    max_tokens: 9,
    system: [{ type: "text", text: "a" }],
    messages: [
      { role: "user", content: [{ type: "image", source: { type: "base64", media_type: "image/png", data: PNG } }] },
      { role: "assistant", content: [{ type: "tool_use", id: "c", name: "f", input: { a: 1 } }] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: "c", content: "b", is_error: true }] },
    ],
    tools: [{ name: "f", input_schema: { type: "object" } }],
    tool_choice: { type: "any" },
    thinking: { type: "enabled", budget_tokens: 1024 },
  }),
  "database-url": {
    seeds: ["postgres://me:p%40ss@[::1]:5432/db?sslmode=verify-full&ssl=1", "postgresql://me:é@:1/db?host=/run/a"],
    parse: (bytes) => run(resolveParameters(String(bytes))),
    error: (error) => typeof error.why === "string",
    cost: 20,
  },
  "chat-history": {
    seeds: [1, 2].map((version) => fixture(`cli/test/fixtures/chat-history-${version}.jsonl`)),
    parse: async (bytes) => {
      saved(join(data, "chat-history.jsonl"), bytes)
      assert.ok((await run(loadHistory)).every((text) => typeof text === "string"))
    },
    cost: 50,
  },
  "front-matter": {
    seeds: [
      '---\ndescription: >\n  a: b\nglobs: ["*.{a,b}", c]\nalwaysApply: true\n---\nd',
      "---\npaths:\n- 'a' # b\n---",
    ],
    parse: (bytes) => {
      for (const parse of [FrontMatter.parseRule, FrontMatter.parseSkill]) {
        const { when, globs } = parse(String(bytes))
        assert.equal(when === "files", globs.length > 0)
      }
    },
    cost: 10,
  },
  mentions: {
    seeds: ['/a @b.ts, (@"c d") `@e`\n```\n@f\n```'],
    parse: (bytes) => assert.ok(mentionsIn(String(bytes)).every(({ spellings }) => !spellings.includes(""))),
    cost: 5,
  },
  "remote-urls": {
    seeds: ["https://a:b@c/d?e=f", "git@a:b/c.git"],
    parse: (bytes) => assert.doesNotMatch(withoutCredentials(String(bytes)) ?? "", /[@?#]/),
    cost: 5,
  },
  "chat-commands": { seeds: ["/model a", "/undo", "/exit now"], parse: (bytes) => readLine(String(bytes)), cost: 5 },
  "chat-markdown": {
    seeds: ["# a\n\n- [x] **b** &#27;\n  1. `c`\n\n| d | e |\n|-|-:|\n| [f](g) |\n> h\n```js\ni\n```\n<j>"],
    parse: (bytes, dice) => {
      const stream = new MarkdownStream(
        (_, text) => text,
        () => 20,
      )
      const lines = halves(String(bytes), dice).flatMap((half) => [...stream.write(half), ...stream.pending])
      assert.doesNotMatch([...lines, ...stream.end()].join(""), /(?![\n\t])\p{Cc}/u)
    },
    cost: 100,
  },
  "chat-answers": {
    seeds: ["1, 2", "2 or so"],
    parse: (bytes) => readAnswer({ id: "q", options: [{ id: "a" }, { id: "b" }], allowsMultiple: true }, String(bytes)),
    cost: 10,
  },
  pastes: {
    seeds: ["a\r\n\t$& [paste 1: 2 lines]", "[paste 1: 1 line]"],
    parse: (bytes) => {
      const pastes = new Pastes()
      assert.equal(pastes.unfold(pastes.fold(String(bytes))), String(bytes).replace(/\r\n?/g, "\n"))
    },
    cost: 10,
  },
  flags: {
    seeds: ["run --json --timeout=5s --model a -- -b", "check --seed 1 -- a b", "help serve -h"],
    parse: (bytes) => Usage.parse(String(bytes).split(" ")),
    cost: 10,
  },
  "terminal-text": {
    seeds: ["a\x1b[31mb\x1b]8;;c\x07d\u202E\r\n\x9b2J"],
    parse: (bytes) => assert.doesNotMatch(clean(String(bytes)), /(?![\n\t])[\p{Cc}\u202E]/u),
    cost: 4,
  },
}
