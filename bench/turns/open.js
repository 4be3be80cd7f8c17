/** `Turns` and `Agent` on the benchmark's server. */
import { EmbeddedTurns, FileConversationStore, NodeAgent } from "caretwire/agent"
import { TokenStore } from "caretwire/auth"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as ManagedRuntime from "effect/ManagedRuntime"
import { ECHO, SYSTEM, TOKEN } from "../clients/request.js"

export const SETUP = { system: SYSTEM, tools: [{ ...ECHO, run: ({ text }) => Effect.succeed(text) }] }

export const open = (
  { url, directory },
  { setup = SETUP, turns = EmbeddedTurns.layer, conversations = FileConversationStore.layer({ directory }) } = {},
) =>
  ManagedRuntime.make(
    Layer.provideMerge(
      turns({ agents: { default: setup } }),
      NodeAgent.layer({
        baseUrl: url,
        accessToken: TOKEN,
        proxy: false,
        modelCache: false,
        stores: Layer.merge(conversations, TokenStore.layerMemory()),
        // A retry would hide a fault in a figure.
        defaults: { model: "composer-2.5", retries: 0 },
      }),
    ),
  )
