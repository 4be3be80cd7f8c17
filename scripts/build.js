// Builds the named package, or all of them, into dist/. It needs only Node and npm, so an install from git can run it.
import { execFileSync, execSync } from "node:child_process"
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { dirname, join, relative, sep } from "node:path"

const COMPILER = "node_modules/typescript/bin/tsc"
const BIN = join("dist", "cli", "src", "bin.js")

process.chdir(join(import.meta.dirname, ".."))
const { dependencies, packageManager, version } = JSON.parse(readFileSync("package.json", "utf8"))
const [only] = process.argv.slice(2)
const output = join("dist", only ?? "")

if (!existsSync(COMPILER)) execSync(`npx -y ${packageManager} install --frozen-lockfile`, { stdio: "inherit" })

rmSync(output, { recursive: true, force: true })
const project = only ? join("packages", only) : "tsconfig.build.json"
const emit = ["--noEmit", "false", "--rootDir", "packages", "--outDir", "dist"]
execFileSync(process.execPath, [COMPILER, "-p", project, ...emit], { stdio: "inherit" })

// The packages ship as one, so their imports of each other become relative.
for (const name of readdirSync(output, { recursive: true }).filter((file) => /\.(js|d\.ts)$/.test(file))) {
  const file = join(output, name)
  const linked = readFileSync(file, "utf8").replace(
    /(from |import\()"@caretwire\/(\w+)\/([\w/]+)"/g,
    (_, lead, folder, module) =>
      `${lead}"${relative(dirname(file), join("dist", folder, "src", `${module}.js`)).replaceAll(sep, "/")}"`,
  )
  writeFileSync(file, linked.replace('VERSION = "0.0.0"', `VERSION = "${version}"`))
}

if (only === undefined || only === "cli") {
  // It imports esbuild, which may only just have been installed.
  const { bundle } = await import("./bundle.js")
  await bundle(BIN, dependencies)
  chmodSync(BIN, 0o755)
}
