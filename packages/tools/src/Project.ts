/** What a user can name in a prompt: `/skill`, `@rule` and `@file`. Every file is read through the workspace. */
import * as ProjectContext from "@caretwire/agent/ProjectContext"
import type { Service, WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { attachment, type Mention, mentionsIn } from "./internal/project/mentions.ts"

const MAX_ATTACHED_BYTES = 256 * 1024
const MAX_MENTIONS = 200

/** A skill or a rule that a prompt can name. */
export interface Name {
  /** With its sign, as in `/release` or `@migrations`. */
  readonly name: string
  readonly description: string
  readonly path: string
}

/** A prompt with what it names. */
export interface Expanded {
  /** The prompt as it was written, and then each attachment. */
  readonly prompt: string
  /** The absolute or relative paths of the attachments. */
  readonly attached: ReadonlyArray<string>
  /** Why something that the prompt names is not attached. */
  readonly warnings: ReadonlyArray<string>
}

/** The workspace's skills, and its rules that do not always apply. */
export const names = (workspace: Service): Effect.Effect<ReadonlyArray<Name>, WorkspaceError> =>
  Effect.map(ProjectContext.read(workspace), ({ rules, skills }) => [
    ...skills.map(({ name, description, path }) => ({ name: `/${name}`, description, path })),
    ...rules.flatMap(({ name, description, path, when }) =>
      when === "always" ? [] : [{ name: `@${name}`, description, path }],
    ),
  ])

interface Attachment {
  readonly tag: Parameters<typeof attachment>[0]
  readonly path: string
  readonly text: string
}

const readAs = (
  workspace: Service,
  tag: "file" | "skill",
  path: string,
): Effect.Effect<Attachment | string, WorkspaceError> =>
  Effect.map(workspace.read({ path }), ({ content }) =>
    content.type === "text" ? { tag, path, text: content.text } : `${path} is an image.`,
  )

const listed = (workspace: Service, path: string): Effect.Effect<Attachment, WorkspaceError> =>
  Effect.map(workspace.list({ path }), ({ folders, files, omitted }) => {
    const lines = [
      ...folders.map((name) => `${name}/`),
      ...files,
      ...(omitted > 0 ? [`[${omitted} more entries]`] : []),
    ]
    return { tag: "folder", path, text: lines.join("\n") }
  })

/** An attachment, why there is none, or nothing for a word that names nothing, such as `@types/node`. */
const resolve = Effect.fnUntraced(function* (
  workspace: Service,
  { rules, skills }: ProjectContext.Instructions,
  { sign, spellings }: Mention,
): Effect.fn.Return<Attachment | string | undefined> {
  for (const name of spellings) {
    const skill = sign === "/" ? skills.find((one) => one.name === name) : undefined
    const rule = rules.findLast((one) => one.when !== "always" && [one.name, `${one.name}.mdc`].includes(name))
    if (sign === "/" && skill === undefined) continue
    if (sign === "@" && rule !== undefined) return { tag: "rule", path: rule.path, text: rule.text }
    const read = yield* readAs(workspace, skill ? "skill" : "file", skill?.path ?? name).pipe(
      Effect.catchReason("WorkspaceError", "NotAFile", () => listed(workspace, name)),
      Effect.result,
    )
    if (Result.isSuccess(read)) return read.success
    if (read.failure.reason._tag !== "NotFound") return read.failure.message
  }
  return undefined
})

/**
 * Attaches each skill, rule, file and folder that a prompt names, and the rules that apply to those files. A name in
 * backticks is left alone. A path with spaces is written `@"my notes.txt"`.
 *
 * ```ts
 * import { Agent, NodeWorkspace, Project } from "caretwire"
 * import * as Effect from "effect/Effect"
 *
 * export const release = Effect.gen(function* () {
 *   const workspace = yield* NodeWorkspace.make({ root: "." })
 *   const { prompt } = yield* Project.expand(workspace, "/release what @CHANGELOG.md lists")
 *   return yield* Agent.run({ prompt, workspace })
 * })
 * ```
 */
export const expand = Effect.fnUntraced(function* (
  workspace: Service,
  prompt: string,
): Effect.fn.Return<Expanded, WorkspaceError> {
  const mentions = mentionsIn(prompt)
  if (mentions.length === 0) return { prompt, attached: [], warnings: [] }
  const context = yield* ProjectContext.read(workspace)
  const attached = new Map<string, string>()
  const warnings =
    mentions.length > MAX_MENTIONS ? [`Only the prompt's first ${MAX_MENTIONS} names are looked up.`] : []
  let room = MAX_ATTACHED_BYTES
  const attach = ({ tag, path, text }: Attachment): void => {
    if (attached.has(path)) return
    const bytes = Buffer.byteLength(text)
    if (bytes > room)
      return void warnings.push(`${path} is not attached, because a prompt may bring ${MAX_ATTACHED_BYTES} bytes.`)
    room -= bytes
    attached.set(path, attachment(tag, path, text))
  }
  for (const mention of mentions.slice(0, MAX_MENTIONS)) {
    const found = yield* resolve(workspace, context, mention)
    if (typeof found === "string") warnings.push(`${found} It is not attached.`)
    if (typeof found !== "object") continue
    attach(found)
    if (found.tag === "file")
      for (const rule of (yield* context.forFile(found.path)).rules) attach({ tag: "rule", ...rule })
  }
  return { prompt: [prompt, ...attached.values()].join("\n\n"), attached: [...attached.keys()], warnings }
})
