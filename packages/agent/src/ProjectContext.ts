/**
 * What a project tells the model: its rules, its skills, its Git state and its layout. It is plain data, which a
 * workspace gives as its `rules`.
 */
import * as Effect from "effect/Effect"

/** A rule or a skill. */
export interface Instruction {
  /** What the user writes after `@` for a rule, or after `/` for a skill. */
  readonly name: string
  /** The absolute path of its file. */
  readonly path: string
  /**
   * When the model gets it: `always`, once it works on `files` that match, if it finds the description `relevant`, or
   * only where the user has `named` it.
   */
  readonly when: "always" | "files" | "relevant" | "named"
  /** For `files`. They are anchored at the workspace's folder, so `*.ts` matches nothing in a subfolder. */
  readonly globs: ReadonlyArray<string>
  readonly description: string
}

/** An instruction with its text, such as an `AGENTS.md`. A skill has none, because the model reads its file. */
export interface Rule extends Instruction {
  readonly text: string
}

/** The repository around the workspace. */
export interface GitState {
  /** The absolute path of the working tree's top. */
  readonly root: string
  /** Empty if no branch is checked out. */
  readonly branch: string
  /** The remote's URL, with no user name or password. */
  readonly remote?: string | undefined
  /** As `git status --porcelain` prints it. It is absent if Git failed. */
  readonly status?: string | undefined
}

/** What changes as the model works. A conversation takes it once, so that the service's prompt cache stays valid. */
export interface Overview {
  readonly git?: GitState | undefined
  /** Paths relative to the workspace's folder. A folder's ends in `/`, and comes before its entries. */
  readonly layout: ReadonlyArray<string>
  /** The folders of the layout whose entries are all in it. The workspace's own is the empty path. */
  readonly complete: ReadonlyArray<string>
}

/** A part of the context, and what the user should know about it, such as that a file was cut. */
export type WithWarnings<A> = A & { readonly warnings: ReadonlyArray<string> }

/** Rules and skills, the outermost first. */
export interface Instructions {
  readonly rules: ReadonlyArray<Rule>
  readonly skills: ReadonlyArray<Instruction>
}

/** A project as one turn sees it. */
export interface ProjectContext extends WithWarnings<Instructions> {
  readonly overview: Effect.Effect<WithWarnings<Overview>>
  /** The `files` instructions that apply to a file. A deep folder may have some that `rules` and `skills` lack. */
  readonly forFile: (path: string) => Effect.Effect<WithWarnings<Instructions>>
}

/** A project that says nothing. */
export const empty: ProjectContext = {
  rules: [],
  skills: [],
  warnings: [],
  overview: Effect.succeed({ layout: [], complete: [], warnings: [] }),
  forFile: () => Effect.succeed({ rules: [], skills: [], warnings: [] }),
}

/**
 * Reads a workspace's context.
 *
 * ```ts
 * import { NodeWorkspace, ProjectContext } from "caretwire"
 * import * as Effect from "effect/Effect"
 *
 * export const ruleFiles = Effect.gen(function* () {
 *   const { rules } = yield* ProjectContext.read(yield* NodeWorkspace.make({ root: "." }))
 *   return rules.map(({ path }) => path)
 * })
 * ```
 */
export const read = <E>(workspace: {
  readonly rules: Effect.Effect<ProjectContext | ReadonlyArray<Pick<Rule, "path" | "text">>, E>
}): Effect.Effect<ProjectContext, E> =>
  Effect.map(workspace.rules, (given) =>
    "overview" in given
      ? given
      : {
          ...empty,
          rules: given.map((rule) => ({ ...rule, name: rule.path, when: "always", globs: [], description: "" })),
        },
  )
