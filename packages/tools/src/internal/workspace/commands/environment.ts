/** A command's environment: the caller's, without what looks like a secret, and with nothing that waits for a person. */
type Variables = Readonly<Record<string, string | undefined>>

/** caretwire's settings, and the headers with which it exports traces. Names on Windows ignore case. */
const OURS = /^(CURSOR_|CARETWIRE_|OTEL_EXPORTER_OTLP_(\w+_)?HEADERS$)/i

/** Tried on a name in upper case, with `_` between its words. */
const SECRET_NAME =
  /TOKEN(?!IZ|S)|SECRET|PASS(WORD|WD|PHRASE|CODE)|CREDENTIAL|(API|ACCESS|PRIVATE|SIGNING|MASTER|LICENSE)KEY|CONNECTION_?STRING|(^|_)(KEYS?|PASS|PW|PAT|AUTH|AUTHORIZATION|BEARER|JWT|COOKIES?|CREDS?|DSN|SALT|WEBHOOK|MNEMONIC|SAS)(_|\d|$)|._PWD$|(API|AUTH|ACCESS)_TOKENS|^(BW|OP)_SESSION/
/** These say where a secret is, or are the names in Git's list of settings. */
const POINTER_NAME = /_(FILE|PATH|DIR|SOCK)$/
const GIT_SETTING = /^GIT_CONFIG_(KEY|VALUE)_\d+$/
const SWITCH = /^(|\d|true|false|yes|no|on|off)$/i

const SECRET_VALUES = [
  // A URL with a password, or with a token as its user.
  /:\/\/[^\s/:@]{0,256}:[^\s/@]{1,4096}@|https?:\/\/[^\s/:@]{16,4096}@|:[^\s/:@]{1,256}@(tcp|unix)\(/,
  /(password|passwd|[;&?]pwd|secret|token|(api|access|account|private)[_-]?key|[?&](key|sig|signature))["']?\s?(=|":)\s?["']?[^\s"';&]{3}/i,
  /\b(Bearer|Authorization: \w+) [\w.~+/=-]{8}|\bBasic [A-Za-z\d+/]{16}/i,
  /PRIVATE KEY( BLOCK)?-----|LS0tLS1CRUdJTi|AGE-SECRET-KEY-|PuTTY-User-Key-File/,
  /\beyJ[\w-]{8,4096}\.[\w-]{8,8192}\./,
  /(^|[^\w/.-])(gh[pousr]_|github_pat_|glpat-|npm_(?=[A-Za-z\d]{36})|pypi-AgE|xox[a-z]-|[sr]k_(live|test)_|sk-|hf_(?=[A-Za-z]{30})|AIza|ya29\.|hvs\.|dop_v1_|SG\.|whsec_)[\w.-]{16}/,
  /\b(AKIA|ASIA)[A-Z\d]{16}\b|hooks\.slack\.com\/services\/|discord(app)?\.com\/api\/webhooks\//,
]
/** A shorter value may be part of an ordinary variable by chance. */
const MIN_COPY_LENGTH = 12
const NEVER_SECRET = /^(PATH|HOME|PWD|SHELL|TMPDIR)$/i

/** A program's own editor or pager, such as `HGEDITOR` or `GH_PAGER`, would win over those below. */
const WAITS_FOR_PERSON = /(EDITOR|PAGER)$/i

const UNATTENDED = {
  EDITOR: "true",
  VISUAL: "true",
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  PAGER: "cat",
  GIT_PAGER: "cat",
  MANPAGER: "cat",
  GIT_TERMINAL_PROMPT: "0",
  TERM: "dumb",
}

/** Random text changes between letters of each case and digits far more often than names and hashes do. */
const looksRandom = (value: string): boolean =>
  /^[\w+-][\w+/-]{31,}={0,2}$/.test(value) &&
  [/[a-z]/, /[A-Z]/, /\d/].every((kind) => kind.test(value)) &&
  (value.match(/[a-z]+|[A-Z]+|\d+/g)?.length ?? 0) > value.length * 0.45

const hasSecretName = (name: string, value: string): boolean => {
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/\W/g, "_")
    .toUpperCase()
  if (GIT_SETTING.test(name) || SWITCH.test(value) || (POINTER_NAME.test(words) && /^([/~.]|\w:\\)/.test(value)))
    return false
  return SECRET_NAME.test(words)
}

const isSecret = (name: string, value: string): boolean =>
  hasSecretName(name, value) || looksRandom(value) || SECRET_VALUES.some((pattern) => pattern.test(value))

/** `NAME=value` in a script, or `"NAME": "value"` in JSON. A value with `$` is taken from elsewhere. */
const ASSIGNMENT = /(?:^|[\s"])([\w-]{1,128})(?:=["']?|" ?: ?")([^\n"']*)/g

/** Whether a file's text gives a variable a value that looks like a secret. */
export const setsSecret = (text: string): boolean =>
  [...text.matchAll(ASSIGNMENT)].some(
    ([, name = "", value = ""]) => !/[$`]/.test(value) && isSecret(name, value.trim()),
  )

/** `passed` names the variables that stay as they are. One that `variables` lacks is taken from this process. */
export const commandEnvironment = (variables: Variables, passed: ReadonlyArray<string>): Record<string, string> => {
  const entriesOf = (from: Variables): Array<[string, string]> =>
    Object.entries(from).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]]))
  const given = entriesOf(variables)
  const secrets = (variables === process.env ? given : [...entriesOf(process.env), ...given]).flatMap(([name, value]) =>
    value.trim().length >= MIN_COPY_LENGTH && !value.startsWith("/") && isSecret(name, value) ? [value.trim()] : [],
  )
  const kept = given.flatMap(([name, value]): Array<[string, string]> => {
    if (NEVER_SECRET.test(name)) return [[name, value]]
    if (WAITS_FOR_PERSON.test(name) && !SWITCH.test(value)) return []
    if (!OURS.test(name) && !isSecret(name, value) && !secrets.some((secret) => value.includes(secret)))
      return [[name, value]]
    // Git fails if one of its numbered settings is missing.
    return GIT_SETTING.test(name) ? [[name, name.includes("KEY") ? "removed.secret" : ""]] : []
  })
  const named = entriesOf(Object.fromEntries(passed.map((name) => [name, variables[name] ?? process.env[name]])))
  return { ...Object.fromEntries(kept), ...UNATTENDED, ...Object.fromEntries(named) }
}
