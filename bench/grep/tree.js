import { existsSync, mkdirSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"

const FILE_BYTES = 2_000
const FILES_IN_FOLDER = 20
const FOLDERS_IN_PACKAGE = 50
const MATCH_EVERY = 100

const write = (root, files) => {
  for (let index = 0; index < files; index++) {
    let text = index % MATCH_EVERY === 0 ? "findRarelyUsed(cache)\n" : ""
    for (let line = 0; text.length < FILE_BYTES; line++)
      text += `  const item${line} = findRecord(table${index}, ${(line * 7919) % 1009})\n`
    const module = Math.floor(index / FILES_IN_FOLDER)
    const folder = join(root, `package${Math.floor(module / FOLDERS_IN_PACKAGE)}`, `module${module}`)
    if (index % FILES_IN_FOLDER === 0) mkdirSync(folder, { recursive: true })
    writeFileSync(join(folder, `file${index}.ts`), text)
  }
  writeFileSync(join(root, ".gitignore"), "node_modules/\ndist/\n*.log\n")
}

/** A tree of source files that all sides share, and a check of the number of matches that a search found. */
export const plant = (directory, files) => {
  const root = join(dirname(directory), "tree")
  if (!existsSync(root)) write(root, files)
  const expected = Math.ceil(files / MATCH_EVERY)
  const check = (found) => {
    if (found !== expected) throw new Error(`A search found ${found} lines instead of ${expected}.`)
  }
  return { root, check }
}
