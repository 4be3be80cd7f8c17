/** Random cases, weighted towards those that go deep. */
import { corners } from "./corners.ts"
import { Dice } from "./Dice.ts"
import { drills } from "./drills.ts"
import { mapTurns, type Move, OTHER_CALLS, Quirk, swaysEffects } from "./moves.ts"

type Make = (dice: Dice) => Move

/** Around the client's own timers: its batch window, backoff, drain and heartbeats. */
const millis = (dice: Dice): number => dice.pick([0, 0, 1, 20, 100, 300, 1000, 2500, 4000, 7000])

const text: Make = (dice) => ({ type: "text", size: dice.pick(["short", "short", "short", "unicode", "long"]) })
const call: Make = (dice) => ({
  type: "call",
  id: dice.pick(["safe", "safe", "safe", "safe", "unsafe", "repeated"]),
  ms: millis(dice),
  fails: dice.chance(20),
})
const query: Make = (dice) => ({ type: "query", field: dice.pick([2, 2, 9, 3, 4, 5, 7, 8, 99]) })
const delay: Make = (dice) => ({ type: "delay", ms: millis(dice) })

const builtin: Make = (dice) => ({
  type: "builtin",
  tool: dice.pick(["read", "glob", "edit", "edit", "edit", "write", "delete", "shell", "shell", "view", "rewrite"]),
  ms: millis(dice),
})
const again: Make = (dice) => ({ type: "again", back: dice.pick([0, 0, 1, 1, 2]) })
const ids: Make = (dice) => ({
  type: "ids",
  kind: dice.pick(["shared", "shared", "alternating", "missing", "missing", "mixed"]),
})
const handover: Make = (dice) => ({ type: "handover", how: dice.pick(["failed", "stopped", "killed"]) })
const save: Make = (dice) => ({
  type: "save",
  after: dice.pick(["start", "read", "read", "read", "write"]),
  count: dice.pick([1, 1, 2, 2, 3]),
})
const question: Make = (dice) => ({ type: "question", ms: millis(dice), isAsync: dice.chance(30) })
const steer: Make = (dice) => ({
  type: "steer",
  ...(dice.chance(50) ? { after: "events", count: 1 + dice.below(3) } : { after: "ms", count: millis(dice) }),
  outcome: dice.pick([
    "delivered",
    "delivered",
    "delivered",
    "delivered",
    "queued_for_next_turn",
    "rejected",
    "queued",
  ]),
})

const serviceMoves: readonly [Make, ...Array<Make>] = [
  text,
  text,
  text,
  call,
  call,
  call,
  call,
  query,
  query,
  delay,
  delay,
  again,
  () => ({ type: "await" }),
  (dice) => ({ type: "reuse", how: dice.pick(["fewer-arguments", "after-another"]) }),
  (dice) => ({ type: "notice", size: dice.chance(15) ? "huge" : "short" }),
  (dice) => ({ type: "exec", field: dice.pick([2, 3, 5, 7, 8, 14, 17, 20, 27, 36, 41, 44, 45, 52, 99, 99]) }),
  (dice) => ({ type: "blob", bytes: dice.pick([0, 10, 128, 300, 70_000]) }),
  (dice) => ({ type: "end-turn", isImpatient: dice.chance(30) }),
  (dice) => ({ type: dice.pick(["thinking", "withdraw", "checkpoint"]) }),
  (dice) => ({ type: dice.pick(["thinking", "tokens", "heartbeat", "unknown", "goaway"]) }),
]

const fault: Make = (dice) => {
  if (dice.chance(20))
    return {
      type: "cut",
      afterBytes: dice.below(dice.pick([120, 120, 400, 400, 2000, 140_000])),
      how: dice.pick(["truncate", "reset", "drop", "silence"]),
    }
  const passing = dice.pick(["unavailable", "close", "truncate", "reset", "drop", "goaway-error", "stall", "http-503"])
  const other = dice.pick(["quota", "exhausted", "echo-token", "expire-token", "oversized-frame", "broken-frame"])
  return { type: "fault", kind: dice.chance(65) ? passing : other }
}

/** A long delta costs as much as a whole case, so it is left to the drill. */
const wording: Make = (dice) => ({
  type: "wording",
  quirks: Quirk.literals.filter((quirk) => quirk !== "long" && dice.chance(20)),
})

