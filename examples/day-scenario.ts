// The project that day.ts works in, and the script from which the simulator plays the model.
import type { Scenario } from "caretwire/simulator"

export const project = {
  "index.html": "<h1>Hello</h1>\n",
  ".cursor/rules/headings.mdc": "---\nglobs: *.html\n---\nEvery heading ends with a full stop.\n",
  ".gitignore": "port\n",
  "server.mjs": `import { readFileSync, writeFileSync } from "node:fs"
import { createServer } from "node:http"

const server = createServer((_, response) => response.end(readFileSync("index.html")))
server.listen(0, "127.0.0.1", () => {
  writeFileSync("port", String(server.address().port))
  console.log("ready")
})
`,
  "get.mjs": `import { readFileSync } from "node:fs"

const response = await fetch("http://127.0.0.1:" + readFileSync("port", "utf8"))
console.log(await response.text())
`,
}

const todos = [
  { id: "edit", content: "Change the heading" },
  { id: "check", content: "Check the site" },
]
const edit = { type: "edit", path: "index.html", oldText: "Hello", newText: "Welcome, guests." } as const

// A result that is not as an `expect` step says fails the turn.
export const scenario: Scenario.Scenario = {
  isStrict: true,
  replies: [
    {
      when: "greet our guests",
      steps: [
        // A model may try to work before its plan is approved.
        { type: "shell", id: "early", command: "node server.mjs", isForced: true },
        { type: "expect", id: "early", isError: true, contains: "plan mode" },
        { type: "plan", id: "plan", name: "Greeting", plan: "Change the heading, and check the running site.", todos },
        { type: "expect", id: "plan", isError: false },

        { type: "shell", id: "server", command: "node server.mjs", form: "background" },
        { type: "wait", id: "start", shell: "server", until: "ready" },
        { type: "expect", id: "start", contains: "ready" },

        { type: "read", path: "index.html" },
        { type: "steer", id: "rule" },
        { type: "expect", id: "rule", contains: "ends with a full stop" },
        { ...edit, id: "edit" },
        { type: "expect", id: "edit", isError: false },

        { type: "task", id: "review", kind: "reviewer", prompt: "Review index.html." },
        { type: "expect", id: "review", contains: "Welcome, guests." },

        { type: "shell", id: "page", command: "node get.mjs" },
        { type: "expect", id: "page", contains: "Welcome, guests." },
        { type: "todos", todos: todos.map((todo) => ({ ...todo, status: "completed" })) },
        { type: "text", text: "The site serves {{page}}" },
      ],
    },
    {
      when: "Review index.html",
      steps: [
        { type: "read", id: "page", path: "index.html" },
        { type: "text", text: "No faults in {{page}}" },
      ],
    },
  ],
}
