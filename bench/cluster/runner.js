/** A runner in a process of its own. It names each turn that it begins, and stops with its parent. */
import * as Effect from "effect/Effect"
import { join } from "./join.js"

const agent = ({ conversation, id }) =>
  Effect.as(
    Effect.sync(() => process.send({ conversation, id })),
    {},
  )
const runtime = join(JSON.parse(process.argv[2]), { agents: { default: agent } })
process.on("disconnect", () => runtime.dispose())
await runtime.context()
process.send("ready")
