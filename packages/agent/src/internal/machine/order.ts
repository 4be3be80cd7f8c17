/**
 * The calls of a batch take effect in the order in which the model asked for them. A call's place is that of its
 * announcement, and an edit keeps its place from there, through its read, to its write.
 */
import * as HashMap from "effect/HashMap"
import type { Access, Job, OpenCall, Place } from "./callTypes.ts"
import type { Draft } from "./draft.ts"
import type { Announcement, OpenRun, TurnState } from "./types.ts"

/** How long a place is kept for an exec that does not come. The service may be waiting for a call behind it. */
export const PLACE_KEPT_MS = 5000

/** The earlier calls that a call must wait for. The others run side by side with it. */
const WAITS_FOR: Record<Access, ReadonlyArray<Access>> = {
  read: ["write", "shell"],
  shell: ["write", "read"],
  write: ["write", "read", "shell", "tool"],
  tool: ["write"],
  question: [],
}

const ANNOUNCED: Partial<Record<NonNullable<Announcement["kind"]>, Access>> = {
  readToolCall: "read",
  lsToolCall: "read",
  grepToolCall: "read",
  globToolCall: "read",
  editToolCall: "write",
  deleteToolCall: "write",
  shellToolCall: "shell",
}

export const accessOf = (job: Job): Access =>
  job._tag === "Builtin" ? job.builtin.access : job._tag === "Tool" ? "tool" : "question"

export const announcedAccess = ({ kind }: Announcement): Access | undefined => kind && ANNOUNCED[kind]

/** The places of calls that were announced, and of edits whose write is still to come. */
const keptPlaces = ({ announced, unwritten }: OpenRun): Array<Place & { readonly until: number }> => [
  ...HashMap.toValues(announced).flatMap((announcement) => {
    const access = announcedAccess(announcement)
    return access ? [{ access, order: announcement.order, until: announcement.at + PLACE_KEPT_MS }] : []
  }),
  ...unwritten.map(({ order, at }) => ({ access: "write" as const, order, until: at + PLACE_KEPT_MS })),
]

/** A test of whether a call has to wait for an earlier one. */
export const mustWait = ({ turn, run, now }: Draft): ((call: OpenCall) => boolean) => {
  if (turn.config.workspaceAllows === undefined) return () => false
  const first: Record<Access, number> = {
    read: Infinity,
    shell: Infinity,
    write: Infinity,
    tool: Infinity,
    question: Infinity,
  }
  // A call that has started cannot be overtaken, even by one that was asked for before it.
  const open = HashMap.toValues(turn.open).map(({ place, phase }) =>
    phase === "running" ? { ...place, order: -1 } : place,
  )
  const kept = run === undefined ? [] : keptPlaces(run).filter(({ until }) => now < until)
  for (const { access, order } of [...open, ...kept]) first[access] = Math.min(first[access], order)
  return ({ place }) => WAITS_FOR[place.access].some((access) => first[access] < place.order)
}

/** When the next kept place is given up, if a call may be waiting for it. */
export const placeLapsesAt = (turn: TurnState, run: OpenRun): number =>
  turn.queued.length === 0 || turn.config.workspaceAllows === undefined
    ? Infinity
    : keptPlaces(run).reduce((at, { until }) => (until > turn.clockAt ? Math.min(at, until) : at), Infinity)
