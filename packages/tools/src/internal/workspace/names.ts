/** The names and places that are hidden or protected on every machine. Names are compared in lower case. */
import { setsSecret } from "./commands/environment.ts"
import { GIT_SETTINGS, HOLDS_LOGIN, holdsLogin, isGitConfig, PACKAGE_SETTINGS } from "./logins.ts"

const words = (text: string): ReadonlyArray<string> => text.trim().split(/\s+/)

const ENV_FILE = /^\.env($|[.~_-])/
const EXAMPLE =
  /[._-](examples?|samples?|templates?|tmpl|tpl|dist|schema)$|^\.env\.(example|sample|template)\.(?!local)/
const SSH_KEY = /^(id_(rsa|dsa|ecdsa|ed25519)|ssh_host_\w+_key)([_-][^.]*)?(\.(bak|old|orig|txt)|~)?$/
const KEY_FILE = /.\.(key|pem|p8|pk8|p12|pfx|pkcs12|ppk|jks|keystore|kdbx)(\.(bak|old|orig)|~)?$/
const LOGIN_FILES = new Set([".netrc", "_netrc", ".git-credentials", ".pgpass"])
const KEY_FOLDERS = new Set([".ssh", ".gnupg"])

export const isExample = (name: string): boolean => EXAMPLE.test(name)

/** What a file or folder of this name holds, if that is a secret. */
export const secretIn = (name: string, isFolder: boolean): string | undefined => {
  if (ENV_FILE.test(name) && !isExample(name)) return "files named like .env hold secrets"
  if (isFolder ? KEY_FOLDERS.has(name) : SSH_KEY.test(name) || KEY_FILE.test(name)) return "it may hold a private key"
  return LOGIN_FILES.has(name) ? "it holds credentials" : undefined
}

/** A file that its first bytes show to be a secret. Only one whose name suggests it is opened. */
export interface Telltale {
  readonly name: RegExp
  readonly start: Pick<RegExp, "test">
  readonly reason: string
}

export const RUNS_LATER = "it can run code or grant permissions later"
export const SETS_SECRET = "it sets a variable that looks like a secret"
export const OWN_DATA = "caretwire keeps its own data there"

