/** The sides and the targets that the client's suites share. */

/** `link` is `near` for loopback in clear, and `far` for TLS at a round trip of 50 ms. */
export const everyClient = (task, size, { link = "near", stride = 1 } = {}) => ({
  caretwire: { client: "caretwire", task, size, link },
  floor: { client: "floor", task, size, link },
  "connect-node": { client: "connect-node", task, size, link, stride },
})

/** A client as a command that prints a burst. Its CPU counts from its first socket. */
export const program = (name, size) => ({ module: import.meta.resolve("./programs/side.js"), name, size })

export const over = (side, atMost) => ({
  label: `caretwire ÷ ${side}`,
  atMost,
  isAsserted: true,
  of: (m) => m.caretwire / m[side],
})

export const under = (side, atLeast) => ({
  label: `${side} ÷ caretwire`,
  atLeast,
  isAsserted: true,
  of: (m) => m[side] / m.caretwire,
})

export const asInformation = (target) => ({ ...target, isAsserted: false })
