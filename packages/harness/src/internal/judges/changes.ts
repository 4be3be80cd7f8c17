/** What must hold for changes to the workspace. */
import type { LedgerEntry, Trace, TurnTrace } from "../../Trace.ts"
import { isAbandoning, isInterfering, isStoreBreakdown, isTrouble } from "../moves.ts"
import { BLANK_NOTES, NEW, NOTES } from "../notes.ts"
import { moveOf, tagsIn } from "../tags.ts"
import { contrast, eachTurn, eachTurnWhere, type Finding } from "./Judge.ts"
import { isInLaterBatch, type Judged, metKill, requestsOf } from "./repeatModel.ts"
import { doneTooOften, timesIn } from "./repeats.ts"

const FILE_CHANGES = ["edit", "write", "delete"]
const CHANGES = [...FILE_CHANGES, "shell"]

const changesOf = ({ ledger = [] }: TurnTrace): Array<string> =>
  ledger.flatMap(({ type, tag }) => (type === "changed" ? [tag] : []))

const hasSucceeded = ({ answer }: Judged): boolean => answer?.isError === false

/** A new file must hold what the model wrote, and the shared file its first text, between the added lines. */
const damage = ({ files }: TurnTrace, written: ReadonlyArray<Judged>): Finding => {
  for (const { step } of written) {
    if (step.type !== "write" || !step.path.startsWith(NEW)) continue
    const text = files?.get(step.path)
    if (text !== undefined && text !== step.text) return `${step.path} holds ${contrast(text, step.text)}`
  }
  const lines = (files?.get(NOTES) ?? BLANK_NOTES).split("\n")
  const rest = lines.filter((line) => tagsIn(line).length === 0).join("\n")
  return rest !== BLANK_NOTES && `besides its new lines, ${NOTES} holds ${contrast(rest, BLANK_NOTES)}`
}

export const writesOnce = eachTurn({
  isExercised: (turn) => changesOf(turn).length > 0,
  judge: (turn, trace) => {
    const changes = changesOf(turn)
    const twice = doneTooOften(changes, turn, trace)
    if (twice !== undefined) return `the change ${twice} was made twice`
    const told = requestsOf(turn, trace).filter(
      (request) => CHANGES.includes(request.step.type) && hasSucceeded(request),
    )
    // A second write of the same text may find nothing to do.
    const fresh = told.flatMap(({ tag, verdict, step }) => (verdict === "new" && step.type !== "write" ? [tag] : []))
    const unmade = told.find(({ tag }) => timesIn(changes, tag) < Math.max(1, timesIn(fresh, tag)))
    if (unmade) return `the model was told that the ${unmade.step.type} ${unmade.id} succeeded, but it was never made`
    return damage(turn, told)
  },
})

const toolOf = ({ plan }: TurnTrace, tag: string): string | undefined => {
  const move = moveOf(plan, tag)
  return move?.type === "builtin" ? move.tool : undefined
}

export const changesNotes = (turn: TurnTrace, tag: string): boolean =>
  ["edit", "rewrite"].includes(toolOf(turn, tag) ?? "")

const onNotes = (turn: TurnTrace, trace: Trace): Array<Judged> =>
  requestsOf(turn, trace).filter(({ step }) => "path" in step && step.path === NOTES)

const isView = (request: Judged): boolean => request.step.type === "read" && hasSucceeded(request)

/** A read whose result a kill may have lost is no part of what the model knows. */
const keptViews = (turn: TurnTrace, trace: Trace): Array<Judged> =>
  onNotes(turn, trace).filter((request) => isView(request) && !metKill(request, turn, trace.isDeterministic))

/** A model has not yet seen a read that it asks for in the same batch. */
const followsView = (request: Judged, turn: TurnTrace, trace: Trace): boolean =>
  keptViews(turn, trace).some((view) => view.run <= request.run && isInLaterBatch(turn, view, request))

/** Whether the model knew the file from before the line was added, and surely not from after. `turns` end in the rewrite's. */
const wasUnseen = (discard: LedgerEntry, turn: TurnTrace, turns: ReadonlyArray<TurnTrace>, trace: Trace): boolean => {
  const own = turns.filter(({ plan }) => plan.conversation === turn.plan.conversation)
  const entries = turns.flatMap((one) => (one.ledger ?? []).map((entry) => ({ entry, turn: one })))
  const before = entries.slice(
    0,
    entries.findIndex(({ entry }) => entry === discard),
  )
  const added = before.findLastIndex(
    ({ entry }) => entry.tag === discard.tag && ["saved", "changed"].includes(entry.type),
  )
  const written = before.findLastIndex(
    (one) => own.includes(one.turn) && one.entry.type === "changed" && changesNotes(one.turn, one.entry.tag),
  )
  const requests = own.flatMap((one) => onNotes(one, trace))
  // A read whose answer was lost may still be in the history, and a failing store may have lost one that was answered.
  const isUnclear =
    requests.some(({ answer, tag }) => answer === undefined && tag !== discard.by) ||
    own.some(({ plan }) => plan.moves.some(isStoreBreakdown))
  const isShown = requests.some((request) => isView(request) && request.answer?.text.includes(discard.tag))
  const rewrite = onNotes(turn, trace).find(({ tag }) => tag === discard.by)
  const hasViewed =
    own.some((one) => one !== turn && keptViews(one, trace).length > 0) ||
    (rewrite !== undefined && followsView(rewrite, turn, trace))
  return !isUnclear && !isShown && written < added && (written !== -1 || hasViewed)
}

