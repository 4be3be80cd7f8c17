/** The public modules of the built package, and the declarations in each. */
import { readFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { parseSync } from "vite"

const nameOf = (node) => node.id?.name ?? node.declarations?.[0].id.name

const textOfComment = ({ value }) => value.replace(/^\s*\* ?/gm, "").trim()

/** A file's top-level statements, each with its doc comment, and its text with and without the comments inside. */
const read = (file) => {
  const source = readFileSync(file, "utf8")
  const { program, comments } = parseSync(file, source)
  const bare = ({ start, end }) =>
    comments
      .filter((comment) => comment.start > start && comment.end < end)
      .reduceRight(
        (text, inner) => text.slice(0, inner.start - start) + text.slice(inner.end - start),
        source.slice(start, end),
      )
      .replace(/\s*\n/g, "\n")
  const statements = program.body.map((node) => {
    const comment = comments.find(({ end, value }) => value.startsWith("*") && source.slice(end, node.start) === "\n")
    return {
      node,
      name: nameOf(node.declaration ?? node),
      isExported: node.type.startsWith("Export"),
      doc: comment && textOfComment(comment),
      text: source.slice(node.start, node.end),
      bare: bare(node),
    }
  })
  return { header: comments[0]?.start === 0 ? textOfComment(comments[0]) : "", statements }
}

const beside = (file, specifier) => join(dirname(file), specifier.replace(/\.[jt]s$/, ".d.ts"))

const isPrivate = (file) => /[\\/](internal|shared)[\\/]/.test(file)

/** Adds to `found` the private declarations that these statements of a file name, and those that they name in turn. */
const reachPrivate = (file, statements, found) => {
  const words = new Set(statements.flatMap(({ bare }) => bare.match(/[\w$]+/g)))
  const all = read(file).statements
  const imported = all
    .filter(({ node }) => node.source?.value.startsWith("."))
    .flatMap(({ node }) =>
      (node.specifiers ?? [])
        .filter(({ local }) => words.has(local.name))
        .flatMap(({ imported: original, local, exported }) => {
          const from = beside(file, node.source.value)
          const name = (original ?? (exported && local))?.name
          if (!isPrivate(from)) return []
          // A namespace import has no name, and its members are among the words.
          const declared = read(from).statements.filter((other) => (name ? other.name === name : words.has(other.name)))
          return declared.map((statement) => [from, statement])
        }),
    )
  const local = isPrivate(file) ? all.filter(({ name }) => words.has(name)).map((statement) => [file, statement]) : []
  for (const [from, statement] of [...local, ...imported]) {
    if (found.has(statement.bare)) continue
    found.add(statement.bare)
    reachPrivate(from, [statement], found)
  }
  return found
}

/** Types are kept in private files to avoid import cycles. They are shown as part of the module that exports them. */
const withPrivateInlined = (file) =>
  read(file).statements.flatMap((statement) => {
    const { type, source, specifiers } = statement.node
    if (type !== "ExportNamedDeclaration" || !source?.value.includes("/internal/")) return [statement]
    const declared = read(beside(file, source.value)).statements
    const found = specifiers.map(({ exported }) => declared.find(({ name }) => name === exported.name))
    return found.includes(undefined) ? [statement] : declared.filter((other) => found.includes(other))
  })

const readModule = (name, file) => {
  const statements = withPrivateInlined(file)
  const source = read(file.replace(/^dist/, "packages").replace(/\.d\.ts$/, ".ts"))
  const declarations = statements.filter((statement) => statement.name !== undefined)
  const forwards = statements.filter((statement) => statement.isExported && statement.name === undefined)
  const generated = forwards.flatMap(({ node }) =>
    node.type === "ExportAllDeclaration" && node.source.value.includes("/gen/")
      ? read(beside(file, node.source.value)).statements.filter(({ isExported }) => isExported)
      : [],
  )
  const own = read(file).statements.filter(({ node }) => node.type !== "ImportDeclaration")
  const hidden = [...reachPrivate(file, own, new Set())].filter(
    (text) => !declarations.some(({ bare }) => bare === text),
  )
  return { name, header: source.header, declarations, forwards, generated, hidden, source: source.statements }
}

/** Each subpath of the package. An index gives a module for each of its namespaces. */
export const entries = () =>
  Object.entries(JSON.parse(readFileSync("package.json", "utf8")).exports)
    .filter(([subpath, target]) => !subpath.endsWith("*") && target.types !== undefined)
    .map(([subpath, { types }]) => {
      const file = join(types)
      const modules =
        subpath !== "." && file.endsWith("index.d.ts")
          ? read(file).statements.map(({ node }) => readModule(node.exported.name, beside(file, node.source.value)))
          : [readModule(undefined, file)]
      return { name: subpath.slice(2) || "caretwire", specifier: `caretwire${subpath.slice(1)}`, modules }
    })
