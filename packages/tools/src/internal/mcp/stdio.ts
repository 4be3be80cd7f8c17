/**
 * The stdio transport. The official one signals only the process that it started, which misses a server behind `npx` or
 * a shell, and it closes the connection at a message that is too large.
 */
import * as NodeChildProcessSpawner from "@effect/platform-node/NodeChildProcessSpawner"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as NodePath from "@effect/platform-node/NodePath"
import { deserializeMessage, type JSONRPCMessage, type RequestId, type Transport } from "@modelcontextprotocol/client"
import { getDefaultEnvironment, StdioClientTransport } from "@modelcontextprotocol/client/stdio"
import type * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Layer from "effect/Layer"
import * as ChildProcess from "effect/process/ChildProcess"
import * as Queue from "effect/Queue"
import * as Result from "effect/Result"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { tooLarge } from "./errors.ts"
import { failureOf } from "./failure.ts"
import { type Line, Lines } from "./Lines.ts"
import type { LocalServer } from "./Server.ts"

/** How long a server has to end by itself: after its input ends, and again after SIGTERM. */
const GRACE = "1 second"
const LEADING_ID = /^\s*\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"id"\s*:\s*(\d+)/
const TRAILING_ID = /"id"\s*:\s*(\d+)\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?\}\s*$/

/** Without these, a server behind a company's proxy can neither be installed nor reach anything. */
const NETWORK_VARIABLE =
  /^((https?|all|no)_proxy|node_(extra_ca_certs|use_env_proxy|use_system_ca)|ssl_cert_(file|dir)|(requests|curl|aws)_ca_bundle|git_ssl_cainfo|(pip|deno)_cert|uv_native_tls|npm_config_(proxy|https_proxy|noproxy|cafile))$/i

/** Programs differ in which letter case they read first, so the server's own value replaces ours in both. */
export const variablesFor = ({ env = {} }: LocalServer): Record<string, string> => {
  const own = new Set(Object.keys(env).map((name) => name.toLowerCase()))
  const inherited = Object.entries(process.env).flatMap(([name, value]) =>
    value !== undefined && NETWORK_VARIABLE.test(name) && !own.has(name.toLowerCase()) ? [[name, value] as const] : [],
  )
  return { ...Object.fromEntries(inherited), ...env }
}

const spawner = Layer.provide(NodeChildProcessSpawner.layer, [NodeFileSystem.layer, NodePath.layer])

class LineTransport implements Transport {
  onmessage: Transport["onmessage"]
  onclose: Transport["onclose"]
  readonly #input: Queue.Queue<Uint8Array, Cause.Done>
  readonly #limit: number
  readonly #pending = new Set<unknown>()
  #isClosed = false

  constructor(input: Queue.Queue<Uint8Array, Cause.Done>, limit: number) {
    this.#input = input
    this.#limit = limit
  }

  async start(): Promise<void> {}

  async send(message: JSONRPCMessage): Promise<void> {
    if (this.#isClosed) throw new Error("Connection closed")
    if ("method" in message && "id" in message) this.#pending.add(message.id)
    else if ("method" in message) this.#pending.delete(message.params?.["requestId"])
    Queue.offerUnsafe(this.#input, Buffer.from(`${JSON.stringify(message)}\n`))
  }

  async close(): Promise<void> {
    if (this.#isClosed) return
    this.#isClosed = true
    Queue.endUnsafe(this.#input)
    this.onclose?.()
  }

  receive(line: Line): void {
    if (line._tag === "Overflow")
      return this.#pending.size === 1 ? this.#fail(undefined, tooLarge(this.#limit)) : undefined
    if (line._tag === "Dropped") return this.#fail(idOf(line.head, line.tail), tooLarge(this.#limit))
    const message = Result.try(() => deserializeMessage(line.text.trim()))
    if (Result.isSuccess(message)) return this.#deliver(message.success)
    // Any other line is the server's logging.
    const id =
      line.text.includes('"jsonrpc"') && !line.text.includes('"method"') ? idOf(line.text, line.text) : undefined
    if (id !== undefined) this.#fail(id, "The server's answer is not valid JSON-RPC.")
  }

  /** With no id, any waiting request may be the one whose answer was lost. */
  #fail(id: RequestId | undefined, reason: string): void {
    for (const waiting of this.#pending)
      if (typeof waiting === "number" && waiting === (id ?? waiting)) this.#deliver(failureOf(waiting, reason))
  }

  #deliver(message: JSONRPCMessage): void {
    if (!("method" in message)) this.#pending.delete(message.id)
    this.onmessage?.(message)
  }
}

const idOf = (head: string, tail: string): number | undefined => {
  const [, id] = LEADING_ID.exec(head) ?? TRAILING_ID.exec(tail) ?? []
  return id === undefined ? undefined : Number(id)
}

/** Starts the server in a process group of its own, which ends with the scope. */
export const openStdio = Effect.fnUntraced(function* (
  server: LocalServer,
  limit: number,
  onStderr: (text: string) => void,
): Effect.fn.Return<Transport, Error, Scope.Scope> {
  const { command, args = [], cwd } = server
  const env = variablesFor(server)
  // Node would throw, and quote the value, which may be a key.
  if ([command, cwd, ...args, ...Object.entries(env).flat()].some((text) => String(text).includes("\0")))
    return yield* Effect.fail(new Error("Its command or one of its variables holds a NUL character."))
  // On Windows `npx` is a batch file, and only the official transport can quote arguments for one.
  if (process.platform === "win32") {
    const options = { command, args: [...args], env, maxBufferSize: limit, ...(cwd && { cwd }) }
    const transport = new StdioClientTransport({ ...options, stderr: "pipe" })
    transport.stderr?.on("data", (bytes) => onStderr(String(bytes)))
    return transport
  }
  const input = yield* Queue.unbounded<Uint8Array, Cause.Done>()
  const options = { cwd, env: { ...getDefaultEnvironment(), ...env }, forceKillAfter: GRACE } as const
  const child = yield* Effect.provide(ChildProcess.make(command, args, options), spawner).pipe(
    // The platform's message would quote the arguments, which may hold a key.
    Effect.mapError(
      ({ reason }) => new Error(`${reason.method === "access" ? cwd : command} cannot be used (${reason._tag}).`),
    ),
  )
  const [transport, lines] = [new LineTransport(input, limit), new Lines(limit)]
  yield* Effect.forkScoped(Effect.ignore(Stream.run(Stream.fromQueue(input), child.stdin)))
  const logging = yield* Effect.forkScoped(
    Stream.runForEach(Stream.decodeText(child.stderr), (text) => Effect.sync(() => onStderr(text))),
  )
  const reading = Stream.runForEach(child.stdout, (chunk) =>
    Effect.sync(() => {
      for (const line of lines.push(chunk)) transport.receive(line)
    }),
  )
  const exited = Effect.ignore(child.exitCode)
  // A child of the server may hold its output open after it has gone.
  yield* Effect.raceFirst(Effect.ignore(reading), Effect.andThen(exited, Effect.sleep(GRACE))).pipe(
    Effect.andThen(Effect.timeoutOption(Fiber.await(logging), GRACE)),
    Effect.andThen(Effect.promise(() => transport.close())),
    Effect.forkScoped,
  )
  yield* Effect.addFinalizer(() =>
    Effect.andThen(Queue.end(input), Effect.timeoutOption(Effect.interruptible(exited), GRACE)),
  )
  return transport
})
