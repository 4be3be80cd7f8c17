/** A project's context as fields of the request context. */
import { create, type MessageInitShape } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import type { Instructions, Overview, Rule } from "../../ProjectContext.ts"
import { PROJECT_FOLDER } from "./longOutputs.ts"

type RuleType = NonNullable<MessageInitShape<typeof AgentV1.CursorRuleTypeSchema>["type"]>

const TYPES: Record<Rule["when"], (rule: Rule) => RuleType> = {
  always: () => ({ case: "global", value: {} }),
  files: ({ globs }) => ({ case: "fileGlobbed", value: { globs: [...globs] } }),
  relevant: ({ description }) => ({ case: "agentFetched", value: { description } }),
  named: () => ({ case: "manuallyAttached", value: {} }),
}

const ruleOf = (rule: Rule): AgentV1.CursorRule =>
  create(AgentV1.CursorRuleSchema, {
    fullPath: rule.path,
    content: rule.text,
    source: AgentV1.CursorRuleSource.USER,
    type: { type: TYPES[rule.when](rule) },
  })

const treeOf = (folder: string, { layout, complete }: Overview, at = ""): AgentV1.LsDirectoryTreeNode => {
  const below = layout.filter((path) => path !== at && path.startsWith(at)).map((path) => path.slice(at.length))
  const files = below.filter((name) => !name.includes("/"))
  const folders = below.filter((name) => name.indexOf("/") === name.length - 1)
  return create(AgentV1.LsDirectoryTreeNodeSchema, {
    absPath: at === "" ? folder : `${folder.replace(/\/$/, "")}/${at.slice(0, -1)}`,
    childrenDirs: folders.map((name) => treeOf(folder, { layout, complete }, at + name)),
    childrenFiles: files.map((name) => ({ name })),
    childrenWereProcessed: below.length > 0 || complete.includes(at),
    numFiles: files.length,
  })
}

export const withProject = (
  context: AgentV1.RequestContext,
  folder: string,
  { rules, skills }: Instructions,
  overview: Overview,
): AgentV1.RequestContext => {
  const { git, layout } = overview
  const repo = git && { path: git.root, branchName: git.branch, status: git.status ?? "" }
  return {
    ...context,
    env: context.env && { ...context.env, projectFolder: PROJECT_FOLDER },
    rules: [...context.rules, ...rules.map(ruleOf)],
    agentSkills: skills
      .filter(({ when }) => when === "relevant")
      .map(({ path, description }) => create(AgentV1.AgentSkillSchema, { fullPath: path, description })),
    gitRepos: repo
      ? [create(AgentV1.GitRepoInfoSchema, { ...repo, ...(git.remote && { remoteUrl: git.remote }) })]
      : [],
    projectLayouts: layout.length > 0 ? [treeOf(folder, overview)] : [],
    rulesInfoComplete: true,
    agentSkillsInfoComplete: true,
    gitRepoInfoComplete: true,
    gitStatusInfoComplete: git === undefined || git.status !== undefined,
  }
}
