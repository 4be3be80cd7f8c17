/** The `${…}` forms that editors expand in a config file. */
import { homedir } from "node:os"
import { basename, sep } from "node:path"

export interface Values {
  readonly workspaceFolder: string
  readonly env: Readonly<Record<string, string | undefined>>
  readonly inputs: ReadonlyMap<string, string>
  readonly inputDefaults: ReadonlyMap<string, string | undefined>
}

const SECRETS = new Set(["CURSOR_ACCESS_TOKEN", "CURSOR_API_KEY", "CARETWIRE_DATABASE_URL"])

/** Any other form, such as a shell's `${1}` or `${name%.*}`, is left for the command. */
const VARIABLE =
  /\$\{(?:(input|config|command):([^${}]+)|(env:)?((?<=env:)[\w.()-]+|[A-Za-z_]\w*|\/)(?::-([^${}]*))?)\}/g

const predefined = ({ workspaceFolder }: Pick<Values, "workspaceFolder">): Map<string, string> =>
  new Map([
    ["workspaceFolder", workspaceFolder],
    ["workspaceFolderBasename", basename(workspaceFolder)],
    ["userHome", homedir()],
    ["pathSeparator", sep],
    ["/", sep],
  ])

const input = (id: string, values: Values): string => {
  const variable = `MCP_INPUT_${id.toUpperCase().replace(/\W/g, "_")}`
  const value = values.inputs.get(id) ?? values.env[variable] ?? values.inputDefaults.get(id)
  if (value === undefined) throw new Error(`\${input:${id}} has no value. Set the variable ${variable}`)
  return value
}

const fromEnvironment = (name: string, fallback: string | undefined, { env }: Values): string => {
  if (SECRETS.has(name.toUpperCase())) throw new Error(`${name} is a secret of caretwire's, which no server is given`)
  const found = Object.hasOwn(env, name) ? env[name] : undefined
  const value = fallback === undefined ? found : found || fallback
  if (value === undefined) throw new Error(`the variable ${name} is not set`)
  return value
}

/** Expands only what names a place, so that it needs no variable and shows no secret. */
export const expandPlaces = (text: string, workspaceFolder: string): string =>
  text.replace(/\$\{([\w/]+)\}/g, (whole, name: string) => predefined({ workspaceFolder }).get(name) ?? whole)

/** Throws at a variable that has no value. A plain `${NAME}` that `kept` has is left as it is. */
export const expand = (text: string, values: Values, kept: object = {}): string =>
  text.replace(VARIABLE, (whole, kind?: string, id = "", prefix?: string, name = "", fallback?: string) => {
    if (kind === "input") return input(id, values)
    if (kind !== undefined) throw new Error(`only the editor knows ${whole}. Write the value, or use \${env:NAME}`)
    if (prefix !== undefined) return fromEnvironment(name, fallback, values)
    if (Object.hasOwn(kept, name)) return whole
    return predefined(values).get(name) ?? fromEnvironment(name, fallback, values)
  })
