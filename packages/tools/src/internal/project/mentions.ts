/** `@file` and `/skill` in a prompt or a rule, and how what they name is attached. */

const MENTION = /(?<![^\s([])([@/])(?:"([^"\n]{1,1024})"|([^\s"`]{1,1024}))/g

export interface Mention {
  readonly sign: string
  /** As written, and then without the punctuation of the sentence around it. */
  readonly spellings: ReadonlyArray<string>
}

/** Code is left out, since `@` and `/` mean other things there. */
export const mentionsIn = (text: string): Array<Mention> => {
  let isCode = false
  const found = new Map<string, Mention>()
  for (const line of text.split("\n")) {
    if (/^\s*(```|~~~)/.test(line)) isCode = !isCode
    if (isCode) continue
    for (const [whole, sign = "", quoted, bare = ""] of line.replace(/`[^`]*`/g, "`").matchAll(MENTION)) {
      const spellings = quoted === undefined ? [bare, bare.replace(/('s|[.,;:!?)\]'*]{1,8})$/, "")] : [quoted]
      found.set(whole, { sign, spellings: [...new Set(spellings)].filter((name) => name !== "") })
    }
  }
  return [...found.values()]
}

export const attachment = (tag: "file" | "folder" | "rule" | "skill", path: string, text: string): string =>
  `<${tag} path=${JSON.stringify(path)}>\n${text.trimEnd()}\n</${tag}>`
