import { expect, it } from "vitest"
import { hintFor } from "../../src/internal/sandbox/hints.ts"

const profile = { folder: "/p", readable: ["/p"], hidden: [{ path: "/p/.env" }, { path: "/p/node_modules" }] }

it.each([
  "cat: .env: Permission denied",
  "The environment variable KEY is missing",
  "Cannot find module x\n401 Unauthorized",
])("says once how to reveal a path, after %j", (output) =>
  expect(hintFor(profile, "run", output, true).match(/--reveal/g)).toHaveLength(1),
)

it("does not repeat the advice that a hidden file's stand-in has given", () =>
  expect(hintFor(profile, "cat .env; run", "# Use --reveal.\nKEY is not set", true)).toMatch(/^(?!.*--reveal).*\.env/s))
