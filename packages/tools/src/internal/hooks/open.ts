/** The hooks of one turn: those of the project's trusted files, and then the user's own. */
import { homedir } from "node:os"
import type { AgentError } from "@caretwire/agent/AgentError"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import type { HookedTurn, TurnHooks, WorkspaceError } from "@caretwire/agent/Workspace"
import { VERSION } from "@caretwire/protocol/shared/version"
import * as Effect from "effect/Effect"
import { projectFolders, readText } from "../permissions/files.ts"
import * as TrustStore from "../permissions/trustStore.ts"
import { failure } from "../workspace/errors.ts"
import type { Folder } from "../workspace/Folder.ts"
import { compilePattern } from "../workspace/search/Pattern.ts"
import type { Shell } from "../workspace/tools/shell.ts"
import { aroundCalls, type Hearing } from "./calls.ts"
import { type Config, HOOKS_FILE, parseHooks } from "./config.ts"
import { type Answer, type Placed, runHook, textIn } from "./run.ts"

const QUOTED_CHARS = 80

/** These can keep something from happening. */
const isGuard = ({ event }: Placed): boolean => /^(pre|before)/.test(event)

/** A subject that is too long to try counts as a match, so that it cannot slip past a guard. */
const matches = (pattern: string | undefined, subject: string): Effect.Effect<boolean, AgentError> =>
  pattern === undefined
    ? Effect.succeed(true)
    : compilePattern({ pattern, multiline: true }).pipe(
        Effect.map(({ maxLength, test }) => subject.length > maxLength || test(subject)),
        Effect.scoped,
        Effect.mapError(({ message }) => invalidInput(message)),
      )

const load = Effect.fnUntraced(function* (folder: Folder, warnings: Array<string>) {
  const { fs, path, root } = folder
  const hooks: Array<Placed> = []
  const add = Effect.fnUntraced(function* (file: string, config: Config, owner: Placed["owner"], cwd: string) {
    for (const { matcher, event } of config.hooks)
      yield* Effect.mapError(matches(matcher, ""), ({ message }) =>
        invalidInput(`${file}: the matcher ${JSON.stringify(matcher)} of ${event} cannot be used. ${message}`),
      )
    hooks.push(...config.hooks.map((hook) => ({ ...hook, owner, cwd })))
    warnings.push(...config.warnings)
  })
  const home = yield* Effect.orElseSucceed(fs.realPath(homedir()), homedir)
  for (const base of yield* projectFolders(folder, root)) {
    if (base === home) continue
    const file = path.join(base, HOOKS_FILE)
    const reading = Effect.flatMap(readText(folder, file), (text = "") =>
      Effect.map(parseHooks(file, text), (config) => ({ text, config })),
    )
    // A file that cannot be understood cannot have been trusted.
    const found = yield* Effect.result(reading)
    if (found._tag === "Failure") warnings.push(`${found.failure.message} None of its hooks run.`)
    else if (found.success.config.hooks.length === 0) warnings.push(...found.success.config.warnings)
    else if ((yield* TrustStore.trusted).get(file) === TrustStore.digestOf(found.success.text))
      yield* add(file, found.success.config, "project", base)
    else warnings.push(`The hooks of ${file} do not run until you run \`caretwire trust\` there.`)
  }
  const own = path.join(home, HOOKS_FILE)
  yield* add(own, yield* parseHooks(own, (yield* readText(folder, own)) ?? ""), "user", path.dirname(own))
  return hooks
})

