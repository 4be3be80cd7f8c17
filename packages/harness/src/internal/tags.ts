/** Every prompt, text and call names its turn and its move, so that a loss, a repeat or a mix-up shows. */
import type { TurnPlan } from "../Trace.ts"
import type { Move } from "./moves.ts"

export const promptOf = (turnIndex: number): string => `Prompt t${turnIndex}p.`

export const childPromptOf = (tag: string): string => `Task ${tag}.`

export const turnOf = (prompt: string): number => Number(/\d+/.exec(prompt)?.[0])

export const tagOf = (turnIndex: number, moveIndex: number): string => `t${turnIndex}m${moveIndex}x`

/** A move with two calls adds a 2 for the second. */
export const tagsIn = (text: string): Array<string> => text.match(/t\d+m\d+x2?/g) ?? []

/** The last one, which in an edit is that of the new line. */
export const tagIn = (text: string): string | undefined => tagsIn(text).at(-1)

/** The last one, which in a history is that of the turn under way. */
export const promptIn = (text: string): string | undefined => text.match(/Prompt t\d+p\./g)?.at(-1)

export const steeringIn = (text: string): string => /Steer \d+ of t\d+p\./.exec(text)?.[0] ?? text

export const moveOf = ({ moves }: TurnPlan, tag: string): Move | undefined => moves[Number(/m(\d+)x/.exec(tag)?.[1])]
