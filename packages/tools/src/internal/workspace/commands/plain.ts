/* oxlint-disable no-control-regex */
/** Takes colours, cursor moves and other control characters out of a stream of text. */

/** A longer sequence is taken for text, so that a stray escape cannot swallow the output. */
const SEQUENCE = /\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|[\]PX^_][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|[ -/]{0,2}[0-~])/g
const UNFINISHED = /(?:\x1b(?:\[[0-?]{0,64}[ -/]{0,4}|[\]PX^_][^\x07\x1b\n]{0,2048}\x1b?|[ -/]{0,2})|\r)$/
const CONTROL = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/g

/** `held` is the end of the text so far, if it may be the start of a sequence. It goes before the next piece. */
export const plain = (text: string): { readonly text: string; readonly held: string } => {
  const held = UNFINISHED.exec(text)?.[0] ?? ""
  const whole = text.slice(0, text.length - held.length)
  // A progress bar's states become lines.
  return {
    text: whole
      .replace(SEQUENCE, "")
      .replace(CONTROL, "")
      .replace(/\r+\n?/g, "\n"),
    held,
  }
}
