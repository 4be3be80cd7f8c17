/** The index of a captured Run: each frame's size and kind. It belongs to another project, so it is not in this one. */
import { existsSync, readFileSync } from "node:fs"
import { prose } from "./text.js"

export const CAPTURE = "../shared/captures/parallel-run.tsv"
const path = new URL(`../${CAPTURE}`, import.meta.url)

export const hasCapture = existsSync(path)

/** Its rows, and what a client must hear of them. `detail` is a size in bytes, a token count or a call's number. */
export const readCapture = () => {
  const [, ...lines] = readFileSync(path, "utf8").trimEnd().split(/\r?\n/)
  const rows = lines
    .map((line) => line.split("\t"))
    .map(([, size, kind, detail], index) => ({ index, size: Number(size), kind, detail: Number(detail) }))
  const deltas = rows.filter(({ kind }) => kind === "text" || kind === "thinking")
  const tokens = rows.reduce((sum, { kind, detail }) => (kind === "tokens" ? sum + detail : sum), 0)
  return { rows, texts: deltas.map(textOf), tokens }
}

export const textOf = ({ index, detail }) => prose(index + detail).slice(index)
