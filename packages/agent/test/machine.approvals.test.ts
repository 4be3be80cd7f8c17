import { describe, expect, it } from "vitest"
import { Play, server } from "./support/machine.ts"

const shell = server.exec(1, "shellArgs", { command: "make", toolCallId: "a" })
const read = server.exec(1, "readArgs", { path: "f", toolCallId: "a", limit: 1 })
const fetch = server.query(1, "webFetchRequestQuery", { args: { url: "https://example.com" } })
const asked = (play) => play.commands.map(({ _tag }) => _tag).filter((tag) => /Call|Query/.test(tag))
const assessed = (play, assessment) => play.input("CallDecided", { id: "a", assessment, toolAsks: false })
const resultOf = (play) => play.events.find(({ type }) => type === "tool-result").content[0].text

describe("a call", () => {
  it.each([
    ["a read", read, {}, "RunCall"],
    ["an allowed command", shell, { workspaceAllows: ["shell"] }, "RunCall"],
    ["another command", shell, {}, "AssessCall"],
    ["a read that the workspace has a say on", read, { canAssess: true }, "AssessCall"],
    ["a tool that it has no say on", server.call(1, "a"), { canAssess: true }, "RunCall"],
    ["a tool under a policy", server.call(1, "a"), { hasPolicy: true }, "DecideCall"],
  ])("begins as it must, for %s", (_, frame, config, command) => {
    expect(asked(new Play({ workspaceAllows: [], ...config }).receive(frame))).toEqual([command])
  })

  const begun = (config = {}) => new Play({ workspaceAllows: [], canAssess: true, ...config }).receive(shell)

  it("that the workspace denies never reaches the policy", () => {
    const play = assessed(begun({ hasPolicy: true }), { needs: [], denial: "A rule forbids it." })
    expect([asked(play), resultOf(play)]).toEqual([[], "The call was not run. A rule forbids it."])
  })

  it("runs without a policy only if it needs nothing", () => {
    expect(asked(assessed(begun(), { needs: [] }))).toEqual(["RunCall"])
    expect(resultOf(assessed(begun(), { needs: ["shell"] }))).toContain("nobody can be asked")
  })

  it("is put to the policy with its needs, and carries what is granted", () => {
    const play = assessed(begun({ hasPolicy: true }), { needs: ["shell", "protected"], caution: "Careful." })
    expect(play.of("DecideCall")[0].call).toMatchObject({ needsApproval: true, access: "shell", caution: "Careful." })
    play.input("CallDecided", { id: "a", decision: { _tag: "Allow", grant: ["network"] } })
    expect(play.of("RunCall")[0].job.builtin.request.granted).toEqual(["protected", "network"])
  })

  it("does not leave the sandbox on a plain allow", () => {
    const play = assessed(begun({ hasPolicy: true }), { needs: ["unconfined"] })
    play.input("CallDecided", { id: "a", decision: { _tag: "Allow" } })
    expect([asked(play), play.ending._tag]).toEqual([[], "Failed"])
  })

  it.each([undefined, null, true, { _tag: "Assess" }])("is declined if the policy gives %j", (decision) => {
    const play = assessed(begun({ hasPolicy: true }), { needs: [] }).input("CallDecided", { id: "a", decision })
    expect(resultOf(play)).toContain("could not be decided")
  })
})

describe("a fetch", () => {
  it.each([
    [undefined, ["DecideQuery"], []],
    ["A rule forbids it.", [], ["rejected"]],
  ])("goes to the workspace, and then to the caller unless it is denied (%s)", (denial, commands, results) => {
    const play = new Play({ canApprove: true, canAssess: true }).receive(fetch)
    expect(asked(play)).toEqual(["AssessQuery"])
    play.input("QueryDecided", { id: 1, assessment: { needs: [], denial } })
    expect([asked(play), play.sent.map(({ value }) => value.result.value.result.case)]).toEqual([commands, results])
  })
})
