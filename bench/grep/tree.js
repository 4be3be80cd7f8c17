import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"

const FILE_BYTES = 10_000
const FILES_IN_FOLDER = 20
const MATCH_EVERY = 100

/** Writes a tree of source files. It gives a function that checks the number of matches that a search found. */
export const plant = (root, files) => {
  for (let index = 0; index < files; index++) {
    let text = index % MATCH_EVERY === 0 ? "findRarelyUsed(cache)\n" : ""
    for (let line = 0; text.length < FILE_BYTES; line++)
      text += `  const item${line} = findRecord(table${index}, ${(line * 7919) % 1009})\n`
    const folder = join(root, `module${Math.floor(index / FILES_IN_FOLDER)}`)
    mkdirSync(folder, { recursive: true })
    writeFileSync(join(folder, `file${index}.ts`), text)
  }
  writeFileSync(join(root, ".gitignore"), "node_modules/\ndist/\n*.log\n")
  const expected = Math.ceil(files / MATCH_EVERY)
  return (found) => {
    if (found !== expected) throw new Error(`A search found ${found} lines instead of ${expected}.`)
  }
}
