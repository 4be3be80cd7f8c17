/** Loaded before a command. At the exit it reports the CPU of the whole process, and of all since its first socket. */
import { subscribe } from "node:diagnostics_channel"
import { writeSync } from "node:fs"

const millis = ({ user, system }) => (user + system) / 1000

let atConnect
subscribe("net.client.socket", () => (atConnect ??= millis(process.cpuUsage())))

process.on("exit", () => {
  const total = millis(process.cpuUsage())
  writeSync(3, JSON.stringify({ process: total, turn: total - atConnect }))
})
