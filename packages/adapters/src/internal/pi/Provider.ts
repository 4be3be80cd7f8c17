/** The provider `cursor` for one pi session: its turns, its login and its model list. */
import * as Catalog from "@caretwire/agent/Catalog"
import { Models } from "@caretwire/agent/Models"
import type * as NodeAgent from "@caretwire/agent/NodeAgent"
import { Credentials } from "@caretwire/auth/Credentials"
import type * as Pi from "@earendil-works/pi-ai"
import type { ProviderConfig } from "@earendil-works/pi-coding-agent"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type { Bridge } from "../Bridge.ts"
import * as HostStep from "@caretwire/agent/shared/HostStep"
import * as Auth from "./auth.ts"
import { type Environment, openBridge, settingsIn, tokenOr } from "./environment.ts"
import { toModels, wireId } from "./models.ts"
import { type Events, Reply } from "./Reply.ts"
import { limitsOf, toHostCall } from "./request.ts"

/** pi's `ProviderConfig`, with the context of either pi or Atomic. */
export interface Config extends Omit<ProviderConfig, "streamSimple"> {
  streamSimple?(model: Pi.Model<Pi.Api>, context: Pi.Context, options?: Pi.SimpleStreamOptions): Events
}

export class Provider {
  readonly #options: NodeAgent.Options
  readonly #publish: (config: Config) => void
  readonly #windows = new Map<string, number>()
  /** One for each set of variables that pi has given, since they say where and how to connect. */
  readonly #bridges = new Map<string, Bridge<NodeAgent.Services>>()
  #catalog = Catalog.bundled
  #hostRefreshes = false

  constructor(options: NodeAgent.Options, publish: (config: Config) => void) {
    this.#options = options
    this.#publish = publish
  }

  /** Opened on demand, since a host may go on to another session after a shutdown. */
  #open(environment?: Environment): Bridge<NodeAgent.Services> {
    const settings = settingsIn(environment)
    const key = JSON.stringify(settings)
    const bridge = this.#bridges.get(key) ?? openBridge(this.#options, settings)
    this.#bridges.set(key, bridge)
    return bridge
  }

  register(): void {
    this.#publish({
      name: "Cursor (unofficial)",
      api: "cursor-agent",
      // pi requires one and only shows it. The transport reads its own settings.
      baseUrl: String(this.#options.baseUrl ?? (process.env.CURSOR_BASE_URL || "https://api2.cursor.sh")),
      apiKey: "$CURSOR_ACCESS_TOKEN",
      models: toModels(this.#catalog, this.#windows, this.#options.defaults),
      refreshModels: (context) => this.#refreshModels(context),
      streamSimple: (model, context, options = {}) => {
        const reply = new Reply(model)
        this.#answer(reply, model, context, options).catch((error: unknown) =>
          reply.fail(error, options.signal?.aborted ? "aborted" : "error"),
        )
        return reply
      },
      oauth: {
        name: "Cursor (unofficial)",
        isSubscription: true,
        login: async (callbacks) => {
          const stored = await this.#open().run(Auth.login(callbacks), callbacks.signal)
          void this.discover(async () => stored.access)
          return stored
        },
        refreshToken: (stored, signal) => this.#open().run(Auth.refresh(stored), signal),
        getApiKey: (stored) => stored.access,
      },
    })
  }

  async #answer(reply: Reply, model: Pi.Model<Pi.Api>, context: Pi.Context, options: Pi.SimpleStreamOptions) {
    const bridge = this.#open(options.env)
    const id = wireId(this.#catalog, model.id, options.reasoning)
    const call = await toHostCall({ ...limitsOf(options, this.#options.defaults), model: id }, model, context, options)
    const step = Stream.provideContext(HostStep.stream(call), Auth.contextOf(tokenOr(options.apiKey, options.env)))
    let hasStarted = false
    for await (const part of bridge.iterate(step, options.signal)) {
      if (!hasStarted) {
        hasStarted = true
        await options.onResponse?.({ status: 200, headers: {} }, model)
        reply.start()
      }
      await options.onProviderStreamEvent?.(part, model)
      if (part.type === "finish") this.#learnWindow(model.id, part.usage.contextLimit)
      reply.add(part)
    }
  }

  #learnWindow(id: string, contextLimit: number | undefined): void {
    if (contextLimit === undefined || contextLimit === this.#windows.get(id)) return
    this.#windows.set(id, contextLimit)
    this.register()
  }

  async #load(
    bridge: Bridge<NodeAgent.Services>,
    token: string,
    from: "disk" | "cache" | "service",
    signal?: AbortSignal,
  ): Promise<void> {
    const load = Effect.gen(function* () {
      const [models, credentials] = [yield* Models, yield* Credentials]
      if (from !== "disk") return yield* models.list({ refresh: from === "service" })
      return yield* models.known((yield* credentials.token).account)
    })
    this.#catalog = await bridge.run(Effect.provideContext(load, Auth.contextOf(token)), signal)
  }

  /** pi calls this without the network at start-up, and with it in the background. */
  async #refreshModels({ credential, allowNetwork, force, signal }: Pi.RefreshModelsContext) {
    this.#hostRefreshes = true
    const environment = credential?.type === "api_key" ? credential.env : undefined
    const token = tokenOr(credential?.type === "oauth" ? credential.access : credential?.key, environment)
    const from = !allowNetwork ? "disk" : force ? "service" : "cache"
    if (token.trim() !== "") await this.#load(this.#open(environment), token, from, signal)
    return toModels(this.#catalog, this.#windows, this.#options.defaults)
  }

  /** For a host that never calls `refreshModels`. Nobody waits for it, so after a failure the list stays as it is. */
  async discover(findToken: () => Promise<string | undefined>): Promise<void> {
    if (this.#hostRefreshes) return
    const bridge = this.#open()
    try {
      const token = tokenOr(await findToken())
      await this.#load(bridge, token, process.env.PI_OFFLINE ? "disk" : "cache")
      this.register()
    } catch {
      // The next turn reports a missing or refused login where the user sees it.
    }
  }

  async close(): Promise<void> {
    const bridges = [...this.#bridges.values()]
    this.#bridges.clear()
    await Promise.all(bridges.map((bridge) => bridge.close()))
  }
}
