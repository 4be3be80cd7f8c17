import { expect, it } from "vitest"
import { readAnswer } from "../src/internal/hooks/run.ts"

it.each([
  ['{"hookSpecificOutput":{"permissionDecision":"deny"}}', "deny"],
  ['{"hookSpecificOutput":{"permissionDecision":"ask"}}', "ask"],
  ['checking\n{"permission":"deny"}\ndone', "deny"],
  ['{"permission":"deny"}\r\n{"permission":"allow"}\r\n', "deny"],
  ['{\n  "permission": "ask"\n}\ndone\n{\n  "permission": "allow"\n}', "ask"],
  ['checking\n{"decision":"approve"}', undefined],
])("reads %j as %s", (printed, wanted) => {
  const { permission, problem } = readAnswer(0, printed, "")
  expect([permission, problem]).toEqual([wanted, undefined])
})
