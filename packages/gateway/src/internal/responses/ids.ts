/** An item's id holds its response's id and its place there, so a reference to it needs no index of its own. */
import { randomUUID } from "node:crypto"

export const newResponseId = (): string => `resp_${randomUUID().replaceAll("-", "")}`

export const itemId = (prefix: string, responseId: string, index: number): string =>
  `${responseId.replace("resp", prefix)}_${index}`

export const placeOf = (id: string): { readonly responseId: string; readonly index: number } => {
  const [, random, index] = id.split("_", 3)
  return { responseId: `resp_${random}`, index: Number(index) }
}
