// Bundles the compiled command, because loading Effect file by file is most of a short run. The library stays as it is.
import { build } from "esbuild"
import { readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join, relative, resolve, sep } from "node:path"

const FOLDER = join("dist", "cli", "bundle")

/**
 * Whatever imports Effect is bundled, so that the command has one copy of it, and so is whatever each run needs. The
 * other dependencies load late or find files of their own, so they stay in node_modules.
 */
const isBundled = (name) => /^(@effect\/.*|@bufbuild\/protobuf|lru-cache)$/.test(name)

/** A module of ours still finds the scripts that lie beside its unbundled file. */
const keepLocations = {
  name: "keep-locations",
  setup: ({ onLoad }) =>
    onLoad({ filter: /[\\/]dist[\\/]\w+[\\/]src[\\/]/, namespace: "file" }, ({ path }) => {
      const location = JSON.stringify(relative(FOLDER, path).replaceAll(sep, "/"))
      return {
        contents: readFileSync(path, "utf8").replaceAll("import.meta.url", `new URL(${location}, $&).href`),
      }
    }),
}

const RUN = ["cli/src/commands/run"]
const WORKSPACE = ["tools/src/NodeWorkspace", "tools/src/Mcp", "tools/src/Permissions", "tools/src/Project"]
/** The late imports that share code with a workspace. One that is missing here only splits a chunk. */
const USES_TOOLS =
  /^dist\/(tools\/|cli\/src\/(chat\/|terminal\/consent|commands\/(acp|chat|context|doctor|mcp|trust|undo)))/

/**
 * esbuild makes a chunk for each set of late imports that share some code, and Node pays for each file. Once every late
 * import brings `run` with it, all that a run needs is one chunk. What a workspace adds is a second, in the same way.
 */
const fewChunks = {
  name: "few-chunks",
  setup: ({ onResolve, onLoad }) => {
    onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) =>
      kind === "dynamic-import"
        ? { path: relative(".", join(resolveDir, path)).replaceAll(sep, "/"), namespace: "late" }
        : undefined,
    )
    onLoad({ filter: /./, namespace: "late" }, ({ path }) => {
      const brought = [...RUN, ...(USES_TOOLS.test(path) ? WORKSPACE : [])].map((name) => `import "./dist/${name}.js";`)
      return {
        contents: `${brought.join("")} export * from ${JSON.stringify(resolve(path))}`,
        resolveDir: resolve("."),
      }
    })
  },
}

/**
 * An `import` of one of these modules reads all its lazy properties, which loads more of Node that nothing here uses.
 * esbuild would read them too if they were the export's own, so they are inherited.
 */
const lazyBuiltins = {
  name: "lazy-builtins",
  setup: ({ onResolve, onLoad }) => {
    onResolve({ filter: /^node:(buffer|crypto|fs|http|net|tls|util)$/ }, ({ path }) => ({ path, namespace: "builtin" }))
    onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
      contents: `module.exports = Object.create(process.getBuiltinModule("${path}"))`,
    }))
  },
}

/** A package that ships no licence file has its text in scripts/licenses. */
const licenseOf = (folder) => {
  const { name, version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"))
  const own = readdirSync(folder).filter((file) => /^(licen[cs]e|(third.party.)?notice)/i.test(file))
  const files = own.length > 0 ? own.map((file) => join(folder, file)) : [join("scripts", "licenses", `${name}.txt`)]
  return [`${name} ${version}`, ...files.map((file) => readFileSync(file, "utf8").trim())].join("\n\n")
}

/** Replaces `bin` by an entry that loads only the chunks that a command needs. */
export const bundle = async (bin, dependencies) => {
  const { metafile } = await build({
    entryPoints: [bin],
    outdir: "dist",
    outbase: "dist",
    chunkNames: "cli/bundle/[name]-[hash]",
    allowOverwrite: true,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    external: Object.keys(dependencies).filter((name) => !isBundled(name)),
    // A bundled CommonJS package requires Node's own modules.
    banner: { js: `const require = (id) => process.getBuiltinModule("module").createRequire(import.meta.url)(id);` },
    plugins: [fewChunks, keepLocations, lazyBuiltins],
    metafile: true,
    logLevel: "warning",
  })
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs))
  const packages = new Set(inputs.flatMap((file) => /^(?!late:).*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []))
  writeFileSync(join(FOLDER, "LICENSES.txt"), `${[...packages].toSorted().map(licenseOf).join("\n\n-----\n\n")}\n`)
}
