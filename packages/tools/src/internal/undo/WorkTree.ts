/** What Git makes of the files of one working tree: which it ignores, and which it has stored byte for byte. */
import { hash } from "node:crypto"
import { realpathSync } from "node:fs"
import { join } from "node:path"
import * as IgnoreFile from "effect/IgnoreFile"
import * as PathFilter from "effect/PathFilter"
import { parseSettings, type Repository } from "../workspace/repository.ts"
import type { Contents } from "./Contents.ts"
import { bytesOf, orElse, readSmall } from "./disk.ts"
import { GitIndex } from "./GitIndex.ts"
import type { Entry } from "./State.ts"

/** Git has the same limit. */
const MAX_RULES_BYTES = 100 * 2 ** 20
/** Fewer files are copied sooner than Git starts. */
export const MIN_BORROWED = 500

const textOf = (file: string): string => readSmall(bytesOf(file), MAX_RULES_BYTES)?.toString() ?? ""

/** Git follows a link to a file of rules only outside the working tree. */
const linkedTextOf = (file: string): string => textOf(orElse(() => realpathSync(file), file))

/** These can change a file's bytes and keep its length. A change of line ends always shows in the length. */
const CONVERTS = /\s(filter=|ident\b|working-tree-encoding=)/

/** The ignore rules in one folder. The same `key` means the same rules. */
export interface Ignored {
  readonly filter: PathFilter.PathFilter
  readonly key: string
}

export const NOTHING_IGNORED: Ignored = { filter: PathFilter.empty, key: "" }

const withLines = (outer: Ignored, text: string, scope: string): Ignored => ({
  filter: PathFilter.concat(outer.filter, IgnoreFile.gitignore(text, { scope })),
  key: hash("sha1", JSON.stringify([outer.key, scope, text]), "base64url"),
})

/** Says where a file's bytes are, if they can be borrowed. */
export type Lender = (scope: string, file: Entry) => Pick<Entry, "id" | "at"> | undefined

export class WorkTree {
  readonly #root: string
  readonly #repository: Repository | undefined
  /** The rules that hold at the top, before its own `.gitignore`. */
  readonly excluded: Ignored
  readonly #hash: "sha1" | "sha256" = "sha1"
  #converted = PathFilter.empty
  #index: GitIndex | undefined
  #lender: Promise<Lender | undefined> | undefined

  /** Without a repository, `.gitignore` files still count. */
  constructor(root: string, repository: Repository | undefined, excludes: ReadonlyArray<string>) {
    this.#root = root
    this.#repository = repository
    this.excluded = withLines(NOTHING_IGNORED, excludes.map(linkedTextOf).join("\n"), "")
    if (repository === undefined) return
    this.#addAttributes(linkedTextOf(join(repository.commonDir, "info/attributes")), "")
    const settings = parseSettings(textOf(join(repository.commonDir, "config")))
    if (settings.some(({ key, value }) => key === "extensions.objectformat" && value === "sha256"))
      this.#hash = "sha256"
    // The user's own attributes lie beside the user's own ignore file.
    for (const file of excludes.slice(0, -1)) this.#addAttributes(linkedTextOf(join(file, "../attributes")), "")
  }

  #addAttributes(text: string, scope: string): void {
    // Where a macro or a quoted pattern is involved, every file counts as converted.
    const patterns = text
      .split("\n")
      .filter((line) => CONVERTS.test(line))
      .map((line) =>
        line
          .trim()
          .replace(/^(\[attr\]|").*/s, "*")
          .replace(/\s.*/s, ""),
      )
    this.#converted = PathFilter.concat(this.#converted, IgnoreFile.gitignore(patterns.join("\n"), { scope }))
  }

  /** Reads a folder's own rules, and gives what is ignored in it. `scope` is its path from the top. */
  enter(scope: string, outer: Ignored, has: (name: string) => boolean): Ignored {
    const read = (name: string): string => textOf(join(this.#root, scope, name))
    if (has(".gitattributes")) this.#addAttributes(read(".gitattributes"), scope)
    return has(".gitignore") ? withLines(outer, read(".gitignore"), scope) : outer
  }

  #readIndex(): GitIndex | undefined {
    return (this.#index ??= this.#repository && new GitIndex(join(this.#repository.gitDir, "index"), this.#hash))
  }

  ignores({ filter }: Ignored, scope: string, directory: boolean): boolean {
    return !this.#readIndex()?.tracks(scope) && PathFilter.excludes(filter, scope, { directory })
  }

  /** Borrows the packs for the files below one folder. Only the first call does so. */
  borrow(contents: Contents, folder: string): Promise<Lender | undefined> {
    const open = async (): Promise<Lender | undefined> => {
      const index = this.#readIndex()
      if (this.#repository === undefined || index === undefined || this.#hash !== "sha1") return undefined
      const { first, ids } = index.below(folder)
      if (ids.length < MIN_BORROWED) return undefined
      const { at, sizes } = await contents.borrow(join(this.#repository.commonDir, "objects"), ids)
      return (scope, file) => {
        const position = index.positionOf(scope, file) - first
        const id = ids[position]
        if (id === undefined || sizes[position] !== file.size) return undefined
        return this.#converted.rules.length > 0 && PathFilter.excludes(this.#converted, scope) ? undefined : { id, at }
      }
    }
    return (this.#lender ??= open())
  }
}
