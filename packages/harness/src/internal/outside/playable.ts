/** Which moves an outside client is asked to cope with. */
import type { Case } from "../../Case.ts"
import type { Feature } from "../../Glue.ts"
import { isStall, isTokenExpiry, type Move } from "../moves.ts"

type Need = Feature | "full-contract" | "in-process"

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
  save: "in-process",
  handover: "in-process",
  kill: "in-process",
  suspend: "in-process",
  builtin: "in-process",
  question: "in-process",
  background: "in-process",
  close: "in-process",
  plan: "in-process",
  "switch-mode": "in-process",
  mode: "in-process",
  todos: "in-process",
  task: "in-process",
  resource: "in-process",
  guard: "in-process",
  limit: "in-process",
  breakdown: "in-process",
  "buggy-tool": "in-process",
  steer: "in-process",
  system: "in-process",
  connect: "in-process",
  "slow-reader": "in-process",
  approve: "in-process",
  restart: "in-process",
  steps: "in-process",
}

const needOf = (move: Move): Need | undefined => {
  // The service also goes quiet after a bad frame, and a client may skip that frame or wait for the rest of it.
  if (isStall(move) || (move.type === "fault" && move.kind.endsWith("-frame"))) return "idle-timeout"
  return isTokenExpiry(move) ? "full-contract" : needs[move.type]
}

/** `supports` is undefined under the full contract. */
export const playableBy =
  (supports: ReadonlyArray<Need> | undefined, canCancel: boolean) =>
  ({ moves }: Case): Case => ({
    moves: moves.filter((move) => {
      const need = needOf(move)
      if (need === "in-process" || (need === "cancel" && !canCancel)) return false
      return need === undefined || supports === undefined || supports.includes(need)
    }),
  })
