/** Loaded before a command. At the exit it reports the CPU that the process has used since its first socket. */
import { subscribe } from "node:diagnostics_channel"
import { writeSync } from "node:fs"

const millis = ({ user, system }) => (user + system) / 1000

let atConnect
subscribe("net.client.socket", () => (atConnect ??= millis(process.cpuUsage())))

process.on("exit", () => writeSync(3, String(millis(process.cpuUsage()) - atConnect)))
