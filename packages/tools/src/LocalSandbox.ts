/** The `Sandbox` that a workspace uses by default: bubblewrap on Linux, and Seatbelt on macOS. */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import { ofThisMachine } from "./internal/sandbox/machine.ts"
import { Sandbox, type Service } from "./Sandbox.ts"

/**
 * This machine's sandbox. Nothing starts before its first use, and nothing of it outlives this process or keeps it
 * alive. It counts as working only after a probe has shown that it blocks a write and a read.
 *
 * ```ts
 * import * as NodeServices from "@effect/platform-node/NodeServices"
 * import { LocalSandbox } from "caretwire"
 * import * as Effect from "effect/Effect"
 *
 * export const status = LocalSandbox.make.pipe(
 *   Effect.flatMap((sandbox) => sandbox.status),
 *   Effect.provide(NodeServices.layer),
 * )
 * ```
 */
export const make: Effect.Effect<Service, never, ChildProcessSpawner> = Effect.suspend(() => ofThisMachine([]))

/** {@link make} as the `Sandbox` service. */
export const layer: Layer.Layer<Sandbox, never, ChildProcessSpawner> = Layer.effect(Sandbox, make)
