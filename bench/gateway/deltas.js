/** The server's CPU for one streamed answer. */
import { cpuOf } from "../tasks.js"
import { startHost } from "./host.js"
import { servers } from "./servers.js"

export default async ({ server, target, protocol, reply, size }) => {
  const run = startHost(await servers[server](target))
  return () => cpuOf(() => run("deltas", { protocol, reply, size }))
}
