/** The command line on a log of more than 2 GiB, and on an export that is too large for a string. */
import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import { createHash } from "node:crypto"
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { ConversationStore } from "caretwire/agent/ConversationStore"
import * as FileConversationStore from "caretwire/agent/FileConversationStore"
import * as Message from "caretwire/agent/Message"
import * as Effect from "effect/Effect"

const MIB = 2 ** 20
const BIN = fileURLToPath(new URL("../../../dist/cli/src/bin.js", import.meta.url))
const scratch = fs.mkdtempSync(join(tmpdir(), "caretwire-large-"))
process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true }))
const directory = join(scratch, "caretwire", "conversations")

/** The heap holds the largest conversation once, but not twice. No command here makes a request. */
const conversations = (...args: Array<string>): string => {
  const env = { XDG_DATA_HOME: scratch }
  const command = ["--max-old-space-size=900", BIN, "conversations", ...args, "--base-url", "http://127.0.0.1:9"]
  const { status, stdout, stderr } = spawnSync(process.execPath, command, { env, cwd: scratch, encoding: "utf8" })
  assert.equal(status, 0, stderr)
  return stdout
}

const replaceHistory = (messages: ReadonlyArray<Message.Message>): Promise<void> =>
  ConversationStore.use((store) => store.lease("a", "fail")).pipe(
    Effect.flatMap((lease) => lease.append({ at: 0, clearsMessages: true, messages, blobs: [] })),
    Effect.scoped,
    Effect.provide(FileConversationStore.layer({ directory })),
    Effect.runPromise,
  )

const digestOf = async (file: string): Promise<string> => {
  const hash = createHash("sha256")
  for await (const chunk of fs.createReadStream(join(scratch, file))) hash.update(chunk)
  return hash.digest("hex")
}

// A log that was never rewritten can have any amount of replaced history.
await replaceHistory([Message.user("x".repeat(MIB))])
const log = join(directory, fs.readdirSync(directory).join())
const appendEntry = (text: string, times: number): void => {
  const json = JSON.stringify({ at: 0, clearsMessages: true, messages: [Message.user(text)], blobs: [] })
  const line = Buffer.from(`${createHash("sha256").update(json).digest("hex").slice(0, 16)} ${json}\n`)
  for (let count = 0; count < times; count++) fs.appendFileSync(log, line)
}
appendEntry("x".repeat(MIB), 2100)
appendEntry("the last", 1)
assert.equal(conversations("show", "a"), "user:\n  the last\n")
await replaceHistory([Message.user("small")])
assert.ok(fs.statSync(log).size < 1000, "The log was not compacted.")
console.log("A log of 2,100 MiB was read and compacted.")

await replaceHistory(Array.from({ length: 560 }, (_, index) => Message.user(`${index}`.padEnd(MIB))))
conversations("export", "a", "first.json")
assert.ok(fs.statSync(join(scratch, "first.json")).size > 560 * MIB)
conversations("delete", "a")
conversations("import", "first.json")
conversations("export", "a", "second.json")
assert.equal(await digestOf("second.json"), await digestOf("first.json"))
console.log("An export of 560 MiB was imported, and exported again byte for byte.")
