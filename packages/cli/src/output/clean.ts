/** Keeps other people's text from driving the terminal. */
import { stripVTControlCharacters } from "node:util"

const CONTROLS = /(?![\n\t])[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu

/** Removes escape sequences, control characters other than line end and tab, and overrides of the text's direction. */
export const clean = (text: string): string => stripVTControlCharacters(text).replace(CONTROLS, "")

export const cleanLine = (text: string): string => clean(text).replace(/[\n\t]+/g, " ")

/** JSON leaves some control characters as they are, and a terminal would obey them. */
export const escapeControls = (json: string): string =>
  json.replace(CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`)

/** Spells out what `clean` would remove. Text that a person must judge, such as a command, may hide nothing. */
export const reveal = (text: string): string => escapeControls(text.replaceAll("\r\n", "\n"))

export const revealLine = (text: string): string => reveal(text).replaceAll("\n", "\\n")
