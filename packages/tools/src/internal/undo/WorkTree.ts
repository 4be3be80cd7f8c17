/** What Git makes of the files of one working tree: which it ignores, and which it has stored byte for byte. */
import { join } from "node:path"
import * as IgnoreFile from "effect/IgnoreFile"
import * as PathFilter from "effect/PathFilter"
import { parseSettings, type Repository } from "../workspace/repository.ts"
import { bytesOf, orElse, readSmall } from "./disk.ts"
import { GitIndex } from "./GitIndex.ts"
import { realpathSync } from "node:fs"

/** Git has the same limit. */
const MAX_RULES_BYTES = 100 * 2 ** 20

const textOf = (file: string): string => readSmall(bytesOf(file), MAX_RULES_BYTES)?.toString() ?? ""

/** Git follows a link to a file of rules only outside the working tree. */
const linkedTextOf = (file: string): string => textOf(orElse(() => realpathSync(file), file))

/** These can change a file's bytes and keep its length. A change of line ends always shows in the length. */
const CONVERTS = /\s(filter=|ident\b|working-tree-encoding=)/

export class WorkTree {
  readonly #root: string
  readonly repository: Repository | undefined
  /** The rules that hold at the top, before its own `.gitignore`. */
  readonly excluded: PathFilter.PathFilter
  #converted = PathFilter.empty
  #index: GitIndex | undefined

  /** Without a repository, `.gitignore` files still count. */
  constructor(root: string, repository: Repository | undefined, excludes: ReadonlyArray<string>) {
    this.#root = root
    this.repository = repository
    this.excluded = IgnoreFile.gitignore(excludes.map(linkedTextOf).join("\n"))
    if (repository) this.#addAttributes(linkedTextOf(join(repository.commonDir, "info/attributes")), "")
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
  enter(scope: string, outer: PathFilter.PathFilter, has: (name: string) => boolean): PathFilter.PathFilter {
    const read = (name: string): string => textOf(join(this.#root, scope, name))
    if (has(".gitattributes")) this.#addAttributes(read(".gitattributes"), scope)
    return has(".gitignore") ? PathFilter.concat(outer, IgnoreFile.gitignore(read(".gitignore"), { scope })) : outer
  }

  get index(): GitIndex | undefined {
    if (this.#index !== undefined || this.repository === undefined) return this.#index
    const { gitDir, commonDir } = this.repository
    const format = parseSettings(textOf(join(commonDir, "config"))).findLast(
      ({ key }) => key === "extensions.objectformat",
    )
    return (this.#index = new GitIndex(join(gitDir, "index"), format?.value === "sha256" ? "sha256" : "sha1"))
  }

  ignores(ignored: PathFilter.PathFilter, scope: string, directory: boolean): boolean {
    return !this.index?.tracks(scope) && PathFilter.excludes(ignored, scope, { directory })
  }

  /** Whether a filter may stand between the file and its object. */
  converts(scope: string): boolean {
    return this.#converted.rules.length > 0 && PathFilter.excludes(this.#converted, scope)
  }
}
