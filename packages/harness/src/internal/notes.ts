export const FOLDER = "/project"

/** The one file that the model and the user both change. Each change adds a line with its tag, above one of three marks. */
export const NOTES = "notes.txt"
/** No change touches the lines after the marks, so damage to them is the client's. */
export const BLANK_NOTES = "TOP\nMIDDLE\nEND\n e\u0301 é 漢字 😀\t\n$& \\n \n\n"

/** The service reads a file before it creates it. That read has this prefix, and is not a call of its own. */
export const NEW = "new-"

/** Changes at one mark overlap, and others can be merged. */
export const markOf = (moveIndex: number): string => ["TOP", "MIDDLE"][moveIndex % 3] ?? "END"

export const withLine = (text: string, mark: string, tag: string): string => text.replace(mark, `${tag}\n${mark}`)
