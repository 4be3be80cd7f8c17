/** What `caretwire/openai` resolves to, so that the compiler and Node both name the upgrade step. */

const STEP = "caretwire/openai is gone. Use NodeGateway.make from caretwire/gateway, which takes the same options."

/** No call can have this `this`, so the compiler's error quotes it. */
export function make(this: typeof STEP, _options?: unknown): never {
  throw new Error(STEP)
}
