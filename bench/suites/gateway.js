/**
 * What the gateway costs: the server's CPU for streamed deltas, and its heap over many tool loops.
 *
 * `CARETWIRE_BEFORE` may name a built checkout of commit 62c3944, whose hand-written server then runs as one more side.
 */

const before = process.env.CARETWIRE_BEFORE

const side = (name, size, more) => ({ module: import.meta.resolve(`../gateway/${name}.js`), size, ...more })

const ratio = (over, under, atMost) => ({
  label: `${over} ÷ ${under}`,
  atMost,
  isAsserted: true,
  of: (m) => m[over] / m[under],
})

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
      ...(before && { before: through("before") }),
    },
    targets: before ? [ratio("caretwire", "before", 1)] : [],
  }
}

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
    targets: [{ label: "heap kept for each loop, in bytes", atMost: 500, isAsserted: true, of: (m) => m.caretwire }],
  },
]
