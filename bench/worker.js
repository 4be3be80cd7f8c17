/** A client's process. It serves one side of one workload, so that no client inherits another's heap or compiled code. */
import { Session } from "node:inspector/promises"
import { tasks } from "./tasks.js"

const { client, task, size, target } = JSON.parse(process.argv[2])
const { connect } = await import(`./clients/${client}.js`)
const inspector = new Session()

const commands = {
  sample: await tasks[task](await connect(target), size, target.directory),
  startProfile: async () => {
    inspector.connect()
    await inspector.post("Profiler.enable")
    await inspector.post("Profiler.setSamplingInterval", { interval: 200 })
    return inspector.post("Profiler.start")
  },
  stopProfile: async () => (await inspector.post("Profiler.stop")).profile,
}

process.on("disconnect", () => process.exit())
process.on("message", async (command) => process.send(await commands[command]()))
process.send("ready")
