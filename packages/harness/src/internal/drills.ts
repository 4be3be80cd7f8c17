/**
 * Cases that each go through one subject from end to end. Chance alone takes hundreds of runs to put some of these moves
 * together, and a check of an outside client has only tens.
 */
import type { Dice } from "./Dice.ts"
import { type Move, type MoveOf, OUTLASTING_MS, Quirk } from "./moves.ts"

type Turn = ReadonlyArray<Move>

const TEXT: Move = { type: "text", size: "short" }
const THINKING: Move = { type: "thinking" }
const WAIT: Move = { type: "await" }
const END: Move = { type: "end-turn", isImpatient: false }
const AGAIN: Move = { type: "again", back: 0 }
const AWKWARD: Move = { type: "wording", quirks: ["spaces", "newlines", "unicode", "escapes", "lookalikes"] }
const NOTICE: Move = { type: "notice", size: "short" }
const CANCEL: Move = { type: "cancel", after: "ms", count: 1000, isHeld: true }
const RESENT: Move = { type: "call", id: "repeated", ms: 0, fails: false }

const call = (ms = 0, fails = false): Move => ({ type: "call", id: "safe", ms, fails })
const builtin = (tool: MoveOf<"builtin">["tool"], ms = 0): Move => ({ type: "builtin", tool, ms })
const fault = (kind: MoveOf<"fault">["kind"]): Move => ({ type: "fault", kind })
const delay = (ms: number): Move => ({ type: "delay", ms })
const execs = (...fields: Array<MoveOf<"exec">["field"]>): Turn => fields.map((field) => ({ type: "exec", field }))
const guard = (policy: MoveOf<"guard">["policy"]): Move => ({ type: "guard", policy, ms: 100, needsApproval: true })
const steer = (outcome: MoveOf<"steer">["outcome"]): Move => ({ type: "steer", after: "events", count: 1, outcome })

const captured = (dice: Dice): Move => ({
  type: "captured",
  callCount: dice.pick(["early", "late", "absent"]),
  ms: dice.pick([0, 56]),
  hasLongIds: true,
})

/** A turn's place matters: a resumed Run repeats its calls only in the first, third and fifth. */
const inOrder = (...turns: Array<Turn>): Array<Move> =>
  turns.flatMap((moves, index) => (index === 0 ? moves : [{ type: "turn", conversation: "a" }, ...moves]))

const wording = (): Array<Move> => [
  ...inOrder([{ type: "wording", quirks: Quirk.literals }, THINKING, TEXT, call(), call(0, true)], [TEXT]),
  { type: "turn", conversation: "b" },
  TEXT,
]

const pieces = (dice: Dice): Array<Move> => [
  { type: "chunks", sizes: [1, 1 + dice.below(3)] },
  { type: "wording", quirks: ["unicode"] },
  TEXT,
  THINKING,
  call(),
  TEXT,
]

const requests = (dice: Dice): Array<Move> =>
  inOrder(
    [
      ...execs(2, 3, 5, 7, 99),
      ...([2, 3, 4, 5, 7, 8, 9, 99] as const).map((field): Move => ({ type: "query", field })),
      TEXT,
    ],
    [
      captured(dice),
      ...execs(8, 14, 17, 20, 27),
      ...[0, 300, 70_000].map((bytes): Move => ({ type: "blob", bytes })),
      TEXT,
    ],
    [
      ...execs(36, 41, 44, 45, 52),
      TEXT,
      NOTICE,
      ...(["unknown", "checkpoint", "tokens", "heartbeat", "goaway"] as const).map((type) => ({ type })),
      delay(100),
      TEXT,
    ],
  )

const breaks = (): Array<Move> =>
  inOrder(
    ...(["close", "truncate", "reset", "drop", "goaway-error"] as const).map((kind) => [
      TEXT,
      delay(100),
      fault(kind),
      TEXT,
    ]),
    [fault("close"), TEXT],
  )

const errors = (): Array<Move> =>
  inOrder(
    [TEXT, END, fault("quota")],
    [TEXT, fault("unavailable"), TEXT],
    [TEXT, fault("exhausted"), TEXT],
    [fault("echo-token"), TEXT],
    [
      { type: "text", size: "long" },
      { type: "cut", afterBytes: 200, how: "truncate" },
    ],
  )

const recoveries = (dice: Dice): Array<Move> =>
  inOrder(
    [AWKWARD, call(), call(0, true), WAIT, fault("unavailable"), TEXT],
    [THINKING, fault("unavailable"), TEXT],
    [captured(dice), call(), WAIT, fault("reset"), TEXT],
    [NOTICE, delay(100), fault("drop"), TEXT],
    [fault("http-503"), TEXT],
  )

const repeats = (dice: Dice): Array<Move> =>
  inOrder(
    [call(1000), RESENT, WAIT, call(0, true), WAIT, RESENT, WAIT, call(), WAIT, RESENT, TEXT, AGAIN],
    [
      { type: "reuse", how: "fewer-arguments" },
      { type: "reuse", how: "after-another" },
    ],
    [{ type: "ids", kind: "shared" }, call(2500), call(2500)],
    [{ type: "ids", kind: "missing" }, call(100), call(), AGAIN],
    [captured(dice), call(1000), { type: "call", id: "unsafe", ms: 100, fails: false }, call(), AGAIN, TEXT],
  )

const silences = (): Array<Move> =>
  inOrder(
    [CANCEL, TEXT],
    [CANCEL, fault("unavailable"), TEXT],
    [TEXT, fault("stall"), TEXT],
    [call(OUTLASTING_MS), TEXT],
    [{ type: "thinking", ms: OUTLASTING_MS }, TEXT],
  )

const approvalsAndSteering = (): Array<Move> =>
  inOrder(
    [guard("alternates"), AWKWARD, call(), call(), WAIT, call(), AGAIN, builtin("write"), builtin("edit")],
    [guard("fails"), call(), builtin("edit")],
    [steer("delivered"), AWKWARD, THINKING, delay(2500), THINKING, delay(100), fault("unavailable"), delay(1000), TEXT],
    [steer("rejected"), TEXT, delay(2500), TEXT],
    [steer("queued"), TEXT, delay(2500), TEXT],
    [guard("allows"), AWKWARD, builtin("write"), builtin("edit")],
  )

const edits = (): Array<Move> =>
  inOrder(
    [builtin("edit", 1000), builtin("edit"), builtin("view"), WAIT, builtin("write"), TEXT],
    [{ type: "save", after: "read", count: 1 }, builtin("edit", 100), TEXT],
    [builtin("edit"), WAIT, fault("unavailable"), TEXT],
    [AWKWARD, builtin("write"), { type: "builtin", tool: "read", ms: 0, isEmpty: true }],
    [builtin("delete", 20), builtin("shell", 100)],
  )

/** From seed 1, the first comes last. It is the one that waits for real time. */
export const drills: ReadonlyArray<(dice: Dice) => Array<Move>> = [
  silences,
  wording,
  errors,
  repeats,
  requests,
  breaks,
  recoveries,
  pieces,
  approvalsAndSteering,
  edits,
]
