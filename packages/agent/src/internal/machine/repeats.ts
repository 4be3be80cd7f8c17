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
import type { KnownCall, ReusedId, Shape } from "./callTypes.ts"
import type { Draft } from "./draft.ts"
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

const NOT_REUSED: ReusedId = { count: 1, latest: HashMap.empty() }

const numbered = (wireId: string, count: number): string => safeCallId(count === 1 ? wireId : `${wireId}_${count}`)

export const identify = ({ turn }: Draft, asked: Asked): Identity => {
  const { wireId, name, args } = asked
  const find = (id: string): KnownCall | undefined => Option.getOrUndefined(HashMap.get(turn.calls, id))
  let { count, latest } = Option.getOrElse(HashMap.get(turn.reusedIds, wireId), () => NOT_REUSED)
  let freshId = numbered(wireId, count)
  // The last call seen is looked at again, since a read may have become an edit.
  for (let known = find(freshId); known !== undefined; known = find((freshId = numbered(wireId, ++count))))
    for (const shape of shapesOf(known)) latest = HashMap.set(latest, shape, freshId)
  if (count === 1) return { repeated: undefined, freshId }
  turn.reusedIds = HashMap.set(turn.reusedIds, wireId, { count: count - 1, latest })

  // Only the latest equal call counts. The result of an older one is stale.
  const [equal] = [false, true]
    .flatMap((isBare) => Option.toArray(HashMap.get(latest, [name, args, isBare])))
    .flatMap((id) => find(id) ?? [])
    .filter((known) => isEqual(known, asked))
    .sort((a, b) => b.position - a.position)
  return { repeated: equal && mayRepeat(turn, equal) ? equal : undefined, freshId }
}

const shapesOf = ({ call: { name, args }, announcedOnly }: KnownCall): ReadonlyArray<Shape> => {
  const whole: Shape = [name, args, false]
  return announcedOnly.length === 0 ? [whole] : [whole, [name, Struct.omit(args, announcedOnly), true]]
}

const mayRepeat = (turn: TurnState, { settlement, attempt, position }: KnownCall): boolean =>
  settlement === undefined || attempt < turn.attempt || position === turn.callCount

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
