/** The API reference, as Markdown pages by file name. */
import { routes } from "../../dist/gateway/src/internal/routes.js"
import { commands } from "../../dist/cli/src/usage/commands.js"
import { helpFor } from "../../dist/cli/src/usage/help.js"

const NOTE = "<!-- Made by `npm run api` from the doc comments. Edit those. -->"

/** In the docs, a `ts` block is a program to run. An example in a comment is only compiled. */
const prose = (comment = "") => comment.replace(/\{@link (\S+)\}/g, "`$1`").replace(/^```ts$/gm, "```typescript")
const page = (...blocks) => `${[NOTE, ...blocks].filter(Boolean).join("\n\n")}\n`

/** A Schema's inferred type is far longer than its source, and says less. */
const isSchema = ({ text }) => /^[^=(]*?: Schema\.[A-Z]\w*<|^export declare class \w+ extends \w+_base/.test(text)

const section = ({ name, header, declarations, source }) => {
  const exported = declarations.filter((declaration) => declaration.isExported)
  const items = [...new Set(exported.map((declaration) => declaration.name))].flatMap((item) => {
    const parts = exported.filter((declaration) => declaration.name === item)
    const { doc } = parts.find((part) => part.doc) ?? {}
    if (doc === undefined) throw new Error(`${name ?? "An adapter"}'s export ${item} has no doc comment.`)
    const texts = parts.some(isSchema) ? source.filter((statement) => statement.name === item) : parts
    const code = texts.map(({ text }) => text.replace(/^export (declare )?/, "").replace(/^ *#private;\n/m, ""))
    const declaration = `\`\`\`typescript\n${code.join("\n")}\n\`\`\``
    const [text, ...examples] = prose(doc).split(/\n*(?=^```typescript$)/m)
    return [`### ${name ? `${name}.` : ""}${item}`, text, declaration, examples.length > 0 && "Example:", ...examples]
  })
  return [name && `## ${name}`, prose(header), ...items]
}

export const reference = (entries) => ({
  "README.md": page(
    "# API reference",
    "Import the modules of `agent`, `auth` and `tools` from `caretwire`. To load less at start-up, import one module by its subpath, such as `caretwire/agent/Agent`.",
    "Some examples import `@effect/platform-node` or `@bufbuild/protobuf`. Install those beside caretwire.",
    [
      "| import | modules |",
      "|---|---|",
      ...entries.map(({ name, specifier, modules }) => {
        const links = modules.flatMap((module) =>
          module.name ? `[${module.name}](${name}.md#${module.name.toLowerCase()})` : [],
        )
        return `| [\`${specifier}\`](${name}.md) | ${links.join(", ")} |`
      }),
      "| [The command line](cli.md) | |",
    ].join("\n"),
  ),
  "cli.md": page(
    "# Command line reference",
    ...Object.entries(commands).map(([name, command]) => `## ${name}\n\n\`\`\`text\n${helpFor(name, command)}\n\`\`\``),
    "## Routes of serve",
    routes.map(({ method, path }) => `- \`${method} ${path}\``).join("\n"),
  ),
  ...Object.fromEntries(
    entries.map(({ name, specifier, modules }) => [`${name}.md`, page(`# ${specifier}`, ...modules.flatMap(section))]),
  ),
})
