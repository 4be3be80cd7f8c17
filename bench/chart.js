/** The chart of the docs: for each workload with references, a bar for each client, scaled to the longest. */
import { caption, figure } from "./report.js"

const COLOURS = { caretwire: "#0969da", floor: "#8c959f", "connect-node": "#bc4c00" }
const [WIDTH, MARGIN, BARS_AT, BAR_ROOM, LINE] = [720, 16, 112, 540, 18]
const GROUP = 4.75 * LINE

const text = (x, y, content, attributes = "") => `<text x="${x}" y="${y}"${attributes}>${content}</text>`

const group = ({ title, unit, medians }, index) => {
  const top = MARGIN + LINE + index * GROUP
  const longest = Math.max(...Object.keys(COLOURS).map((client) => medians[client]))
  const bars = Object.entries(COLOURS).flatMap(([client, colour], place) => {
    const y = top + (place + 1) * LINE
    const length = Math.max(1, Math.round((BAR_ROOM * medians[client]) / longest))
    return [
      text(MARGIN, y, client),
      `<rect x="${BARS_AT}" y="${y - 11}" width="${length}" height="13" fill="${colour}"/>`,
      text(BARS_AT + length + 6, y, figure(medians[client])),
    ]
  })
  return [text(MARGIN, top, `${title.replaceAll("`", "")} (${unit})`, ' font-weight="600"'), ...bars]
}

export const chart = (report) => {
  const compared = report.workloads.filter(({ medians }) => Object.keys(COLOURS).every((client) => client in medians))
  const height = Math.ceil(2 * MARGIN + LINE + compared.length * GROUP)
  const lines = [
    "<title>caretwire beside the floor and connect-node. Shorter is better.</title>",
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...compared.flatMap(group),
    text(MARGIN, height - MARGIN, `Shorter is better. ${caption(report)}`, ' fill="#59636e"'),
  ]
  const frame = `width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}"`
  const font = 'font-family="system-ui, sans-serif" font-size="13" fill="#1f2328"'
  return `<svg xmlns="http://www.w3.org/2000/svg" role="img" ${frame} ${font}>\n  ${lines.join("\n  ")}\n</svg>\n`
}
