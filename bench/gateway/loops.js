/** How much the server's live heap grows for each tool loop, once its bounded memories are full. */
import { startHost } from "./host.js"
import { servers } from "./servers.js"

const ROUNDS = 12

export default async ({ target, size, isSmoke }) => {
  const run = startHost(await servers.gateway(target))
  const rounds = isSmoke ? 1 : ROUNDS
  const heapAfterRounds = async () => {
    for (let round = 0; round < rounds; round++) await run("loops", { size, calls: 2 })
    globalThis.gc()
    return process.memoryUsage().heapUsed
  }
  return async () => {
    const full = await heapAfterRounds()
    return Math.max(0, (await heapAfterRounds()) - full) / (rounds * size)
  }
}