/** Each with the percentage of turns that have it. */
const settings: ReadonlyArray<readonly [number, Make]> = [
  [
    20,
    (dice) => ({ type: "chunks", sizes: dice.times(1 + dice.below(3), () => dice.pick([1, 2, 3, 4, 5, 7, 50, 400])) }),
  ],
  [
    60,
    (dice) => ({
      type: "captured",
      callCount: dice.pick(["early", "late", "absent"]),
      ms: dice.pick([0, 56, 85, 300, 1500]),
      hasLongIds: dice.chance(50),
    }),
  ],
  [
    25,
    (dice) => ({
      type: "guard",
      policy: dice.pick(["none", "allows", "allows", "declines", "alternates", "fails"]),
      ms: millis(dice),
      needsApproval: dice.chance(50),
    }),
  ],
  [15, (dice) => ({ type: "limit", kind: dice.pick(["one-at-a-time", "two-calls", "one-second"]) })],
  [
    8,
    (dice) => ({
      type: "breakdown",
      kind: dice.pick(["store-fails", "store-dies", "transport-dies"]),
      count: dice.below(dice.pick([2, 4, 16])),
    }),
  ],
  [25, wording],
  [15, () => ({ type: "buggy-tool" })],
  [20, steer],
  [8, steer],
  [25, () => ({ type: "system" })],
  [8, (dice) => ({ type: "connect", ms: millis(dice), isRefused: dice.chance(50) })],
  [8, (dice) => ({ type: "cancel", after: "events", count: 1 + dice.below(4) })],
  [8, (dice) => ({ type: "cancel", after: "ms", count: millis(dice) })],
  [20, (dice) => ({ type: "slow-reader", ms: millis(dice) })],
  [30, (dice) => ({ type: "approve", ms: millis(dice) })],
  [10, (dice) => ({ type: "timeout", ms: 1 + millis(dice) })],
  [15, (dice) => ({ type: "retries", count: dice.below(2) })],
  [20, ids],
  [15, save],
  [15, handover],
  [20, () => ({ type: "restart" })],
  [15, (dice) => ({ type: "steps", repeats: dice.chance(40) })],
]

const turn = (dice: Dice): Array<Move> => {
  const moves = dice.times(dice.below(8), () => dice.pick(serviceMoves)(dice))
  const powers = dice.times(dice.pick([0, 0, 0, 1, 2, 3]), () => (dice.chance(80) ? builtin : question)(dice))
  for (const added of [...powers, ...dice.times(dice.pick([0, 0, 0, 1, 1, 2]), () => fault(dice))])
    moves.splice(dice.below(moves.length + 1), 0, added)
  if (dice.chance(2)) moves.splice(dice.below(moves.length + 1), 0, { type: "loop", count: dice.pick([24, 30]) })
  // Models think first, so that is where many breaks fall.
  if (dice.chance(25)) moves.unshift({ type: "thinking" }, ...dice.times(dice.chance(25) ? 1 : 0, () => fault(dice)))
  return [...settings.flatMap(([percent, make]) => (dice.chance(percent) ? [make(dice)] : [])), ...moves]
}

const onNotes: Make = (dice) => ({
  type: "builtin",
  tool: dice.pick(["edit", "edit", "edit", "view", "view", "rewrite", "rewrite"]),
  ms: dice.pick([0, 1, 100]),
})

/** Work on files that is broken off and resumed, with little else in the way. Most faults with repeats need all of that. */
const workingTurn = (dice: Dice): Array<Move> => {
  const wait = (): Move => ({ type: dice.pick(["await", "await", "await", "thinking"]) })
  const moves = dice
    .times(2 + dice.below(5), () => dice.pick([call, call, builtin, onNotes, onNotes, onNotes, again, again])(dice))
    .flatMap((move) => (dice.chance(50) ? [move, wait()] : [move]))
  for (let count = dice.pick([0, 1, 1, 2]); count > 0; count--) {
    const kind = dice.pick(["reset", "drop", "unavailable"])
    const before = dice.pick([[], [delay(dice)], [wait()], [wait()]])
    moves.splice(1 + dice.below(moves.length), 0, ...before, { type: "fault", kind })
  }
  const chosen = (
    [
      [65, ids],
      [55, handover],
      [60, save],
      [25, save],
      ...settings.map(([percent, make]) => [percent / 4, make] as const),
    ] as const
  ).flatMap(([percent, make]) => (dice.chance(percent) ? [make(dice)] : []))
  return [...chosen, ...moves, text(dice)]
}

/** A deadline that only the wait for a person overruns is rare by chance. */
const slowApproval = (dice: Dice): Array<Move> => [
  { type: "timeout", ms: 1000 },
  { type: "guard", policy: dice.pick(["allows", "declines"]), ms: dice.pick([1000, 7000]), needsApproval: true },
  ...dice.times(1 + dice.below(3), () => ({ ...dice.pick([call, builtin])(dice), ms: dice.pick([0, 1, 20]) })),
  text(dice),
]

/** Chance alone puts these two together in few cases, and a short check would then miss a tool that runs twice. */
const repeatedCall = (dice: Dice): Array<Move> =>
  (["safe", "repeated"] as const).map((id) => ({ type: "call", id, ms: millis(dice), fails: false }))

const commonMoves = (dice: Dice): Array<Move> => {
  const nextTurn = dice.chance(2) ? slowApproval : dice.chance(30) ? workingTurn : turn
  const later = dice.times(dice.pick([0, 0, 1, 1, 2]), (): Array<Move> => [
    { type: "turn", conversation: dice.pick(["a", "a", "b"]) },
    ...nextTurn(dice),
  ])
  const first = nextTurn(dice)
  return [...(dice.chance(15) ? repeatedCall(dice) : []), ...first, ...later.flat()]
}

