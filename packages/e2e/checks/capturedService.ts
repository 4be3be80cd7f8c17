/** A loopback server that plays given frames. It shares no code with the simulator, so neither can hide a fault of the other. */
import { EventEmitter, once } from "node:events"
import { createServer, type ServerHttp2Stream } from "node:http2"
import type { AddressInfo } from "node:net"
import { create, fromBinary, type MessageInitShape, toBinary } from "@bufbuild/protobuf"
import { AgentV1, Envelope } from "caretwire/protocol"

type ClientMessage = AgentV1.AgentClientMessage["message"]
export type ServerMessage = NonNullable<MessageInitShape<typeof AgentV1.AgentServerMessageSchema>["message"]>

/** The server's side of one Run. */
export class PlayedRun {
  readonly #stream: ServerHttp2Stream
  readonly #unread: Array<ClientMessage> = []
  readonly #arrivals = new EventEmitter().setMaxListeners(0)

  constructor(stream: ServerHttp2Stream) {
    this.#stream = stream
    const decoder = new Envelope.Decoder()
    stream.respond({ ":status": 200, "content-type": "application/connect+proto" })
    stream.on("data", (chunk: Buffer) => {
      decoder.push(chunk, (bytes, start, end) => {
        this.#unread.push(fromBinary(AgentV1.AgentClientMessageSchema, bytes.subarray(start, end)).message)
      })
      this.#arrivals.emit("message")
    })
  }

  send(message: Uint8Array | ServerMessage): void {
    const schema = AgentV1.AgentServerMessageSchema
    this.#stream.write(
      Envelope.encode([message instanceof Uint8Array ? message : toBinary(schema, create(schema, { message }))]),
    )
  }

  end(json: string): void {
    this.#stream.end(Envelope.encode([Buffer.from(json)], Envelope.END_STREAM))
  }

  /** Takes the first unread message that `pick` accepts, and waits for one if need be. */
  async take<A>(what: string, pick: (message: ClientMessage) => A | false): Promise<A> {
    const signal = AbortSignal.timeout(30_000)
    for (;;) {
      for (const [index, message] of this.#unread.entries()) {
        const picked = pick(message)
        if (picked === false) continue
        this.#unread.splice(index, 1)
        return picked
      }
      await once(this.#arrivals, "message", { signal }).catch(() => Promise.reject(new Error(`No ${what} came.`)))
    }
  }

  request(): Promise<AgentV1.AgentRunRequest> {
    return this.take("run request", (message) => message.case === "runRequest" && message.value)
  }

  /** Sends a blob request, and gives its answer. */
  blob(
    request: MessageInitShape<typeof AgentV1.KvServerMessageSchema> & { id: number },
  ): Promise<AgentV1.KvClientMessage> {
    this.send({ case: "kvServerMessage", value: request })
    return this.take(
      `answer to blob request ${request.id}`,
      ({ case: kind, value }) => kind === "kvClientMessage" && value.id === request.id && value,
    )
  }

  /** The first answer to an exec, once the client has closed that exec. Later answers are discarded. */
  async answerTo(id: number): Promise<AgentV1.ExecClientMessage> {
    const isAnswer = (message: ClientMessage): AgentV1.ExecClientMessage | false =>
      message.case === "execClientMessage" && message.value.id === id && message.value
    await this.take(
      `close of exec ${id}`,
      ({ case: kind, value }) =>
        kind === "execClientControlMessage" && value.message.case === "streamClose" && value.message.value.id === id,
    )
    const answer = await this.take(`answer to exec ${id}`, isAnswer)
    while (this.#unread.some(isAnswer)) await this.take("answer", isAnswer)
    return answer
  }
}

/** Runs `use` against a server that plays each Run with `play`. A failure of `play` ends the process. */
export const withService = async (
  play: (run: PlayedRun) => Promise<void>,
  use: (url: string) => Promise<void>,
): Promise<void> => {
  const plays: Array<Promise<void>> = []
  await using server = createServer().on("stream", (stream: ServerHttp2Stream, headers) => {
    // The client may reset a stream that it has finished with.
    stream.on("error", () => {})
    if (headers[":path"] === "/agent.v1.AgentService/Run") plays.push(play(new PlayedRun(stream)))
    else stream.resume().respond({ ":status": 404 }, { endStream: true })
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  await use(`http://127.0.0.1:${(server.address() as AddressInfo).port}`)
  await Promise.all(plays)
}
