/** The sides and the targets that the client's suites share. */

/** `link` is `near` for loopback in clear, and `far` for TLS at a round trip of 50 ms. */
export const everyClient = (task, size, { link = "near", stride = 1 } = {}) => ({
  caretwire: { client: "caretwire", task, size, link },
  floor: { client: "floor", task, size, link },
  "connect-node": { client: "connect-node", task, size, link, stride },
})

/** A client as a command that prints a burst. Its CPU counts from its first socket. */
export const program = (name, size) => ({ module: import.meta.resolve("./programs/side.js"), name, size })

/** `of` makes the figure from the medians of the sides. */
export const target = (label, atMost, of) => ({ label, atMost, isAsserted: true, of })

export const over = (side, atMost) => target(`caretwire ÷ ${side}`, atMost, (m) => m.caretwire / m[side])

/** The captured Run, stored, through `Turns` and through `Agent.stream`. */
export const turnsBesideAgent = (side) => ({
  unit: "ms CPU",
  warmUps: 6,
  samples: 9,
  sides: {
    caretwire: side("captured", 50, { through: "Turns" }),
    "Agent.stream": side("captured", 50, { through: "Agent" }),
  },
})

export const under = (side, atLeast) => ({
  label: `${side} ÷ caretwire`,
  atLeast,
  isAsserted: true,
  of: (m) => m[side] / m.caretwire,
})

export const asInformation = (target) => ({ ...target, isAsserted: false })
