/** A client's process. It serves one side of one workload, so that no client inherits another's heap or compiled code. */
import { Session } from "node:inspector/promises"
import { tasks } from "./tasks.js"

const side = JSON.parse(process.argv[2])
const inspector = new Session()

const prepare = async ({ module, client, task, size, target }) => {
  if (module !== undefined) return (await import(module)).default(side)
  const { connect } = await import(`./clients/${client}.js`)
  return tasks[task](await connect(target), size, target.directory)
}

const commands = {
  sample: await prepare(side),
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
