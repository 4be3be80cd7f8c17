/** Types into a background command. What is typed may be run, so it needs the permission of a command. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as Workspace from "../../../Workspace.ts"
import { noBackground, offersBackground } from "../background.ts"
import { type Builtin, checked, failed, inWorkspace, variant } from "../Builtin.ts"

type Input = { readonly _tag: "Input" } & Workspace.InputRequest
type Done = { readonly _tag: "Typed"; readonly result: Workspace.InputResult }

export const input: Builtin<Input, Done> = {
  name: "input",
  kinds: ["writeShellStdinToolCall"],
  tags: { request: "Input", done: "Typed" },
  ...inWorkspace("shell"),
  isOffered: offersBackground,
  execs: {
    writeShellStdinArgs: {
      request: ({ shellId, chars }) => ({ _tag: "Input", id: shellId, text: chars }),
      answer: ({ shellId }, { outcome, text }) => ({
        case: "writeShellStdinResult",
        value:
          outcome._tag === "Typed"
            ? variant("success")({ shellId, terminalFileLengthBeforeInputWritten: outcome.result.bytesBefore })
            : failed({ error: text }),
      }),
    },
  },
  run: (request, { workspace }) =>
    Effect.map(workspace.background?.input(request) ?? noBackground(), (result) => ({ _tag: "Typed", result })),
  describe: (_, { id }) => ({ text: `The text was typed into background command ${id}.` }),
  restore: checked("Typed", { result: Schema.Struct({ bytesBefore: Schema.Number }) }),
}