export const openHooks = Effect.fnUntraced(function* (
  folder: Folder,
  shell: Shell,
  turn: HookedTurn,
): Effect.fn.Return<TurnHooks, WorkspaceError> {
  const warnings: Array<string> = []
  const hooks = yield* Effect.mapError(load(folder, warnings), (error) =>
    failure("UnreadableRules", error.message, error),
  )
  // A follow-up has been told what is wrong with the files.
  if (turn.followUps > 0) warnings.length = 0
  const common = {
    conversation_id: turn.conversation ?? turn.id,
    generation_id: turn.id,
    model: turn.model,
    cursor_version: VERSION,
    workspace_roots: [folder.root],
    user_email: null,
    transcript_path: null,
  }

  const named = ({ event, command }: Placed): string =>
    `The ${event} hook ${JSON.stringify(command.slice(0, QUOTED_CHARS))}`

  /** What a hook's answer counts as. The user is told of each failure and refusal. */
  const weighed = (hook: Placed, answer: Answer): Answer => {
    const { problem, permission, forUser } = answer
    if (problem !== undefined) {
      const blocks = (hook.failClosed || answer.isUnstarted) && isGuard(hook)
      const why = hook.failClosed ? "It is failClosed, so that is a refusal." : "What it guards is refused."
      // Nothing reads what such a hook prints, and a formatter prints the files' names.
      if (!(answer.isUnreadable && hook.event.startsWith("after")))
        warnings.push(`${named(hook)} ${problem}.${blocks ? ` ${why}` : ""}`)
      return blocks ? { fields: {}, permission: "deny", forModel: "It could not check the call." } : answer
    }
    if (hook.event === "stop" && turn.followUps >= hook.loopLimit && textIn(answer.fields, "followup_message")) {
      warnings.push(`${named(hook)} has reached its loop_limit of ${hook.loopLimit}.`)
      return { fields: {} }
    }
    if (permission === "deny" && isGuard(hook)) warnings.push(`${named(hook)} refused. ${forUser ?? ""}`.trim())
    else if (permission === "deny" && forUser) warnings.push(`${named(hook)} says: ${forUser}`)
    // By then the file has been read, and a prompt has nobody to be put to.
    const cannotAsk = hook.event === "beforeReadFile" || hook.event === "beforeSubmitPrompt"
    return permission === "ask" && cannotAsk ? { ...answer, permission: "deny" } : answer
  }

  const fire: Hearing["fire"] = Effect.fnUntraced(function* (event, subject, input, mayChangeFiles) {
    const answers: Array<Answer> = []
    for (const hook of hooks) {
      if (hook.event !== event || !(yield* Effect.orElseSucceed(matches(hook.matcher, subject), () => true))) continue
      const running = runHook(folder, shell, hook, { ...common, hook_event_name: event, ...input(answers) })
      const answer = yield* Effect.catch(mayChangeFiles ? turn.follow(running) : running, ({ message }) =>
        Effect.succeed({ fields: {}, problem: `was not run (${message})` }),
      )
      answers.push(weighed(hook, answer))
    }
    return answers
  })

  const hearing: Hearing = {
    fire,
    resolve: (path) => folder.path.resolve(folder.root, path),
    isConfined: Effect.map(
      shell.sandbox.status,
      ({ _tag }) => _tag === "Working" && !shell.allow.includes("unconfined"),
    ),
  }
  const denialOf = (prompt: string): Effect.Effect<Answer | undefined> =>
    Effect.map(
      fire("beforeSubmitPrompt", "UserPromptSubmit", () => ({ prompt, attachments: [] })),
      (answers) => answers.find(({ permission }) => permission === "deny"),
    )
  const denial = turn.prompt === undefined ? undefined : yield* denialOf(turn.prompt)
  if (denial)
    return yield* failure("Denied", `A hook refused the prompt. ${denial.forUser ?? warnings.at(-1) ?? ""}`.trim())
  let hasStopped = false
  return {
    around: hooks.some(({ event }) => event !== "stop" && event !== "beforeSubmitPrompt")
      ? aroundCalls(hearing)
      : undefined,
    refusesPrompt: hooks.some(({ event }) => event === "beforeSubmitPrompt")
      ? (text) => Effect.map(denialOf(text), Boolean)
      : undefined,
    stop: Effect.fnUntraced(function* (status) {
      if (hasStopped) return undefined
      hasStopped = true
      const answers = yield* fire("stop", "Stop", () => ({ status, loop_count: turn.followUps }))
      return answers.flatMap(({ fields }) => textIn(fields, "followup_message") ?? [])[0]
    }),
    takeWarnings: () => warnings.splice(0),
  }
})
