/** Draws docs/chat.svg: the screen after `caretwire chat` has mended a copy of examples/cart in a real terminal. */
import { cpSync, mkdirSync, writeFileSync } from "node:fs"
import { join, resolve } from "node:path"
import { scenario } from "../../../examples/cart-scenario.ts"
import { home, see, seeThenPrompt, send, tmux } from "./terminal.ts"

const COLUMNS = 100
const CELL = { width: 8.4, height: 19 }
const MARGIN = 16
const FOREGROUND = "#e6edf3"
const DIM = "#8b949e"
/** By the code of the terminal's style. */
const COLOURS: Record<string, string> = { 31: "#ff7b72", 32: "#7ee787", 33: "#e3b341", 36: "#79c0ff" }

const escape = (text: string): string => text.replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`)

const draw = (screen: string): string => {
  const lines = screen.trimEnd().split("\n")
  // A style lasts until the next one, also across lines.
  let [colour, isDim, isBold] = [FOREGROUND, false, false]
  const span = (piece: string): string => {
    const [, codes, text = ""] = /^(?:\[([\d;]*)m)?(.*)/.exec(piece) ?? []
    for (const code of codes?.split(";") ?? []) {
      colour = ["0", "39"].includes(code) ? FOREGROUND : (COLOURS[code] ?? colour)
      ;[isDim, isBold] = code === "0" ? [false, false] : [isDim || code === "2", isBold || code === "1"]
    }
    return text && `<tspan fill="${isDim ? DIM : colour}"${isBold ? ' font-weight="bold"' : ""}>${escape(text)}</tspan>`
  }
  const rows = lines.map(
    (line, row) =>
      `<text x="${MARGIN}" y="${MARGIN + (row + 0.75) * CELL.height}" xml:space="preserve">${line.split("\u001B").map(span).join("")}</text>`,
  )
  const size = `width="${COLUMNS * CELL.width + 2 * MARGIN}" height="${lines.length * CELL.height + 2 * MARGIN}"`
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="14">
<rect ${size} rx="8" fill="#0d1117"/>
${rows.join("\n")}
</svg>
`
}

const project = join(home, "cart")
cpSync("examples/cart", project, { recursive: true })
const todos = [
  { id: "1", content: "Mend total()", status: "completed" },
  { id: "2", content: "Add a test for an empty cart", status: "pending" },
]
const text =
  "**The test passes.** `total()` ignored each item's quantity.\n\n- `cart.js` now multiplies by it.\n- No test covers an empty cart yet."
const steps = [...(scenario.replies?.[0]?.steps ?? []).slice(0, -1), { type: "todos", todos }, { type: "text", text }]
writeFileSync(join(home, "mend.json"), JSON.stringify({ replies: [{ steps }] }))
mkdirSync(join(home, "bin"))
const launcher = `#!/bin/sh\nexec '${process.execPath}' '${resolve("dist/cli/src/bin.js")}' "$@"\n`
writeFileSync(join(home, "bin/caretwire"), launcher, { mode: 0o755 })
tmux("new-session", "-d", "-x", `${COLUMNS}`, "-y", "80", "-c", project, "PATH=$HOME/bin:$PATH PS1='$ ' sh -i")

await see(/\$$/)
send("caretwire chat --workspace . --allow shell --sim --scenario ../mend.json")
await seeThenPrompt(/Conversation chat-/)
send("@test.js fails. Find the bug and mend it.")
await see(/reason to decline:$/)
send("y")
await seeThenPrompt(/The test passes/)
writeFileSync("docs/chat.svg", draw(tmux("capture-pane", "-p", "-e")))
