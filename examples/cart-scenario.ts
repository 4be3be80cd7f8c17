// The model's part in mending ./cart.
import type { Scenario } from "caretwire/simulator"

// Each `expect` checks what the workspace really returned, and fails the turn if it is wrong.
export const scenario: Scenario.Scenario = {
  replies: [
    {
      steps: [
        { type: "shell", id: "before", command: "node test.js" },
        { type: "expect", id: "before", contains: "FAIL: three teas", isError: true },
        { type: "grep", id: "search", pattern: "const total" },
        { type: "expect", id: "search", contains: "cart.js" },
        { type: "read", id: "source", path: "cart.js" },
        { type: "expect", id: "source", lacks: "quantity" },
        { type: "edit", path: "cart.js", oldText: "sum += item.price", newText: "sum += item.price * item.quantity" },
        { type: "await" },
        { type: "shell", id: "after", command: "node test.js" },
        { type: "expect", id: "after", lacks: "FAIL", isError: false },
        { type: "text", text: "total() ignored each item's quantity. I mended it, and the test passes." },
      ],
    },
  ],
}
