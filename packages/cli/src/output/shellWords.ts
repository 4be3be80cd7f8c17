const quote = (word: string): string => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)

/** A command line that a POSIX shell splits into these words again. */
export const commandLine = (words: ReadonlyArray<string>): string => words.map(quote).join(" ")
