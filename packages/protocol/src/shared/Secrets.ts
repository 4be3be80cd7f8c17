/** Removes secrets from text that a server may have echoed. */
import { hash } from "node:crypto"

/** What stands in a secret's place. */
export const REDACTED = "<redacted>"

/** Shorter parts of a secret are too likely to occur in ordinary text. */
const MIN_PART_LENGTH = 16

/** Each secret, its URL-encoded form, and the long dot-separated parts of a JWT, the longest first. */
const formsOf = (secrets: ReadonlyArray<string>): Array<string> => {
  const forms = secrets.flatMap((secret) => [
    secret,
    encodeURIComponent(secret.toWellFormed()),
    // A JWT's header is the same in countless other tokens.
    ...secret
      .replace(/^eyJ[\w-]*\./, "")
      .split(".")
      .filter((part) => part.length >= MIN_PART_LENGTH),
  ])
  return [...new Set(forms)].filter((form) => form !== "").sort((a, b) => b.length - a.length)
}

/** A form of a secret, and a text of as many bytes that tells it from other secrets and gives nothing of it away. */
export interface StandIn {
  readonly secret: string
  readonly standIn: string
}

const standInFor = (secret: string): string =>
  `<secret:${hash("sha256", secret).slice(0, 7)}>`.padEnd(Buffer.byteLength(secret), "*")

/** For each form of each secret, the longest first. A secret has at least 16 bytes. */
export const standIns = (secrets: ReadonlyArray<string>): Array<StandIn> =>
  formsOf(secrets).map((secret) => ({ secret, standIn: standInFor(secret) }))

/** The start of each stand-in in a text, whatever secret it is for. */
export const findStandIns = (text: string): Array<string> => text.match(/<secret:[0-9a-f]{7}>/g) ?? []

/** A function that overwrites each secret in place, so that an encoded message stays well formed. */
export const masker = (
  secrets: ReadonlyArray<string>,
  cover: "stars" | "stand-in" = "stars",
): ((bytes: Buffer) => void) => {
  const forms = formsOf(secrets).map((form) => [Buffer.from(form), cover === "stars" ? "*" : standInFor(form)] as const)
  return (bytes) => {
    for (const [form, filler] of forms)
      for (let at = 0; form.length <= bytes.length && (at = bytes.indexOf(form, at)) !== -1;)
        bytes.fill(filler, at, (at += form.length))
  }
}

/** A function that removes each secret. Apply it before cutting a text short, or the cut may leave half a secret. */
export const scrubber = (secrets: ReadonlyArray<string>): ((text: string) => string) => {
  const longestFirst = formsOf(secrets)
  const shortest = longestFirst.at(-1)?.length ?? Infinity
  // A form that holds another needs no search of its own, unless that one is found.
  const innermost = longestFirst.filter((form) => !longestFirst.some((other) => other !== form && form.includes(other)))
  return (text) =>
    text.length < shortest || !innermost.some((form) => text.includes(form))
      ? text
      : longestFirst.reduce((rest, form) => rest.replaceAll(form, REDACTED), text)
}
