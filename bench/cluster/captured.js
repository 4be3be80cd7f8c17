/** The captured Runs of `../turns/captured.js` on PostgreSQL. One process starts, runs and reads them. */
import { ClusterTurns } from "caretwire/cluster"
import * as Layer from "effect/Layer"
import captured from "../turns/captured.js"
import { storesOf } from "./join.js"

export default (side) =>
  captured(side, {
    conversations: storesOf(),
    turns: side.through === "Turns" ? ClusterTurns.layer : () => Layer.empty,
  })