const TELLTALES: ReadonlyArray<Telltale> = [
  {
    name: /^[^.]*(key|rsa|dsa|ed25519|deploy|ssh|identity)[^.]*(\.txt)?$|\.(asc|priv|private|crt|cer)$/,
    start: /^-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----\r?$|^AGE-SECRET-KEY-1/m,
    reason: "it holds a private key",
  },
  {
    name: /^(?=.*\.json$).*(key|account|credential|secret|adminsdk|-[0-9a-f]{12}\.)/,
    start: /"private_key"\s*:\s*"-----BEGIN /,
    reason: "it holds a private key",
  },
  { name: PACKAGE_SETTINGS, start: { test: holdsLogin }, reason: HOLDS_LOGIN },
  { name: GIT_SETTINGS, start: { test: (text) => isGitConfig(text) && holdsLogin(text) }, reason: HOLDS_LOGIN },
  {
    name: /^(\.envrc(\.local|\.private)?|\.dev\.vars|\.flaskenv|\.?mcp\.json|(?!example|sample|template).+\.env)$/,
    start: { test: setsSecret },
    reason: SETS_SECRET,
  },
  // A program may keep caretwire's stores in any folder.
  {
    name: /-[0-9a-f]{24}\.log(\.|$)/,
    start: /^\{"format":"caretwire-conversation-log"/,
    reason: OWN_DATA,
  },
  {
    name: /^login\.json(\.|$)/,
    start: /^(?=.*"version":\s*\d)(?=.*"accessToken").*"refreshToken"/s,
    reason: OWN_DATA,
  },
]

export const telltaleOf = (name: string): Telltale | undefined =>
  TELLTALES.find((one) => one.name.test(name) && !isExample(name))

/** What runs code or grants permissions later, at any depth of a project. A folder counts with all that is in it. */
export const PROTECTED_NAMES = words(`
  .cursor .cursorignore .claude .codex .agents .gemini .mcp.json
  .vscode/tasks.json .vscode/settings.json .vscode/launch.json .vscode/mcp.json
  .husky .githooks .pre-commit-config.yaml lefthook.yml .lefthook.yml lefthook-local.yml .gitconfig .envrc
  .profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .zshrc .zshenv .zprofile .zlogin .zlogout
`)

/** The parts of a Git directory that name programs, or lead Git to another directory. */
export const PROTECTED_IN_GIT = words(`
  config config.worktree hooks commondir gitdir info/attributes objects/info/alternates
`)

/** Below the home folder: caretwire's usual stores, which are still there when a variable has moved this process's. */
export const HOME_STORES = [
  ...words(".config .local/share .cache Library/Caches AppData/Roaming AppData/Local"),
  "Library/Application Support",
].map((folder) => `${folder}/caretwire`)

/** Below the home folder. */
export const HOME_CREDENTIALS = [
  ...words(`
    .ssh .gnupg .aws .azure .kube .docker .oci .gsutil .boto .s3cfg .vault-token .password-store .pki
    .netrc _netrc .git-credentials .git-credential-cache .npmrc .yarnrc.yml .pypirc .pgpass .my.cnf .databrickscfg
    .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .m2/settings-security.xml
    .gradle/gradle.properties .composer/auth.json .nuget/NuGet/NuGet.Config .terraformrc
    .terraform.d/credentials.tfrc.json .pulumi/credentials.json .fly/config.yml .cache/huggingface/token .env
    .cursor/auth.json .cursor/mcp.json .claude.json .claude/.credentials.json .claude/projects .claude/history.jsonl
    .codex/auth.json .codex/sessions .codex/history.jsonl .gemini/oauth_creds.json .qwen/oauth_creds.json
    .pi/agent/auth.json
    .bash_history .zsh_history .zsh_sessions .sh_history .history .python_history .node_repl_history .psql_history
    .mysql_history .sqlite_history .rediscli_history
    .mozilla .thunderbird snap/firefox snap/chromium .var/app
    Library/Keychains Library/Cookies Library/Safari
    AppData/Local/Google/Chrome AppData/Local/Microsoft/Edge AppData/Local/Microsoft/Credentials
  `),
  ...words("Cursor Code Firefox Google/Chrome Chromium BraveSoftware Arc").map(
    (name) => `Library/Application Support/${name}`,
  ),
  "Library/Application Support/Microsoft Edge",
  ...[...words("Cursor Code Mozilla gcloud gnupg Microsoft/Credentials"), "GitHub CLI"].map(
    (name) => `AppData/Roaming/${name}`,
  ),
]

/** Below the home folder. They are hidden if they set a secret, which commands are not to get. */
export const HOME_SCRIPTS = words(".profile .bashrc .bash_profile .bash_aliases .zshrc .zshenv .zprofile")

/** Below `~/.config` and `$XDG_CONFIG_HOME`. */
export const CONFIG_CREDENTIALS = words(`
  gcloud gh hub glab-cli git/credentials doctl rclone op sops netlify configstore containers/auth.json pypoetry/auth.toml
  cursor/auth.json Cursor Code github-copilot google-chrome chromium BraveSoftware microsoft-edge vivaldi mozilla
`)

/** Below `~/.local/share` and `$XDG_DATA_HOME`. */
export const DATA_CREDENTIALS = words("keyrings kwalletd fish/fish_history atuin opencode/auth.json com.vercel.cli")

/** Variables that move a place of credentials. */
export const CREDENTIAL_VARIABLES = words(`
  GNUPGHOME KUBECONFIG DOCKER_CONFIG GH_CONFIG_DIR CLOUDSDK_CONFIG AZURE_CONFIG_DIR GOOGLE_APPLICATION_CREDENTIALS
  AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE NPM_CONFIG_USERCONFIG NETRC PGPASSFILE HISTFILE
`)

/** Below the home folder: what runs at the next login, or is found on the `PATH`. */
export const HOME_STARTUP = words(`
  .config/git .config/fish .config/autostart .config/systemd .config/cursor .config/direnv .local/bin
  Library/LaunchAgents
`)
