/** Carries a running call across Promises, so that a turn which a tool starts is bound to it as a subagent. */
import { AsyncLocalStorage } from "node:async_hooks"
import { Parent } from "@caretwire/agent/shared/Parent"
import * as Context from "effect/Context"

const storage = new AsyncLocalStorage<Context.Context<never> | undefined>()

/** Runs a callback of the fiber with this context. One that is no tool is inside no call, whatever woke its fiber. */
export const asCallbackOf = <A>(context: Context.Context<never>, body: () => A): A =>
  storage.run(Context.get(context, Parent) && context, body)

/** The context of the tool from which this code was reached, if any. */
export const callerContext = (): Context.Context<never> => storage.getStore() ?? Context.empty()
