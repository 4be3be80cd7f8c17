/** The model's globs, read as ripgrep reads them. Effect's `Glob` matches them without a `RegExp`. */
import type { WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import * as Glob from "effect/Glob"
import { failure } from "../errors.ts"

const MAX_GLOB_LENGTH = 1_000

/** Where a ripgrep type is not simply an extension. */
const EXTENSIONS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    c: "c,h",
    clojure: "clj,cljc,cljs",
    "cpp c++": "cpp,cc,cxx,h,hh,hpp,hxx",
    "cs csharp": "cs",
    css: "css,scss",
    elixir: "ex,exs",
    erlang: "erl,hrl",
    haskell: "hs,lhs",
    html: "html,htm",
    "js javascript": "js,jsx,mjs,cjs,vue",
    julia: "jl",
    kotlin: "kt,kts",
    "md markdown": "md,mdx,markdown",
    ocaml: "ml,mli",
    perl: "pl,pm",
    protobuf: "proto",
    "py python": "py,pyi",
    ruby: "rb,gemspec",
    rust: "rs",
    "sh shell": "sh,bash,zsh",
    "ts typescript": "ts,tsx,mts,cts",
    yaml: "yaml,yml",
  }).flatMap(([names, extensions]) => names.split(" ").map((name) => [name, extensions] as const)),
)

/** The types whose files are known by name. */
const NAMES: ReadonlyMap<string, RegExp> = new Map([
  ["cmake", /(^|\/)CMakeLists\.txt$|\.cmake$/],
  ["docker", /Dockerfile[^/]*$/],
  ["make", /(^|\/)(gnu)?makefile(\.am|\.in)?$|\.ma?k$/i],
])

export const hasType = (type: string): ((path: string) => boolean) => {
  const name = NAMES.get(type)
  if (name !== undefined) return (path) => name.test(path)
  const endings = (EXTENSIONS.get(type) ?? type).split(",").map((extension) => `.${extension}`)
  return (path) => endings.some((ending) => path.endsWith(ending))
}

/** Tests a `/`-separated relative path, which ends in `/` for a folder. A glob with no slash matches at any depth. */
export const compileGlob = (glob: string): Effect.Effect<(path: string) => boolean, WorkspaceError> => {
  if (glob.length > MAX_GLOB_LENGTH)
    return Effect.fail(failure("TooLarge", `A glob has at most ${MAX_GLOB_LENGTH} characters.`))
  if (glob.split("/").includes(".."))
    return Effect.fail(failure("InvalidRequest", `The glob ${glob} has "..". Give the folder to search as the path.`))
  const anchored = glob.slice(0, -1).includes("/") ? glob.replace(/^\.?\//, "") : `**/${glob}`
  const compiled = Glob.make(anchored, { dot: true })
  return Effect.succeed((path) => Glob.match(compiled, path))
}
