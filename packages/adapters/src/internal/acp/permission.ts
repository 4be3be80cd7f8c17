/** What a permission request shows and offers, and what each answer means. */
import type * as Protocol from "@agentclientprotocol/sdk"
import type { Proposal } from "@caretwire/agent/Planning"
import * as Policy from "@caretwire/agent/Policy"
import type { Answer, Offer } from "@caretwire/tools/shared/Asking"
import { changeOf, summaryOf, verbatim } from "./calls.ts"

export type Choice<A> = readonly [Protocol.PermissionOption, A]

const choice = <A>(optionId: string, kind: Protocol.PermissionOptionKind, name: string, answer: A): Choice<A> => [
  { optionId, kind, name },
  answer,
]

export const PROPOSAL_CHOICES: ReadonlyArray<Choice<boolean>> = [
  choice("allow", "allow_once", "Go ahead", true),
  choice("reject", "reject_once", "Not yet", false),
]

/** A plan's text stands above the request, in the answer. */
export const proposalOf = (proposal: Proposal): Omit<Protocol.ToolCallUpdate, "toolCallId"> =>
  proposal.type === "plan"
    ? { kind: "switch_mode", title: "Carry out this plan?" }
    : {
        kind: "switch_mode",
        title: `Switch to ${proposal.mode} mode?`,
        content: proposal.explanation ? [verbatim(proposal.explanation)] : [],
      }

/** The plain yes comes first, since a client that approves by itself takes the first of a kind. */
export const choicesOf = ({ rules, isChange, offersNetwork }: Offer): Array<Choice<Answer>> => [
  choice<Answer>("allow", "allow_once", "Allow once", "once"),
  ...(offersNetwork ? [choice<Answer>("network", "allow_once", "Allow once, with the network", "network")] : []),
  ...(isChange || rules.length > 0
    ? [
        choice<Answer>(
          "always",
          "allow_always",
          `Allow ${isChange ? "all file changes" : rules.join(", ")} in this session`,
          "always",
        ),
      ]
    : []),
  choice("reject", "reject_once", "Reject", Policy.declineByPerson()),
]

/** An editor may shorten a title, so what would be done is also given whole. */
export const questionOf = (cwd: string, { call, warnings }: Offer): Omit<Protocol.ToolCallUpdate, "toolCallId"> => {
  const { args, access, diff, mcp, agentId } = call
  const { command, text, cwd: folder } = args
  const shown = diff
    ? changeOf(cwd, call, diff)
    : { content: [verbatim(access === "shell" ? String(command ?? text) : JSON.stringify(args, undefined, 2))] }
  const notes = [
    agentId === undefined ? "" : "A subagent asks.",
    mcp ? `It is a tool of the MCP server ${mcp.server}.` : "",
    access === "shell" && typeof folder === "string" && folder !== "" ? `It runs in ${folder}.` : "",
    ...warnings,
  ].filter((note) => note !== "")
  return { ...summaryOf(cwd, call), ...shown, content: [...(shown.content ?? []), ...notes.map(verbatim)] }
}
