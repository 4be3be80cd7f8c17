import { expect, it } from "vitest"
import { parse } from "../src/usage/parse.ts"

it.each([
  [["run", "--timeout", "5", "hi"], /--timeout takes a time/],
  [["run", "--nope", "hi"], /^run has no flag --nope\.\nSee/],
  [["run", "--modle", "x", "hi"], /^run has no flag --modle\. Did you mean --model\?\nSee/],
  [["run", "-model", "x", "hi"], /no flag -model\. Did you mean --model\?/],
  [["run", "--mcp", "x", "hi"], /Did you mean --mcp-config\?/],
  [["serve", "--apikey=secret"], /^serve has no flag --apikey\. Did you mean --api-key\?/],
  [["run", "--constructor"], /no flag --constructor/],
  [["run", "- a list"], /Put -- before/],
  [["constructor"], /no command "constructor"/],
  [["caht"], /Did you mean chat\?/],
])("refuses %j", (argv, message) => {
  expect(parse(argv)).toMatchObject({ _tag: "Misuse", message: expect.stringMatching(message) })
})

it("takes what follows -- as operands", () => {
  expect(parse(["run", "--", "--modle"]).args.operands).toEqual(["--modle"])
})
