/** A project's context in words, for the Runs in which our root messages hide the request context from the model. */
import type { Instruction, Instructions, Overview, Rule } from "../../ProjectContext.ts"

/** What the root messages hold of the project. */
export interface ProjectEntries {
  /** For the entry ahead of the history. */
  readonly standing: ReadonlyArray<string>
  /** For an entry ahead of the exchange with that index. */
  readonly ahead: ReadonlyArray<string | undefined>
}

/** A project's text must not end the entry that holds it. */
const enclosed = (text: string): string => text.replace(/<\/(?=rules>)/gi, "<\\/")

export const ruleText = ({ path, text }: Pick<Rule, "path" | "text">): string =>
  `<rule path=${enclosed(JSON.stringify(path))}>\n${enclosed(text)}\n</rule>`

const section = (heading: string, lines: ReadonlyArray<string>): Array<string> =>
  lines.length === 0 ? [] : [enclosed([heading, ...lines].join("\n"))]

const described = ({ path, description }: Instruction): string => `- ${path}: ${description}`

const SKILLS = "Skills. If one fits the task, read its file first and follow it:"

/** All but the rules that always apply, which go with the system prompt's. */
export const standingTexts = ({ rules, skills }: Instructions, { git, layout }: Overview): Array<string> => [
  ...section(
    "Rules for some files. Before you make or change a file that matches, read the rule, unless you have been given it:",
    rules.filter(({ when }) => when === "files").map(({ path, globs }) => `- ${path}: ${globs.join(", ")}`),
  ),
  ...section(
    "More rules. If one fits the task, read its file first and follow it:",
    rules.filter(({ when }) => when === "relevant").map(described),
  ),
  ...section(SKILLS, skills.filter(({ when }) => when === "relevant").map(described)),
  ...section(
    "The Git repository, as it was when this conversation began:",
    git === undefined
      ? []
      : [
          `Path: ${git.root}`,
          `Branch: ${git.branch || "none"}`,
          ...(git.remote ? [`Remote: ${git.remote}`] : []),
          ...(git.status === undefined ? [] : [git.status ? `Status:\n${git.status.trimEnd()}` : "Status: clean"]),
        ],
  ),
  ...section("The upper two levels of the workspace, as they were when this conversation began:", layout),
]

/** What applies to the files that the model has come to. `unsent` are rules for which there was no room. */
export const newsText = ({ rules, skills }: Instructions, unsent: ReadonlyArray<Rule>): string =>
  [
    "The project has instructions for files that you work on. Follow them there, and go on with the task. A deeper folder's rule wins.",
    ...rules.map(ruleText),
    ...section(
      "Read these rules:",
      unsent.map(({ path }) => `- ${path}`),
    ),
    ...section(SKILLS, skills.map(described)),
  ].join("\n\n")
