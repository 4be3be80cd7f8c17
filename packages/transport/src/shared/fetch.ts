/** A `fetch` for servers other than the service. Node's own ignores proxy variables, and gives up after five minutes. */
import { type IncomingMessage, request } from "node:http"
import { Readable } from "node:stream"
import * as Effect from "effect/Effect"
import { dial } from "../internal/node/dial.ts"
import { proxyFor } from "../internal/node/proxy.ts"
import { trustWith } from "../internal/node/trust.ts"
import type { Options } from "../NodeTransport.ts"

export { isLoopback } from "../internal/url.ts"

const TCP_KEEP_ALIVE_MS = 30_000
const BODILESS = new Set([204, 205, 304])

const toResponse = (reply: IncomingMessage): Response => {
  const { statusCode: status = 0, headersDistinct } = reply
  const headers = Object.entries(headersDistinct).flatMap(([name, values = []]) => values.map((value) => [name, value]))
  if (!BODILESS.has(status)) return new Response(Readable.toWeb(reply), { status, headers })
  reply.resume()
  return new Response(null, { status, headers })
}

/** Each request has a connection of its own, and only its signal bounds it. Redirects are not followed. */
export const makeFetch = (
  options: Pick<Options, "proxy" | "ca">,
): ((url: string | URL, init?: RequestInit) => Promise<Response>) => {
  const trust = options.ca === undefined ? undefined : trustWith(options.ca)
  return async (url, init = {}) => {
    const target = new URL(url)
    const signal = init.signal ?? undefined
    const headers = { ...Object.fromEntries(new Headers(init.headers)), host: target.host }
    const body = Buffer.from(await new Response(init.body).arrayBuffer())
    const path = { target, proxy: proxyFor(target, options.proxy), trust }
    const socket = await Effect.runPromise(dial(path, ["http/1.1"]), { signal })
    socket.setKeepAlive(true, TCP_KEEP_ALIVE_MS)
    try {
      const line = { method: init.method, path: target.pathname + target.search }
      return toResponse(
        await new Promise((resolve, reject) =>
          request({ ...line, headers, signal, createConnection: () => socket }, resolve)
            .on("error", reject)
            .end(body),
        ),
      )
    } catch (error) {
      socket.destroy()
      throw error
    }
  }
}
