import { cleanLine } from "./clean.ts"

/** Rows as aligned columns. Each cell is cleaned, since it may hold anyone's text. */
export const table = (rows: ReadonlyArray<ReadonlyArray<string>>, indent = ""): string => {
  const cells = rows.map((row) => row.map(cleanLine))
  const widths: Array<number> = []
  for (const row of cells) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)))
  return cells
    .map((row) => (indent + row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ")).trimEnd())
    .join("\n")
}
