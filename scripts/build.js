// Builds the root package: every workspace package, once, in dist/. It needs no pnpm, so an install from git can run it.
import { execFileSync } from "node:child_process"
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { dirname, join, relative, sep } from "node:path"

rmSync("dist", { recursive: true, force: true })
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"], { stdio: "inherit" })

for (const name of readdirSync("dist", { recursive: true }).filter((file) => /\.(js|d\.ts)$/.test(file))) {
  const file = join("dist", name)
  const linked = readFileSync(file, "utf8").replace(
    /(from |import\()"@caretwire\/(\w+)\/(\w+)"/g,
    (_, lead, folder, module) =>
      `${lead}"${relative(dirname(file), join("dist", folder, "src", `${module}.js`)).replaceAll(sep, "/")}"`,
  )
  writeFileSync(file, linked)
}
chmodSync("dist/cli/src/bin.js", 0o755)
