/** The moves that a case is made of, and their kinds. */
import * as Schema from "effect/Schema"

const between = (minimum: number, maximum: number) => Schema.Int.check(Schema.isBetween({ minimum, maximum }))
/** On the virtual clock. Real time runs these 50 times shorter. */
const Millis = between(0, 20_000)
/** No idle timeout is longer than this in a turn whose tool or thinking is. */
export const PATIENCE_MS = 150_000
export const OUTLASTING_MS = 175_000
const LongMillis = between(0, OUTLASTING_MS)
const Size = Schema.Literals(["short", "unicode", "long", "huge"])
/** What the user says to a proposal. With `fails`, the handler does. */
const Answer = Schema.Literals(["approves", "revises", "fails"])

/** One way in which real text is awkward. */
export const Quirk = Schema.Literals([
  "spaces",
  "newlines",
  "blanks",
  "empty",
  "repeats",
  "unicode",
  "bom",
  "controls",
  "fences",
  "tags",
  "escapes",
  "lookalikes",
  "long",
])
export type Quirk = typeof Quirk.Type

const move = <const Type extends string, const Fields extends Schema.Struct.Fields>(type: Type, fields: Fields) =>
  Schema.Struct({ type: Schema.Literal(type), ...fields })

/** What the service does in a turn that goes well. */
export const ServiceMove = Schema.Union([
  move("text", { size: Size }),
  /** With `ms`, the model goes on thinking for that long, in small pieces. */
  move("thinking", { ms: Schema.optionalKey(LongMillis) }),
  move("notice", { size: Size }),
  /** The tool takes `ms`, and then succeeds or fails. A `repeated` id resends the last request, unannounced. */
  move("call", { id: Schema.Literals(["safe", "unsafe", "repeated"]), ms: LongMillis, fails: Schema.Boolean }),
  /** A call's id comes again for a new call: with one argument fewer, or unchanged after another call. */
  move("reuse", { how: Schema.Literals(["fewer-arguments", "after-another"]) }),
  /** After the open calls have ended, the model makes an earlier call again, with its id. 0 is the last call. */
  move("again", { back: between(0, 5) }),
  /** The model makes `count` equal calls, one after another, and each gives the same result. */
  move("loop", { count: between(1, 30) }),
  /** A call to the workspace, which takes `ms`. `view` reads, `edit` adds to and `rewrite` replaces one shared file. */
  move("builtin", {
    tool: Schema.Literals(["read", "glob", "edit", "write", "delete", "shell", "view", "rewrite"]),
    ms: Millis,
    /** For a `read`: the file exists, and holds nothing. */
    isEmpty: Schema.optionalKey(Schema.Boolean),
  }),
  /** A command that never ends starts in the background, or moves there after `ms`. `next` is what the model does with it. */
  move("background", { ms: Millis, next: Schema.Literals(["nothing", "wait", "input", "kill"]) }),
  /** The model proposes a plan, which the user answers after `ms`, and then calls the tool whatever the answer was. */
  move("plan", { answer: Answer, ms: Millis }),
  /** The model asks for another mode. The user answers after `ms`, if it is one that allows more. */
  move("switch-mode", { mode: Schema.Literals(["ask", "plan", "agent"]), answer: Answer, ms: Millis }),
  move("todos", { merge: Schema.Boolean }),
  /** The task tool, or a tool of the caller's, starts a subagent. That tries one change, which takes `ms`. */
  move("task", {
    by: Schema.Literals(["service", "tool"]),
    does: Schema.Literals(["call", "write", "shell"]),
    readonly: Schema.Boolean,
    ms: Millis,
  }),
  /** The model lists an MCP server's resources, reads one, or saves one to a file. */
  move("resource", { action: Schema.Literals(["list", "read", "download"]), ms: Millis }),
  /** Ends a batch of calls. */
  move("await", {}),
  /** The user answers after `ms`. */
  move("question", { ms: Millis, isAsync: Schema.Boolean }),
  move("withdraw", {}),
  move("exec", { field: Schema.Literals([2, 3, 5, 7, 8, 14, 17, 20, 27, 36, 41, 44, 45, 52, 99]) }),
  move("query", { field: Schema.Literals([2, 3, 4, 5, 7, 8, 9, 99]) }),
  move("blob", { bytes: between(0, 70_000) }),
  move("checkpoint", {}),
  move("tokens", {}),
  move("heartbeat", {}),
  move("unknown", {}),
  move("delay", { ms: Millis }),
  move("goaway", {}),
  /** Ends the model's turn early, so that the moves after it fall in the drain. */
  move("end-turn", { isImpatient: Schema.Boolean }),
])

