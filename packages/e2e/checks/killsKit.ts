/** What the kill check and the fleet check share: the turn that workers run, how they report, and what must be stored. */
import { type ChildProcess, spawn } from "node:child_process"
import { hash } from "node:crypto"
import { once } from "node:events"
import { writeSync } from "node:fs"
import { createInterface } from "node:readline"
import { fileURLToPath } from "node:url"
import { Agent } from "caretwire/agent/Agent"
import type { AgentError } from "caretwire/agent/AgentError"
import type { Service as Store } from "caretwire/agent/ConversationStore"
import { textOf } from "caretwire/agent/Message"
import type { Reply } from "caretwire/simulator/Scenario"
import * as Effect from "effect/Effect"

/** In [0, 1), and the same for the same labels. */
export const chance = (...labels: ReadonlyArray<string | number>): number =>
  hash("sha256", labels.join(), "buffer").readUInt32BE() / 2 ** 32

/** A turn of three saves: the call with a blob of this size, the result, and the answer. */
export const reply = (blobBytes: number): Reply => ({
  times: "always",
  steps: [
    { type: "blob", bytes: blobBytes },
    { type: "call", id: "call", name: "echo" },
    { type: "text", text: "answer {{call}}" },
    { type: "checkpoint" },
  ],
})

/** Unbuffered, so that no kill can lose a line. */
export const report = (...words: ReadonlyArray<string | number>): void => void writeSync(1, `${words.join(" ")}\n`)

export const runTurn = (conversation: string, prompt: string): Effect.Effect<void, AgentError, Agent> =>
  Effect.map(
    Agent.use((agent) =>
      agent.run({ conversation, prompt, tools: [{ name: "echo", run: () => Effect.succeed(prompt) }] }),
    ),
    () => report("turn", conversation, prompt),
  )

export interface Worker {
  readonly process: ChildProcess
  /** The exit code or the signal, once every line has been heard. */
  readonly ended: Promise<number | string>
}

/** Proxy and Cursor settings are not passed on, so a worker reaches nothing but what its arguments name. */
export const startWorker = (script: string, settings: unknown, hear: (words: Array<string>) => void): Worker => {
  const child = spawn(process.execPath, [...process.execArgv, fileURLToPath(new URL(script, import.meta.url))], {
    stdio: ["pipe", "pipe", "inherit"],
    env: { SETTINGS: JSON.stringify(settings), NODE_COMPILE_CACHE: process.env["NODE_COMPILE_CACHE"] },
  })
  createInterface(child.stdout).on("line", (line) => hear(line.split(" ")))
  return { process: child, ended: once(child, "close").then(([code, signal]) => signal ?? code) }
}

/** The turns that workers have seen finish. */
export class Ledger {
  readonly prompts = new Map<string, Array<string>>()
  count = 0

  add(conversation: string, prompt: string): void {
    this.prompts.set(conversation, [...(this.prompts.get(conversation) ?? []), prompt])
    this.count++
  }

  /** Each must be stored once, with its call, result and answer and nothing in between. */
  async problems(store: Store, conversation: string): Promise<Array<string>> {
    const stored = await Effect.runPromise(Effect.result(store.read(conversation)))
    if (stored._tag === "Failure") return [stored.failure.message]
    const transcript = (stored.success?.messages ?? [])
      .map((message) => `<${message.role}>${textOf(message)}\n`)
      .join("")
    return (this.prompts.get(conversation) ?? []).flatMap((prompt) => {
      const times =
        transcript.split(`<user>${prompt}\n<assistant>\n<tool>${prompt}\n<assistant>answer ${prompt}\n`).length - 1
      return times === 1 ? [] : [`the finished turn ${prompt} is stored ${times} times in ${conversation}`]
    })
  }
}

export const conclude = (problems: Iterable<string>): void => {
  const all = [...new Set(problems)]
  for (const problem of all.slice(0, 20)) console.error(`FAILED: ${problem}`)
  console.log(`${all.length} problems, in ${Math.round(process.uptime())} s.`)
  if (all.length > 0) process.exitCode = 1
}
