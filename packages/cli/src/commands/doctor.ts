import { Models } from "@caretwire/agent/Models"
import { Credentials } from "@caretwire/auth/Credentials"
import * as LocalSandbox from "@caretwire/tools/LocalSandbox"
import * as Diagnosis from "@caretwire/transport/Diagnosis"
import * as NodeServices from "@effect/platform-node/NodeServices"
import * as Effect from "effect/Effect"
import type { Command } from "../Command.ts"
import { exitCodeOf, type Failure } from "../failures.ts"
import { print, printJson } from "../output/print.ts"
import { table } from "../output/table.ts"
import { withServices } from "../services.ts"

interface Step extends Omit<Diagnosis.Step, "name"> {
  readonly name: string
  readonly url?: string
  readonly exitCode?: number
}

const NETWORK_FAILED = 5
const SERVICE_FAILED = 4

/** An error's message already says what to do next. */
const failed = (name: string, error: Failure): Effect.Effect<Step> =>
  Effect.succeed({
    name,
    outcome: "failed",
    detail: error.reason._tag,
    remedy: error.message,
    exitCode: exitCodeOf(error),
  })

const credentials = Credentials.use(({ token }) => token).pipe(
  Effect.map(({ account, source }): Step => ({
    name: "credentials",
    outcome: "passed",
    detail: `${source}, for ${account}`,
  })),
  Effect.catch((error) => failed("credentials", error)),
)

const models = Models.use((service) => service.list({ refresh: true })).pipe(
  Effect.map(({ problem, caveat, models: { length } }): Step =>
    problem === undefined
      ? {
          name: "models",
          outcome: caveat ? "warning" : "passed",
          detail: `${length} listed`,
          ...(caveat && { remedy: caveat }),
        }
      : { name: "models", outcome: "failed", detail: "no live list", remedy: problem, exitCode: SERVICE_FAILED },
  ),
  // Only the service can tell that a token is bad, and this is the first call to it.
  Effect.catch((error) => failed(error.reason._tag === "Unauthenticated" ? "credentials" : "models", error)),
)

/** Only commands need it, so its absence is a warning. */
const sandbox = Effect.flatMap(LocalSandbox.make, ({ status }) => status).pipe(
  Effect.map((status): Step =>
    status._tag === "Working"
      ? { name: "sandbox", outcome: "passed", detail: `${status.name} blocks a write and a read` }
      : {
          name: "sandbox",
          outcome: "warning",
          detail: "none, so commands need --allow unconfined",
          remedy: `${status.reason} ${status.advice}`,
        },
  ),
  Effect.provide(NodeServices.layer),
)

export const doctor: Command = withServices(
  Effect.fnUntraced(function* (args, options) {
    const steps: Array<Step> = (yield* Diagnosis.run(options)).flatMap(({ url, steps }) =>
      steps.map((step) => ({ ...step, url })),
    )
    const firstFailure = (): Step | undefined => steps.find((step) => step.outcome === "failed")
    if (firstFailure() === undefined) steps.push(yield* credentials)
    if (firstFailure() === undefined) steps.push(yield* models)
    steps.push(yield* sandbox)
    const failure = firstFailure()
    if (args.has("json")) yield* printJson({ steps, failed: failure?.name ?? null })
    else {
      yield* print(table(steps.map(({ outcome, name, detail }) => [outcome, name, detail])))
      for (const step of steps)
        if (step.outcome === "warning" && step.remedy) yield* print(`\n${step.name}: ${step.remedy}`)
      yield* print(
        failure ? `\nThe first step that fails is ${failure.name}. ${failure.remedy ?? ""}` : "\nNo step fails.",
      )
    }
    return failure === undefined ? 0 : (failure.exitCode ?? NETWORK_FAILED)
  }),
)