/** Each ends one attempt, and is gone from the next. */
export const FaultMove = Schema.Union([
  move("fault", {
    kind: Schema.Literals([
      "unavailable",
      "quota",
      "exhausted",
      "echo-token",
      "expire-token",
      "close",
      "truncate",
      "reset",
      "drop",
      "goaway-error",
      "stall",
      "oversized-frame",
      "broken-frame",
      "http-503",
    ]),
  }),
  move("cut", { afterBytes: between(0, 200_000), how: Schema.Literals(["truncate", "reset", "drop", "silence"]) }),
])

/** These hold for their whole turn, wherever they stand in it. */
export const SettingMove = Schema.Union([
  move("chunks", { sizes: Schema.Array(between(1, 400)).check(Schema.isMaxLength(4)) }),
  /** The turn's prompt, text, thinking, arguments, results, steering and new files all have these quirks. */
  move("wording", { quirks: Schema.Array(Quirk).check(Schema.isMaxLength(Quirk.literals.length)) }),
  /**
   * Adds what published captures show: token deltas, timestamps, call announcements, a tool lookup and blob writes. Calls
   * in a row come `ms` apart, and long ids hold a newline.
   */
  move("captured", {
    callCount: Schema.Literals(["early", "late", "absent"]),
    ms: between(0, 2000),
    hasLongIds: Schema.Boolean,
  }),
  /** The turn's calls all have one id, take turns with two, have none, or have a mix of their own, a shared one and none. */
  move("ids", { kind: Schema.Literals(["shared", "alternating", "missing", "mixed"]) }),
  /** The user adds a line to the shared file: at the turn's start, or just after its `count`th read or write. */
  move("save", { after: Schema.Literals(["start", "read", "write"]), count: between(1, 5) }),
  /** At each break the turn fails, or its process is stopped or killed. A new process resumes it from the store. */
  move("handover", { how: Schema.Literals(["failed", "stopped", "killed"]) }),
  /**
   * The process is killed just before or just after a save is durable, and a new one runs the turn again under its id.
   * Saves are counted from the turn's start, or from the kill before.
   */
  move("kill", { save: between(1, 60), when: Schema.Literals(["before", "after"]) }),
  /**
   * The `guard`'s policy suspends the turn, at any call or at changes to the workspace. A new process is then given what
   * it would have decided: for all waiting calls or for one, and perhaps with every earlier decision again.
   */
  move("suspend", { calls: Schema.Literals(["all", "changes"]), oneByOne: Schema.Boolean, resends: Schema.Boolean }),
  /** The first connection takes `ms`, and then perhaps is refused. */
  move("connect", { ms: Millis, isRefused: Schema.Boolean }),
  /** With `isHeld`, the service stalls after its moves, so that only a cancel after `ms` ends the turn. */
  move("cancel", {
    after: Schema.Literals(["events", "ms"]),
    count: Millis,
    isHeld: Schema.optionalKey(Schema.Boolean),
  }),
  move("slow-reader", { ms: Millis }),
  move("approve", { ms: Millis }),
  /** A policy decides each call after `ms`. With `needsApproval`, the tool, writes and the shell all ask for it. */
  move("guard", {
    policy: Schema.Literals(["none", "allows", "declines", "alternates", "fails"]),
    ms: Millis,
    needsApproval: Schema.Boolean,
  }),
  move("limit", { kind: Schema.Literals(["one-at-a-time", "two-calls", "one-second"]) }),
  /** After working `count` times in the turn, a service under the client fails or has a defect. */
  move("breakdown", { kind: Schema.Literals(["store-fails", "store-dies", "transport-dies"]), count: between(0, 20) }),
  /** A call that fails does so with a defect, whose message holds a secret. */
  move("buggy-tool", {}),
  /** The caller sends a message into the turn. The turn's first `outcome` is what the service does with all of them. */
  move("steer", {
    after: Schema.Literals(["events", "ms"]),
    count: Millis,
    outcome: Schema.Literals(["delivered", "queued_for_next_turn", "rejected", "queued"]),
  }),
  /** The turn begins in this mode. */
  move("mode", { mode: Schema.Literals(["ask", "plan"]) }),
  /** The workspace is closed after `ms`, if the turn still runs then. Otherwise it closes after the last turn. */
  move("close", { ms: Millis }),
  /** The turn has a system prompt. */
  move("system", {}),
  move("timeout", { ms: between(1, 20_000) }),
  move("retries", { count: between(0, 4) }),
  /** A new client takes over: before the turn, and for a host that runs its tools, before each result. */
  move("restart", {}),
  /** The caller runs the tools itself, in this and every other turn, and perhaps sends each step twice. */
  move("steps", { repeats: Schema.Boolean }),
])

