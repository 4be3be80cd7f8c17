/** Types into a background command. */
import { Caller, type InputRequest, type InputResult, type WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import type { Terminals } from "../commands/Terminals.ts"
import { failure } from "../errors.ts"

/** For one command in all, since it may never read what is typed. */
const MAX_TYPED_CHARS = 1024 ** 2

export const typeInto = Effect.fnUntraced(function* (
  terminals: Terminals,
  { id, text }: InputRequest,
): Effect.fn.Return<InputResult, WorkspaceError> {
  const terminal = terminals.find(id, yield* Caller)
  if (terminal === undefined) return yield* failure("NotFound", `There is no background command ${id}.`)
  const { ending, type, output } = terminal.command
  if (ending !== undefined) return yield* failure("InvalidRequest", `Background command ${id} has ended.`)
  if (type === undefined)
    return yield* failure("InvalidRequest", `Background command ${id} was started with its input closed.`)
  if (terminal.typed.length + text.length > MAX_TYPED_CHARS)
    return yield* failure("TooLarge", `At most ${MAX_TYPED_CHARS} characters can be typed into one command.`)
  const bytesBefore = Buffer.byteLength(output.text)
  terminal.typed += text
  type(text)
  return { bytesBefore }
})
