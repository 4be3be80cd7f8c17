/** The servers that are measured. Each listens in this process, and gives its base URL. */
import { once } from "node:events"
import { createServer } from "node:http"
import { json } from "node:stream/consumers"
import { connect } from "../clients/floor.js"
import { TOKEN } from "../clients/request.js"

export const KEY = "bench"

/** Its modules are loaded late, so that the floor's process has none of them. */
const gateway = async ({ url }) => {
  const [{ NodeAgent }, { make }, { Effect, Layer, Redacted, Scope }] = await Promise.all(
    ["caretwire/agent", "caretwire/gateway/NodeGateway", "effect"].map((name) => import(name)),
  )
  // A retry would hide a fault in a figure.
  const agent = NodeAgent.layer({
    baseUrl: url,
    accessToken: TOKEN,
    proxy: false,
    modelCache: false,
    defaults: { retries: 0 },
  })
  const server = await Layer.build(agent).pipe(
    Effect.flatMap((services) => Effect.provideContext(make({ apiKey: Redacted.make(KEY) }), services)),
    Scope.provide(Scope.makeUnsafe()),
    Effect.runPromise,
  )
  return server.url
}

export const servers = {
  gateway,

  /** The floor client behind `node:http`, with no checks, errors or backpressure. It writes once for each read. */
  floor: async (target) => {
    const turn = await connect(target)
    const server = createServer(async (request, response) => {
      let pending = ""
      const flush = () => {
        if (pending !== "") response.write(pending)
        pending = ""
      }
      const add = (content) => {
        if (pending === "") queueMicrotask(flush)
        const choices = [{ index: 0, delta: { content }, logprobs: null, finish_reason: null }]
        pending += `data: ${JSON.stringify({ id: "chatcmpl-0", object: "chat.completion.chunk", created: 0, model: "m", choices })}\n\n`
      }
      await turn((await json(request)).messages[0].content, { add })
      flush()
      response.end()
    })
    await once(server.listen(0, "127.0.0.1"), "listening")
    return `http://127.0.0.1:${server.address().port}/v1`
  },
}