/** One thing that happens. `turn` begins the next turn; the first is in conversation `a`. */
export const Move = Schema.Union([
  ...ServiceMove.members,
  ...FaultMove.members,
  ...SettingMove.members,
  move("turn", { conversation: Schema.Literals(["a", "b"]) }),
])
export type Move = typeof Move.Type

export type MoveOf<Type extends Move["type"]> = Extract<Move, { type: Type }>

export const find = <Type extends Move["type"]>(moves: ReadonlyArray<Move>, type: Type): MoveOf<Type> | undefined =>
  moves.find((move): move is MoveOf<Type> => move.type === type)

export const msOf = (move: Move | undefined): number => (move !== undefined && "ms" in move ? (move.ms ?? 0) : 0)

/** The moves of each turn, without the `turn` moves that part them. */
export const byTurn = (moves: ReadonlyArray<Move>): Array<{ conversation: "a" | "b"; moves: Array<Move> }> => {
  const turns: ReturnType<typeof byTurn> = [{ conversation: "a", moves: [] }]
  for (const move of moves) {
    if (move.type === "turn") turns.push({ conversation: move.conversation, moves: [] })
    else turns.at(-1)?.moves.push(move)
  }
  return turns
}

/** The same turns, each with the moves that `change` gives for its own. */
export const mapTurns = (moves: ReadonlyArray<Move>, change: (own: Array<Move>) => ReadonlyArray<Move>): Array<Move> =>
  byTurn(moves).flatMap(({ conversation, moves: own }, index) =>
    index === 0 ? change(own) : [{ type: "turn", conversation }, ...change(own)],
  )

export type Fault = typeof FaultMove.Type

export const isFault = (move: { readonly type: string }): move is Fault => move.type === "fault" || move.type === "cut"

/** Whether the caller may end the turn at a moment of its own. */
export const isHurried = (move: Move): boolean => move.type === "cancel" || move.type === "timeout"

/** Whether the service waits for the caller's cancel. One that counts events may never come, so it is not waited for. */
export const isHeld = (moves: ReadonlyArray<Move>): boolean => {
  const cancel = find(moves, "cancel")
  return cancel?.after === "ms" && cancel.isHeld === true
}

/** Whether the turn may fail because of this move. */
export const isTrouble = (move: Move): boolean =>
  isFault(move) ||
  isHurried(move) ||
  move.type === "breakdown" ||
  move.type === "loop" ||
  (move.type === "limit" && move.kind === "two-calls") ||
  (move.type === "connect" && move.isRefused)

