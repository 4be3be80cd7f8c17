/** Effects as Promises and Streams as async iterators. An abort or a close is always a rejection, never a quiet end. */
import type { AgentError } from "@caretwire/agent/AgentError"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Layer from "effect/Layer"
import * as ManagedRuntime from "effect/ManagedRuntime"
import * as Stream from "effect/Stream"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"

export interface Cursor<A> extends AsyncIterableIterator<A> {
  /** Unlike a generator's, it does not wait behind a `next` that is pending. */
  return(): Promise<IteratorResult<A>>
}

/** The Layer is built at the first call. */
export class Bridge<R> {
  readonly #runtime: ManagedRuntime.ManagedRuntime<R, AgentError>
  readonly #cursors = new Set<() => Promise<unknown>>()
  #closing: Promise<void> | undefined

  constructor(layer: Layer.Layer<R, AgentError>) {
    this.#runtime = ManagedRuntime.make(layer)
  }

  #throwIfStopped(signal: AbortSignal | undefined): void {
    signal?.throwIfAborted()
    if (this.#closing !== undefined) throw invalidInput("The client is closed. Create another to go on.")
  }

  async run<A, E>(effect: Effect.Effect<A, E, R>, signal?: AbortSignal): Promise<A> {
    this.#throwIfStopped(signal)
    const exit = await this.#runtime.runPromiseExit(effect, { signal })
    if (Exit.isSuccess(exit)) return exit.value
    this.#throwIfStopped(signal)
    throw Cause.squash(exit.cause)
  }

  /** Starts at the first `next`. An abort or a close cancels the stream even while nobody reads it. */
  iterate<A, E>(stream: Stream.Stream<A, E, R>, signal?: AbortSignal): Cursor<A> {
    const provided = Effect.map(this.#runtime.contextEffect, (context) => Stream.provideContext(stream, context))
    const source = Stream.toAsyncIterable(Stream.unwrap(provided))[Symbol.asyncIterator]()
    let isOver = false

    const cancel = async (): Promise<void> => {
      signal?.removeEventListener("abort", cancel)
      await source.return?.()
      this.#cursors.delete(cancel)
    }
    const end = async (): Promise<IteratorResult<A>> => {
      isOver = true
      await cancel()
      return { done: true, value: undefined }
    }
    const next = async (): Promise<IteratorResult<A>> => {
      if (isOver) return end()
      try {
        this.#throwIfStopped(signal)
        if (!this.#cursors.has(cancel)) signal?.addEventListener("abort", cancel)
        this.#cursors.add(cancel)
        const result = await source.next()
        if (!result.done) return result
        this.#throwIfStopped(signal)
        return await end()
      } catch (error) {
        await end()
        throw error
      }
    }
    const cursor: Cursor<A> = { next, return: end, [Symbol.asyncIterator]: () => cursor }
    return cursor
  }

  /** Cancels what runs and releases the Layer. It can be called again. */
  close(): Promise<void> {
    return (this.#closing ??= Promise.all([...this.#cursors].map((cancel) => cancel())).then(() =>
      this.#runtime.dispose(),
    ))
  }
}
