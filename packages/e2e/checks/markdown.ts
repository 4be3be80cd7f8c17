/** Reads the project's Markdown, in the checkout or in the unpacked package. */
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { dirname, join } from "node:path"

const FENCED = /^```(.*)\n([^]*?)^```$/gm

/** The code blocks of a text. A block's kind is whatever follows its opening fence. */
export const blocksOf = (text: string): Array<{ kind: string; code: string }> =>
  [...text.matchAll(FENCED)].map(([, kind = "", code = ""]) => ({ kind, code }))

/** Every page, as a path from the root. */
export const pagesIn = (root: string): Array<string> =>
  [
    ...readdirSync(root),
    ...["docs", "examples"].flatMap((folder) =>
      readdirSync(join(root, folder), { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)),
    ),
  ].filter((path) => path.endsWith(".md"))

const proseOf = (file: string): string => readFileSync(file, "utf8").replace(FENCED, "")

const anchorsOf = (file: string): Array<string> =>
  [...proseOf(file).matchAll(/^#+ (.*)/gm)].map(([, title = ""]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  )

/** The page's links to a file or a heading that does not exist. Links to the web are not followed. */
export const deadLinksIn = (page: string): Array<string> =>
  [...proseOf(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)]
    .filter(([, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page
      return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor))
    })
    .map(([link]) => link)