/** Whether each call must get its tool's own result, and only the model changes the file. */
const isUndisturbed = ({ plan, runs }: TurnTrace, { isStepwise }: Trace): boolean =>
  !isStepwise &&
  runs.length === 1 &&
  !plan.moves.some(
    (move) =>
      isTrouble(move) || isInterfering(move) || isAbandoning(move) || (move.type === "save" && move.after !== "start"),
  )

/** Its read is a repeat of the open edit's, so it gets the old text, and the two changes may overlap. */
const joinsOpenEdit = ({ wireId, place }: Judged, turn: TurnTrace, trace: Trace): boolean =>
  wireId !== "" &&
  onNotes(turn, trace).some(
    (edit) =>
      edit.step.type !== "read" && edit.wireId === wireId && edit.place < place && place <= (edit.answer?.place ?? -1),
  )

const refusedAfterView = (turn: TurnTrace, trace: Trace): Finding => {
  const refused = onNotes(turn, trace).find(
    (request) =>
      request.step.type === "write" &&
      request.answer?.isError &&
      followsView(request, turn, trace) &&
      !joinsOpenEdit(request, turn, trace),
  )
  return refused && `the rewrite ${refused.id} was refused, although the model had seen all of the file`
}

export const savesKept = eachTurn({
  isExercised: (turn, trace, earlier) =>
    onNotes(turn, trace).some(({ step, answer }) => step.type !== "read" && answer !== undefined) &&
    [...earlier, turn].some(({ ledger = [] }) => ledger.some(({ type }) => type === "saved")),
  judge: (turn, trace, earlier) => {
    const lost = turn.ledger?.find(
      (entry) =>
        entry.type === "discarded" &&
        (toolOf(turn, entry.by ?? "") !== "rewrite" || wasUnseen(entry, turn, [...earlier, turn], trace)),
    )
    if (lost !== undefined) return `the write ${lost.by} discarded the line ${lost.tag}, which the model had not seen`
    return isUndisturbed(turn, trace) && refusedAfterView(turn, trace)
  },
})

/** The pairs of calls to the workspace that must not overlap, the earlier first. */
const orderedPairs = (turn: TurnTrace, trace: Trace): Array<readonly [Judged, Judged]> => {
  const calls = requestsOf(turn, trace).filter(({ tag, equals }) => equals.length === 0 && toolOf(turn, tag))
  return calls.flatMap((first, index) =>
    calls
      .slice(index + 1)
      .filter((second) => [first, second].some(({ step }) => FILE_CHANGES.includes(step.type)))
      .filter((second) => first.answer !== undefined && first.answer.place >= second.place)
      .map((second) => [first, second] as const),
  )
}

export const inOrder = eachTurnWhere(
  (turn, trace) => isUndisturbed(turn, trace) && orderedPairs(turn, trace).length > 0,
  (turn, trace) => {
    const placeOf = (type: LedgerEntry["type"], { tag }: Judged): number =>
      turn.ledger?.findIndex((entry) => entry.type === type && entry.tag === tag) ?? -1
    const isRewritten = turn.ledger?.some(({ type }) => type === "discarded")
    for (const [first, second] of orderedPairs(turn, trace)) {
      const start = placeOf("started", second)
      if (start !== -1 && start < placeOf("ended", first))
        return `the call ${second.id} began before ${first.id} had ended`
      const isMissed =
        first.step.type === "edit" &&
        toolOf(turn, second.tag) === "view" &&
        !tagsIn(second.answer?.text ?? first.tag).includes(first.tag)
      if (isMissed && !isRewritten) return `the read ${second.id} does not show the edit ${first.id} before it`
    }
    // Two edits under one id may share one read, and then overlap.
    const failed = onNotes(turn, trace).find(
      ({ step, answer, wireId }, index, all) =>
        step.type === "edit" && answer?.isError && all.findIndex((other) => other.wireId === wireId) === index,
    )
    return failed && `the edit ${failed.id} failed, although only the model changed the file`
  },
)
