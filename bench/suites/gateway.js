/** What the gateway costs: the server's CPU for streamed deltas, its heap over many tool loops, and its peak under load. */
import { target } from "../sides.js"

const side = (name, size, more) => ({ module: import.meta.resolve(`../gateway/${name}.js`), size, ...more })

const deltas = (reply, size, title) => {
  const through = (server, protocol = "chat") => side("deltas", size, { reply, server, protocol })
  return {
    name: `serve-${reply}`,
    title,
    unit: "ms CPU",
    warmUps: 3,
    samples: 9,
    sides: {
      caretwire: through("gateway"),
      floor: through("floor"),
      responses: through("gateway", "responses"),
      messages: through("gateway", "messages"),
    },
    targets: [],
  }
}

const peak = (job, title) => ({
  name: `serve-${job}`,
  title,
  unit: "MiB at the peak",
  warmUps: 0,
  samples: 1,
  sides: { caretwire: side("peak", 200, { job }) },
  targets: [target("peak memory, in MiB", 1024, (m) => m.caretwire)],
})

export const workloads = [
  deltas("burst", 50_000, "50,000 deltas in a burst, through serve"),
  deltas("paced", 1000, "1,000 deltas, a millisecond apart, through serve"),
  {
    name: "serve-loops",
    title: "200 tool loops at once through serve, round after round",
    unit: "bytes kept for each loop",
    warmUps: 0,
    samples: 1,
    sides: { caretwire: side("loops", 200) },
    targets: [target("heap kept for each loop, in bytes", 500, (m) => m.caretwire)],
  },
  peak("histories", "200 requests at once, each with 3 MB of history"),
  peak("stalls", "200 readers that stall on 200,000 deltas"),
]
