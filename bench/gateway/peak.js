/** The most memory that the server's process ever holds under one of the host's jobs. */
import { setTimeout as sleep } from "node:timers/promises"
import { cpuOf } from "../tasks.js"
import { startHost } from "./host.js"
import { servers } from "./servers.js"

const IDLE_MS_PER_SECOND = 30

export default async ({ target, job, size }) => {
  const run = startHost(await servers.gateway(target))
  return async () => {
    await run(job, { size })
    // Stalled answers go on filling buffers after the host has done its part.
    while ((await cpuOf(() => sleep(1000))) > IDLE_MS_PER_SECOND);
    return process.resourceUsage().maxRSS / 1024
  }
}
