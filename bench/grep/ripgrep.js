/** ripgrep with all its threads, started as another client would start it. */
import { execFileSync } from "node:child_process"
import { plant } from "./tree.js"

export default ({ size, pattern, target: { directory } }) => {
  const { root, check } = plant(directory, size)
  return () => {
    const start = performance.now()
    const output = execFileSync("rg", ["--no-config", "--no-require-git", "-n", pattern, root], {
      encoding: "utf8",
    })
    const time = performance.now() - start
    check(output.trimEnd().split("\n").length)
    return time
  }
}
