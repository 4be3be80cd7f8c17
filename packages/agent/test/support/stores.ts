import { mkdtempSync, rmSync } from "node:fs"
import { syncBuiltinESMExports } from "node:module"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { type Conversation, ConversationStore, FileConversationStore, Message } from "@caretwire/agent"
import { FileTokenStore, TokenStore } from "@caretwire/auth"
import { Context, Effect, Layer, Redacted } from "effect"

export const scratchFolder = Effect.acquireRelease(
  Effect.sync(() => mkdtempSync(join(tmpdir(), "caretwire-"))),
  (folder) => Effect.sync(() => rmSync(folder, { recursive: true, force: true })),
)

export const open = <E, R>(layer: Layer.Layer<ConversationStore.ConversationStore | TokenStore.TokenStore, E, R>) =>
  Effect.map(Layer.build(Layer.fresh(layer)), (context) => ({
    store: Context.get(context, ConversationStore.ConversationStore),
    login: Context.get(context, TokenStore.TokenStore),
  }))

export const openFiles = (directory: string) =>
  open(Layer.merge(FileConversationStore.layer({ directory }), FileTokenStore.layer({ directory })))

/** Replaces a function of a built-in module, for the code under test too, until the scope closes. */
export const patch = (module: object, name: string, wrap) =>
  Effect.acquireRelease(
    Effect.sync(() => {
      const original = module[name]
      module[name] = wrap(original)
      syncBuiltinESMExports()
      return original
    }),
    (original) =>
      Effect.sync(() => {
        module[name] = original
        syncBuiltinESMExports()
      }),
  )

export const systemError = (code: string) => Object.assign(new Error(code), { code })

export const entry = (text: string, more: Partial<Conversation.Entry> = {}): Conversation.Entry => ({
  at: Date.now(),
  messages: [Message.user(text)],
  blobs: [],
  ...more,
})

export const turnEntry = (id: string, status): Conversation.Entry =>
  entry("", { messages: [], turns: [{ id, status, startedAt: 1, updatedAt: 1, usage: { outputTokens: 0 } }] })

export const save = (store: ConversationStore.Service, name: string, ...entries: Array<Conversation.Entry>) =>
  Effect.scoped(Effect.flatMap(store.lease(name, "wait"), (lease) => Effect.forEach(entries, lease.append)))

export const texts = (store: ConversationStore.Service, name: string) =>
  Effect.map(store.read(name), (conversation) => conversation?.messages.map(Message.textOf))

export const tokens = (access: string, refresh = `refresh-${access}`): TokenStore.Tokens => ({
  accessToken: Redacted.make(access),
  refreshToken: Redacted.make(refresh),
})

export const reveal = (stored: TokenStore.Tokens | undefined) =>
  stored && [Redacted.value(stored.accessToken), Redacted.value(stored.refreshToken)]

export const reasonOf = <A, R>(effect: Effect.Effect<A, { readonly reason: { readonly _tag: string } }, R>) =>
  Effect.match(effect, { onFailure: (error) => error.reason._tag, onSuccess: () => "no failure" })
