import * as Context from "effect/Context"

/**
 * The running call, by which a turn that starts inside it becomes its child. Only the driver looks inside it. A Toolkit
 * and the Promise client just carry it along.
 */
export const Parent: Context.Reference<object | undefined> = Context.Reference<object | undefined>(
  "caretwire/agent/Parent",
  { defaultValue: () => undefined },
)
