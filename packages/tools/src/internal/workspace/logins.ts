/** Tokens and passwords in the settings of Git and of package managers, which commands need the rest of. */

export const HOLDS_LOGIN = "it holds a token or a password"

/** A URL's password, or a token as its user. `${NAME}` only names a variable. */
const IN_URL = /(?<=:\/\/)[^\s/:@"]{0,256}:(?!\$)[^\s/@"]{1,4096}@|(?<=https?:\/\/)[\w-]{20,4096}@/g
/** A setting such as `_authToken`, `npmAuthToken`, `smtpPass` or Git's `extraheader`, also if it is commented out. */
const SETTING =
  /^[^\n=]{0,512}?(token|password|smtppass|_auth|authident|secret|extraheader)["']?[ \t]{0,64}(=|:[ \t])[ \t"']{0,64}(?!(true|false)\b)[^\s"'$].*$/gim
/** A credential helper that is written out, as in `!echo password=…`. */
const IN_HELPER = /(?<=\bpassword=)[^\s"'$;\\]+/g

export const withoutLogins = (text: string): string =>
  text.replace(IN_URL, "").replace(SETTING, "").replace(IN_HELPER, "")

export const holdsLogin = (text: string): boolean => withoutLogins(text) !== text

/** The files of a project that are looked into. */
export const PACKAGE_SETTINGS = /^(\.npmrc|\.yarnrc(\.yml)?|\.pypirc|\.?bunfig\.toml|pip\.conf)$/
export const GIT_SETTINGS = /^config(\.worktree)?$/

/** Other programs have a file named `config` too. */
export const isGitConfig = (text: string): boolean => /^\s*\[(core|remote|http|url)[\] ]/m.test(text.slice(0, 4096))
