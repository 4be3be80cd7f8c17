// The one build: every package, into dist/. It needs only Node and npm, so an install from git can run it.
import { execFileSync, execSync } from "node:child_process"
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { dirname, join, relative, sep } from "node:path"

const COMPILER = "node_modules/typescript/bin/tsc"

if (!existsSync(COMPILER)) {
  const { packageManager } = JSON.parse(readFileSync("package.json", "utf8"))
  execSync(`npx -y ${packageManager} install --frozen-lockfile`, { stdio: "inherit" })
}

rmSync("dist", { recursive: true, force: true })
execFileSync(process.execPath, [COMPILER, "-p", "tsconfig.build.json", ...process.argv.slice(2)], { stdio: "inherit" })

// The packages ship as one, so their imports of each other become relative.
for (const name of readdirSync("dist", { recursive: true }).filter((file) => /\.(js|d\.ts)$/.test(file))) {
  const file = join("dist", name)
  const linked = readFileSync(file, "utf8").replace(
    /(from |import\()"@caretwire\/(\w+)\/([\w/]+)"/g,
    (_, lead, folder, module) =>
      `${lead}"${relative(dirname(file), join("dist", folder, "src", `${module}.js`)).replaceAll(sep, "/")}"`,
  )
  writeFileSync(file, linked)
}
chmodSync("dist/cli/src/bin.js", 0o755)
