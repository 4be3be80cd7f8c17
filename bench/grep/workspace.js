import { monitorEventLoopDelay } from "node:perf_hooks"
import * as NodeWorkspace from "caretwire/tools/NodeWorkspace"
import * as Effect from "effect/Effect"
import { plant } from "./tree.js"

export default async ({ size, pattern, isEmbedded, measuresStall, target: { directory } }) => {
  const { root, check } = plant(directory, size)
  if (isEmbedded) process.env.PATH = ""
  const workspace = await Effect.runPromise(NodeWorkspace.make({ root }))
  return async () => {
    const delays = monitorEventLoopDelay({ resolution: 1 })
    if (measuresStall) delays.enable()
    const start = performance.now()
    const { files } = await Effect.runPromise(workspace.grep({ pattern }))
    const time = performance.now() - start
    delays.disable()
    check(files.flatMap(({ lines }) => lines).length)
    return measuresStall ? delays.max / 1e6 : time
  }
}
