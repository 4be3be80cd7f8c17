/** Removes secrets from text that a server may have echoed. */

/** What stands in a secret's place. */
export const REDACTED = "<redacted>"

/** Shorter parts of a secret are too likely to occur in ordinary text. */
const MIN_PART_LENGTH = 16

/**
 * A function that removes each secret, its URL-encoded form, and the long dot-separated parts of a JWT. Apply it before
 * cutting a text short, or the cut may leave half a secret that no longer matches.
 */
export const scrubber = (secrets: ReadonlyArray<string>): ((text: string) => string) => {
  const forms = secrets.flatMap((secret) => [
    secret,
    encodeURIComponent(secret.toWellFormed()),
    ...secret.split(".").filter((part) => part.length >= MIN_PART_LENGTH),
  ])
  const longestFirst = [...new Set(forms)].filter((form) => form !== "").sort((a, b) => b.length - a.length)
  const shortest = longestFirst.at(-1)?.length ?? Infinity
  // A form that holds another needs no search of its own, unless that one is found.
  const innermost = longestFirst.filter((form) => !longestFirst.some((other) => other !== form && form.includes(other)))
  return (text) =>
    text.length < shortest || !innermost.some((form) => text.includes(form))
      ? text
      : longestFirst.reduce((rest, form) => rest.replaceAll(form, REDACTED), text)
}
