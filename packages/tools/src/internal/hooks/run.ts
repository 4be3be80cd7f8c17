/** Runs one hook, and reads its answer. */
import { VERSION } from "@caretwire/protocol/shared/version"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { KILL_GRACE_MS } from "../workspace/commands/processTree.ts"
import type { Folder } from "../workspace/Folder.ts"
import { DRAIN_MS, prepare, type Shell } from "../workspace/tools/shell.ts"
import type { Hook } from "./config.ts"

const MAX_OUTPUT_CHARS = 4 * 1024 ** 2
const QUOTED_CHARS = 2_000
const DENIES = 2
const MAX_ANSWERS = 100
const CLAUDE_NAMES = {
  permissionDecision: "permission",
  permissionDecisionReason: "reason",
  updatedInput: "updated_input",
  additionalContext: "additional_context",
}

export interface Placed extends Hook {
  readonly owner: "user" | "project"
  readonly cwd: string
}

export interface Answer {
  readonly permission?: "deny" | "ask" | undefined
  readonly forUser?: string | undefined
  readonly forModel?: string | undefined
  /** All that it printed. */
  readonly fields: Schema.JsonObject
  /** Set if it crashed, ran out of time, or printed no answer that can be read. */
  readonly problem?: string | undefined
  /** If true, it ran well, and the problem is only what it printed. */
  readonly isUnreadable?: boolean
  /** If true, the problem is ours and not the hook's, as when there is no sandbox for it. */
  readonly isUnstarted?: boolean
}

const broken = (problem: string): Answer => ({ fields: {}, problem })

export const isJsonObject: (value: unknown) => value is Schema.JsonObject = Schema.is(
  Schema.Record(Schema.String, Schema.Json),
)
const parseJson = Schema.decodeOption(Schema.fromJsonString(Schema.Unknown))

export const textIn = (fields: Schema.JsonObject, ...keys: ReadonlyArray<string>): string | undefined =>
  keys.map((key) => fields[key]).find((value): value is string => typeof value === "string" && value.trim() !== "")

/** Cursor takes Claude Code's answers too, which are nested and have other names. */
const inOurWords = (printed: Schema.JsonObject): Schema.JsonObject => {
  const inner: unknown = printed["hookSpecificOutput"]
  if (!isJsonObject(inner)) return printed
  const known = Object.entries(CLAUDE_NAMES).filter(([theirs]) => inner[theirs] !== undefined)
  return { ...printed, ...Object.fromEntries(known.map(([theirs, ours]) => [ours, inner[theirs] ?? null])) }
}

const verdictOf = (fields: Schema.JsonObject): Schema.Json => {
  const verdict = fields["permission"] ?? fields["decision"] ?? "allow"
  const word = typeof verdict === "string" ? verdict.trim().toLowerCase() : verdict
  return word === "block" || fields["continue"] === false ? "deny" : word === "approve" ? "allow" : word
}

/** A script may log around its answer, or go on to print a second one. The strictest counts, and else the last. */
const answerIn = (printed: string): Schema.JsonObject | undefined => {
  const whole: unknown = Option.getOrUndefined(parseJson(printed || "{}"))
  if (isJsonObject(whole)) return inOurWords(whole)
  const objects = printed
    .split(/\n(?=\{)/)
    .slice(-MAX_ANSWERS)
    .flatMap((piece) => [piece.slice(0, piece.indexOf("\n}") + 2), piece.split("\n", 1)[0] ?? "", piece])
    .flatMap((text) => Option.toArray(parseJson(text)))
    .filter(isJsonObject)
    .map(inOurWords)
  const saying = (verdict: string): Schema.JsonObject | undefined => objects.find((one) => verdictOf(one) === verdict)
  return saying("deny") ?? saying("ask") ?? objects.at(-1)
}

/** A denial counts even if the rest of the answer is odd. */
export const readAnswer = (code: number, stdout: string, stderr: string): Answer => {
  const said = stderr.trim().slice(0, QUOTED_CHARS)
  if (code !== 0 && code !== DENIES) return broken(`exited with code ${code}${said && ` (${said})`}`)
  const found = answerIn(stdout.trim())
  const fields = found ?? {}
  const reason = textIn(fields, "reason") ?? (code === DENIES ? said || undefined : undefined)
  const words = {
    fields,
    forUser: textIn(fields, "user_message", "userMessage") ?? reason,
    forModel: textIn(fields, "agent_message", "agentMessage") ?? reason,
  }
  const verdict = code === DENIES ? "deny" : verdictOf(fields)
  if (verdict === "deny" || verdict === "ask") return { ...words, permission: verdict }
  if (found === undefined) return { ...broken("printed something that is not a JSON object"), isUnreadable: true }
  return verdict === "allow" ? words : broken(`gave the unknown permission ${JSON.stringify(verdict)}`)
}

/** A project's hook is confined wherever a sandbox works. No hook gets a secret, not even one that commands are passed. */
export const runHook = (folder: Folder, shell: Shell, hook: Placed, input: Schema.JsonObject): Effect.Effect<Answer> =>
  Effect.gen(function* () {
    // A command finds its script through this, also where the workspace is one package of the project.
    const project = hook.owner === "project" ? hook.cwd : folder.root
    const ours = { CURSOR_PROJECT_DIR: project, CLAUDE_PROJECT_DIR: project, CURSOR_VERSION: VERSION }
    const isConfined = hook.owner === "project" && (yield* shell.sandbox.status)._tag === "Working"
    const allow = hook.owner === "user" ? (["unconfined"] as const) : shell.allow
    const own: Shell = {
      ...shell,
      env: { ...shell.env, ...ours },
      passEnv: Object.keys(ours),
      allow: isConfined ? allow.filter((permission) => permission !== "unconfined") : allow,
    }
    const { spawn } = yield* prepare(folder, own, { command: hook.command }, hook.cwd)
    const running = yield* spawn(Stream.succeed(Buffer.from(`${JSON.stringify(input)}\n`)))
    const end = Effect.ignore(running.kill({ forceKillAfter: KILL_GRACE_MS }))
    yield* Effect.addFinalizer(() => end)
    const printed = { stdout: "", stderr: "" }
    const collect = (name: keyof typeof printed): Effect.Effect<void> =>
      Stream.runForEach(Stream.decodeText(Stream.ignore(running[name])), (text) =>
        Effect.sync(() => void (printed[name].length < MAX_OUTPUT_CHARS && (printed[name] += text))),
      )
    const reading = yield* Effect.forkScoped(Effect.all([collect("stdout"), collect("stderr")], { concurrency: 2 }))
    const exit = yield* Effect.timeoutOrElse(running.exitStatus, {
      duration: hook.timeoutMs,
      orElse: () => Effect.undefined,
    })
    if (exit === undefined) return broken(`was stopped after ${hook.timeoutMs / 1000} s`)
    // What it left in the background keeps the pipes open.
    yield* end
    yield* Effect.timeoutOrElse(Fiber.join(reading), { duration: DRAIN_MS, orElse: () => Effect.void })
    return exit._tag === "Exited"
      ? readAnswer(exit.code, printed.stdout, printed.stderr)
      : broken(`was ended by ${exit.signal}`)
  }).pipe(
    Effect.scoped,
    Effect.catch(({ message }) =>
      Effect.succeed({ ...broken(`could not be started (${message})`), isUnstarted: true }),
    ),
  )
