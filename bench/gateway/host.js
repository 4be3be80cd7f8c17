/** Starts the host in a process of its own, so that only the server is measured. */
import { fork } from "node:child_process"
import { once } from "node:events"
import { KEY } from "./servers.js"

/** Gives the function that runs one of `hostProcess.js`'s jobs to its end. */
export const startHost = (url) => {
  const child = fork(new URL("hostProcess.js", import.meta.url), [url, KEY])
  child.once("exit", () => process.exit(1))
  return async (job, options) => {
    child.send({ job, options })
    await once(child, "message")
  }
}
