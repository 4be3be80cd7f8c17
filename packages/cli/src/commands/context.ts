import * as ProjectContext from "@caretwire/agent/ProjectContext"
import * as NodeWorkspace from "@caretwire/tools/NodeWorkspace"
import * as Effect from "effect/Effect"
import type { Command } from "../Command.ts"
import { misuse } from "../failures.ts"
import { reveal, revealLine } from "../output/clean.ts"
import { print, printJson, warn } from "../output/print.ts"
import { partsToSend } from "../powers.ts"

const whenOf = ({ when, globs, name }: ProjectContext.Instruction, sign: string): string =>
  ({
    always: "always",
    files: `for ${globs.join(", ")}`,
    relevant: "if the model finds it relevant",
    named: `if you write ${sign}${name}`,
  })[when]

/** Every line of a project's text is indented, so that none can pass for a heading. */
const part = (heading: string, ...texts: ReadonlyArray<string | undefined>): string =>
  [
    revealLine(heading),
    ...texts.flatMap((text) => (text ? reveal(text).trimEnd().split("\n") : [])).map((line) => `  ${line}`.trimEnd()),
  ].join("\n")

export const context: Command = Effect.fnUntraced(
  function* (args) {
    const root = args.text("workspace") ?? "."
    const workspace = yield* NodeWorkspace.make({
      root,
      send: partsToSend(args),
      deny: args.texts("deny"),
      reveal: args.texts("reveal"),
    })
    const project = yield* ProjectContext.read(workspace)
    const { git, layout, ...overview } = yield* project.overview
    const forFiles = yield* Effect.forEach(args.operands, project.forFile)
    const sources = [project, ...forFiles]
    const wanted = new Set(forFiles.flatMap((one) => [...one.rules, ...one.skills]).map(({ path }) => path))
    const shown = <A extends ProjectContext.Instruction>(all: ReadonlyArray<A>): Array<A> =>
      [...new Map(all.map((one) => [one.path, one])).values()].filter(
        ({ when, path }) => when !== "files" || forFiles.length === 0 || wanted.has(path),
      )
    const [rules, skills] = [shown(sources.flatMap((one) => one.rules)), shown(sources.flatMap((one) => one.skills))]
    const warnings = [...new Set([...sources, overview].flatMap((one) => one.warnings))]
    const { folder, os, shell, timeZone } = workspace.environment
    const environment = { folder, os, shell, timeZone }
    if (args.has("json")) return yield* printJson({ environment, rules, skills, git, layout, warnings })

    const parts = [
      part(`Workspace ${folder}`, `${os}, ${shell}, ${timeZone}`),
      ...rules.map((rule) => part(`Rule ${rule.path} (${whenOf(rule, "@")})`, rule.description, rule.text)),
      ...skills.map((skill) => part(`Skill ${skill.path} (${whenOf(skill, "/")})`, skill.description)),
      ...(git ? [part(`Git ${git.root}`, `branch ${git.branch || "none"}`, git.remote, git.status)] : []),
      ...(layout.length > 0 ? [part(`Layout ${folder}`, ...layout.map(revealLine))] : []),
    ]
    yield* print(parts.join("\n\n"))
    yield* Effect.forEach(warnings, (warning) => warn(revealLine(warning)))
  },
  Effect.mapError((error) => misuse(error.message, error)),
)