const answer = (dice: Dice) => dice.pick(["approves", "approves", "revises", "fails"])
const background: Make = (dice) => ({
  type: "background",
  ms: dice.pick([0, 0, 0, 1, 100, 2500]),
  next: dice.pick(["nothing", "nothing", "wait", "input", "kill"]),
})
const task: Make = (dice) => ({
  type: "task",
  by: dice.pick(["service", "tool"]),
  does: dice.pick(["call", "write", "shell"]),
  readonly: dice.chance(20),
  ms: millis(dice),
})

const projectMoves: readonly [Make, ...Array<Make>] = [
  background,
  background,
  task,
  task,
  (dice) => ({ type: "plan", answer: dice.pick(["revises", "approves", "revises", "fails"]), ms: millis(dice) }),
  (dice) => ({
    type: "switch-mode",
    mode: dice.pick(["ask", "plan", "agent"]),
    answer: answer(dice),
    ms: millis(dice),
  }),
  (dice) => ({ type: "todos", merge: dice.chance(50) }),
  (dice) => ({ type: "resource", action: dice.pick(["list", "read", "download"]), ms: millis(dice) }),
]

/** Adds background commands, modes, subagents and resources to each turn. */
const withProjectMoves = (common: ReadonlyArray<Move>, dice: Dice): Array<Move> =>
  mapTurns(common, (moves) => {
    for (const added of dice.times(1 + dice.below(3), () => dice.pick(projectMoves)(dice)))
      moves.splice(dice.below(moves.length + 1), 0, added)
    if (dice.chance(25)) moves.unshift({ type: "mode", mode: dice.pick(["ask", "plan", "plan"]) })
    if (dice.chance(15)) moves.unshift({ type: "close", ms: millis(dice) })
    return moves
  })

/** Every third seed is a drill, so any 30 seeds in a row have all ten. */
const DRILL_EVERY = 3

/** These vary a drill for a client in process, and hide nothing that it is meant to show. */
const BESIDE_DRILLS = ["system", "approve", "restart", "slow-reader"]

const varied = (drill: ReadonlyArray<Move>, dice: Dice): Array<Move> =>
  mapTurns(drill, (moves) => {
    const added = settings
      .flatMap(([percent, make]) => (dice.chance(percent) ? [make(dice)] : []))
      .filter(({ type }) => BESIDE_DRILLS.includes(type))
    return [...moves, ...added]
  })

const CALLS = ["call", "reuse", "again", ...OTHER_CALLS]

const kill = (moves: ReadonlyArray<Move>, dice: Dice): Move => {
  // A turn saves at its start and at its end, and before and after each call.
  const saves = 3 + 2 * moves.filter(({ type }) => CALLS.includes(type)).length
  return { type: "kill", save: 1 + dice.below(Math.min(saves, 60)), when: dice.pick(["before", "after"]) }
}

const suspension = (dice: Dice): Array<Move> => [
  { type: "suspend", calls: dice.pick(["all", "all", "changes"]), oneByOne: dice.chance(40), resends: dice.chance(50) },
  {
    type: "guard",
    policy: dice.pick(["allows", "allows", "allows", "declines", "alternates"]),
    ms: dice.pick([0, 0, 1, 300]),
    needsApproval: dice.chance(50),
  },
]

/** Adds kills and suspensions. Half of these cases lose what would keep them from being held against their twins. */
const withDurableMoves = (all: ReadonlyArray<Move>, dice: Dice): Array<Move> => {
  const isTamed = dice.chance(50)
  const kept = all.filter((move) => !["steps", "steer"].includes(move.type) && !(isTamed && swaysEffects(move)))
  return mapTurns(kept, (moves) => {
    const kills = dice.times(dice.pick([0, 1, 1, 1, 1, 2, 2]), () => kill(moves, dice))
    return [...kills, ...(dice.chance(35) ? suspension(dice) : []), ...moves]
  })
}

/** Each of these seeds is a corner, in turn. */
const CORNER_EVERY = 1000

export const generateMoves = (seed: number): Array<Move> => {
  const rare = Object.values(corners)
  const corner = seed > 0 && seed % CORNER_EVERY === 0 ? rare[(seed / CORNER_EVERY) % rare.length] : undefined
  if (corner !== undefined) return [...corner]
  const drill = seed % DRILL_EVERY === 0 ? drills.at((seed / DRILL_EVERY) % drills.length) : undefined
  if (drill !== undefined) return varied(drill(new Dice(seed)), new Dice(~seed))
  const moves = commonMoves(new Dice(seed))
  // With dice of their own, they leave the other cases as they are, and so all that an outside client is given.
  const dice = new Dice(~seed)
  const all = dice.chance(8) ? withProjectMoves(moves, dice) : moves
  return dice.chance(30) ? withDurableMoves(all, dice) : all
}
