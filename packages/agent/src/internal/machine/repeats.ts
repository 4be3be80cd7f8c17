/**
 * Which calls are repeats. Some models number their calls afresh in each batch, so a known id does not make one. A call
 * is a repeat if its tool and all its arguments are equal too, and the first is still open, or is from an earlier Run,
 * or no other call came in between. Any other call gets an id of its own.
 */
import { isDeepStrictEqual } from "node:util"
import * as HashMap from "effect/HashMap"
import * as Option from "effect/Option"
import type { JsonObject } from "effect/Schema"
import * as Struct from "effect/Struct"
import { digest } from "../digest.ts"
import { safeCallId } from "../history.ts"
import type { KnownCall } from "./callTypes.ts"
import type { TurnState } from "./types.ts"

/** A call as the service asks for it. */
export interface Asked {
  readonly wireId: string
  readonly name: string
  readonly args: JsonObject
  /** If false, it may lack the arguments that only the first call's announcement carried. */
  readonly wasAnnounced?: boolean
}

export interface Identity {
  /** The call that it repeats. */
  readonly repeated: KnownCall | undefined
  /** The id that it has if it is a new call. */
  readonly freshId: string
}

export const identify = (turn: TurnState, asked: Asked): Identity => {
  const first = safeCallId(asked.wireId)
  let repeated: KnownCall | undefined
  for (let count = 1; ; count++) {
    const id = count === 1 ? first : safeCallId(`${asked.wireId}_${count}`)
    const known = Option.getOrUndefined(HashMap.get(turn.calls, id))
    if (known === undefined) return { repeated, freshId: id }
    const mayRepeat =
      known.settlement === undefined || known.attempt < turn.attempt || known.position === turn.callCount
    if (mayRepeat && isEqual(known, asked)) repeated = known
  }
}

const isEqual = ({ call, announcedOnly }: KnownCall, { name, args, wasAnnounced }: Omit<Asked, "wireId">): boolean =>
  call.name === name &&
  isDeepStrictEqual(call.args, wasAnnounced ? args : { ...Struct.pick(call.args, announcedOnly), ...args })

/**
 * An id for a request that came without one. `request` tells it from the others of its Run. After a resume, it gets the
 * id of an equal call in the batch that the break cut off. An older call does not count: a model runs a test again.
 */
export const madeUpId = (turn: TurnState, request: string, asked: Pick<Asked, "name" | "args">): string => {
  const { config, attempt, batchStart } = turn
  const [cutOff] = (attempt === 1 ? [] : HashMap.toValues(turn.calls))
    .filter((known) => known.attempt < attempt && known.position >= batchStart && isEqual(known, asked))
    .sort((a, b) => a.position - b.position)
  return cutOff?.call.id ?? `call_${digest(`${config.seed}:${attempt}:${request}`).slice(0, 24)}`
}
