/** pi can give a provider variables of its own, which outrank the process's. */
import * as NodeAgent from "@caretwire/agent/NodeAgent"
import * as ConfigProvider from "effect/ConfigProvider"
import * as Layer from "effect/Layer"
import { Bridge } from "../Bridge.ts"
import { credentials } from "./auth.ts"

export type Environment = Readonly<Record<string, string>>

/** The token is not among them, because each call brings its own. */
const SETTING = /^(CURSOR_(?!ACCESS_TOKEN$)|CARETWIRE_|(https?|all|no)_proxy$)/i

/** The variables that are our settings, in a fixed order. */
export const settingsIn = (environment: Environment = {}): Environment =>
  Object.fromEntries(
    Object.entries(environment)
      .filter(([name]) => SETTING.test(name))
      .sort(),
  )

export const openBridge = (options: NodeAgent.Options, settings: Environment): Bridge<NodeAgent.Services> =>
  new Bridge(
    Layer.provide(
      NodeAgent.layer({ ...options, credentials, proxyVariables: settings }),
      ConfigProvider.layer(ConfigProvider.fromEnvRecord({ ...process.env, ...settings })),
    ),
  )

export const tokenOr = (given: string | undefined, environment?: Environment): string =>
  given ?? environment?.CURSOR_ACCESS_TOKEN ?? process.env.CURSOR_ACCESS_TOKEN ?? ""