/** Whether the service stops waiting for a call, so that its tool may or may not finish. */
export const isAbandoning = (move: Move): boolean =>
  move.type === "withdraw" || (move.type === "end-turn" && move.isImpatient)

export const isAboutMode = ({ type }: Move): boolean => type === "mode" || type === "plan" || type === "switch-mode"

/** The moves, besides `call` and its kin, in which the model calls a tool. */
export const OTHER_CALLS = ["builtin", "question", "background", "plan", "switch-mode", "task", "resource"] as const

export const onlyReads = (move: Move | undefined): boolean =>
  move?.type === "builtin"
    ? ["read", "glob", "view"].includes(move.tool)
    : move?.type === "resource" && move.action !== "download"

export const needsWorkspace = ({ type }: Move): boolean =>
  type === "builtin" || type === "background" || type === "task" || type === "resource"

/** Whether a call may get another result than its tool's own. */
export const isInterfering = (move: Move): boolean =>
  move.type === "buggy-tool" ||
  isAboutMode(move) ||
  (move.type === "limit" && move.kind !== "one-at-a-time") ||
  (move.type === "guard" && (move.policy === "none" ? move.needsApproval : move.policy !== "allows"))

/** Whether the service goes quiet for good, so that the client needs a short idle timeout to get past it. */
export const isStall = (move: Move): boolean =>
  (move.type === "fault" && move.kind === "stall") || (move.type === "cut" && move.how === "silence")

/** Whether the move keeps the turn busy for longer than its idle timeout. */
export const isOutlasting = (move: Move): boolean => msOf(move) > PATIENCE_MS

export const readsEmptyFile = (move: Move | undefined): boolean =>
  move?.type === "builtin" && move.tool === "read" && move.isEmpty === true

/** Steering belongs to one process, and a slow reader hears of a break too late. Such turns are not handed over. */
export const handoverIn = (moves: ReadonlyArray<Move>): MoveOf<"handover"> | undefined =>
  find(moves, "steer") || find(moves, "slow-reader") ? undefined : find(moves, "handover")

export const killsIn = (moves: ReadonlyArray<Move>): Array<MoveOf<"kill">> =>
  find(moves, "steer") ? [] : moves.filter((move) => move.type === "kill")

/** Only a policy that would decide can leave that for later. */
export const suspensionIn = (moves: ReadonlyArray<Move>): MoveOf<"suspend"> | undefined => {
  const { policy = "none" } = find(moves, "guard") ?? {}
  return find(moves, "steer") || policy === "none" || policy === "fails" ? undefined : find(moves, "suspend")
}

/** Whether the turn may go on in another process than the one that began it. */
export const changesProcess = (moves: ReadonlyArray<Move>): boolean =>
  (handoverIn(moves) ?? suspensionIn(moves) ?? killsIn(moves)[0]) !== undefined

/** Whether a new process may lack something that the one before it had reported. */
export const mayLoseSaves = (moves: ReadonlyArray<Move>): boolean =>
  killsIn(moves).length > 0 || (handoverIn(moves) !== undefined && moves.some(isStoreBreakdown))

/** Whether a call may come under an id that does not tell it from another. */
export const blursIds = ({ type }: Move): boolean => type === "reuse" || type === "again" || type === "ids"

export const isTokenExpiry = (move: Move): boolean => move.type === "fault" && move.kind === "expire-token"

export const isStoreBreakdown = (move: Move): boolean => move.type === "breakdown" && move.kind !== "transport-dies"

/**
 * Whether a new Run or a new process may rightly change what the turn does. Where ids do not tell calls apart, an old call
 * that the service sends again is a new one. Limits and the policy's count begin afresh. A turn that ends at a break
 * stops its calls, with or without a kill.
 */
export const swaysEffects = (move: Move): boolean =>
  (isTrouble(move) && !isFault(move)) ||
  isAbandoning(move) ||
  blursIds(move) ||
  ["close", "handover", "retries"].includes(move.type) ||
  (move.type === "call" && move.id === "repeated") ||
  (move.type === "guard" && move.policy === "alternates")
