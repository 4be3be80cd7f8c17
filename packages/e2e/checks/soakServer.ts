/** The soak's simulator, in a process of its own so that the client's heap and timers can be judged alone. */
import * as LoopbackServer from "caretwire/simulator/LoopbackServer"
import type { Reply } from "caretwire/simulator/Scenario"

const { url, simulator, connections } = await LoopbackServer.start()
process.on("disconnect", () => process.exit())
process.on("message", (replies: ReadonlyArray<Reply>) => {
  simulator.add(...replies)
  const violations = simulator.runs().flatMap((run) => run.violations)
  process.send?.({ streams: simulator.openStreams(), connections: connections(), violations })
})
process.send?.({ url })
