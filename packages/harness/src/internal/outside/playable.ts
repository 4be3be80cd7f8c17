/** Which moves an outside client is asked to cope with. */
import type { Case } from "../../Case.ts"
import type { Feature } from "../../Glue.ts"
import { byTurn, isOutlasting, isStall, isTokenExpiry, type Move, readsEmptyFile } from "../moves.ts"

type Need = Feature | "full-contract" | "in-process"

/** These need calls in both directions while the turn runs, which a program's contracts do not have. */
export const MODULE_FEATURES: ReadonlyArray<Need> = ["approvals", "edits", "steering"]

const needs: Partial<Record<Move["type"], Need>> = {
  call: "tools",
  reuse: "tools",
  again: "tools",
  ids: "tools",
  await: "tools",
  withdraw: "tools",
  cancel: "cancel",
  timeout: "full-contract",
  retries: "full-contract",
  loop: "in-process",
  save: "edits",
  handover: "in-process",
  kill: "in-process",
  suspend: "in-process",
  question: "in-process",
  background: "in-process",
  close: "in-process",
  plan: "in-process",
  "switch-mode": "in-process",
  mode: "in-process",
  todos: "in-process",
  task: "in-process",
  resource: "in-process",
  guard: "approvals",
  limit: "in-process",
  breakdown: "in-process",
  "buggy-tool": "in-process",
  steer: "steering",
  system: "in-process",
  connect: "in-process",
  "slow-reader": "in-process",
  approve: "in-process",
  restart: "in-process",
  steps: "in-process",
}

/** These take only the read and write execs. */
const FILE_TOOLS = ["edit", "view", "write"]

const needOf = (move: Move, turn: ReadonlyArray<Move>): Need | undefined => {
  const has = (...types: Array<Move["type"]>): boolean => turn.some(({ type }) => types.includes(type))
  if (move.type === "builtin") {
    // A module is not asked to have reads approved, and only its id ties an edit's write to its read.
    const isServed = FILE_TOOLS.includes(move.tool) || (readsEmptyFile(move) && !has("guard"))
    return isServed && !has("ids", "again") ? "edits" : "in-process"
  }
  if (move.type === "guard" && move.policy === "none") return "in-process"
  // The service also goes quiet after a bad frame, and a client may skip that frame or wait for the rest of it.
  if (isStall(move) || (move.type === "fault" && move.kind.endsWith("-frame"))) return "idle-timeout"
  return isTokenExpiry(move) ? "full-contract" : needs[move.type]
}

/** `supports` is undefined under the full contract. */
export const playableBy =
  (supports: ReadonlyArray<Need> | undefined, canCancel: boolean) =>
  ({ moves }: Case): Case => {
    const turns = byTurn(moves)
    let index = 0
    return {
      moves: moves.filter((move) => {
        if (move.type === "turn") index++
        const need = needOf(move, turns[index]?.moves ?? [])
        if (need === "in-process" || (need === "cancel" && !canCancel)) return false
        if (isOutlasting(move) && supports?.includes("idle-timeout") === false) return false
        return need === undefined || (supports?.includes(need) ?? !MODULE_FEATURES.includes(need))
      }),
    }
  }
