/** What to tell the model when the sandbox may be why its command failed. */
import { basename, relative } from "node:path"
import type { Profile } from "../../Sandbox.ts"
import { isWithin } from "./host.ts"

const NETWORK =
  /ENOTFOUND|EAI_AGAIN|ENETUNREACH|ECONNREFUSED|fetch failed|resolve host|name resolution|name or service not known|nodename nor servname|network is unreachable|connection refused|(couldn't|could not|failed to|unable to|cannot) connect|dial tcp|network (error|request)/i
const WRITE = /EROFS|read-only file system|EBUSY|resource busy|unable to open database file/i
const READ = /EACCES|EPERM|permission denied|operation not permitted/i
const SOCKET = /\.sock\b|docker daemon|authentication agent|connect to bus|no new privileges|\bsudo: /i
/** Git takes a hidden file that it tracks for a changed one, which it cannot add. */
const GIT_ADD =
  /unsupported file type|can only add regular files|unable to (index|stat|process)|unstaged changes|cannot hash|local changes/i
const LOGIN = /could not read (Username|Password)|authentication (failed|required)|E401|ENEEDAUTH|401 Unauthorized/i
/** Many a `.cursorignore` lists these, and a program then says only that a package is missing. */
const PACKAGES = /\/(node_modules|\.?venv|vendor)$/
const MISSING = /not found|cannot find|could not (find|resolve)|no module named/i
const MAX_NAMED = 5

const names = (profile: Profile, paths: ReadonlyArray<string>): string =>
  paths
    .slice(0, MAX_NAMED)
    .map((path) => (isWithin(profile.folder, path) ? relative(profile.folder, path) : path))
    .join(", ")

/** A failure inside a pipeline or before a `;` exits with 0, so the system's own words count then too. */
export const hintFor = (profile: Profile, line: string, output: string, hasFailed: boolean): string | undefined => {
  const hidden = profile.hidden.map(({ path }) => path)
  const standIns = profile.hidden.flatMap(({ path, standIn }) => (standIn === undefined ? [] : [path]))
  const named = hidden.filter((path) => output.includes(basename(path)))
  const inProject = hidden.filter(
    (path) => !standIns.includes(path) && profile.readable.some((folder) => isWithin(folder, path)),
  )
  const suspects = named.length > 0 ? named : inProject
  const tripsGit = /\bgit\b/.test(line) && GIT_ADD.test(output) && suspects.length > 0
  const hints: Array<string> = []
  let isAboutHidden = false
  const aboutHidden = (hint: string): void => {
    hints.push(hint)
    isAboutHidden = true
  }

  if (tripsGit)
    aboutHidden(
      `Git cannot read hidden files (${names(profile, suspects)}), so it cannot add one, and may take one that it tracks for changed. Name the files to commit, as in \`git add FILE && git commit\`, instead of -a or -A. A rebase or a stash needs them revealed.`,
    )
  else if (named.length > 0 && (READ.test(output) || WRITE.test(output)))
    aboutHidden(`Hidden paths can be neither read nor changed: ${names(profile, named)}.`)
  else if (WRITE.test(output) || (hasFailed && READ.test(output)))
    hints.push(
      "It can change only the workspace and $TMPDIR, and not protected paths such as .git/config, Git's hooks and .cursor. A folder that holds a hidden or protected path cannot be moved. More needs the permission `unconfined` (--allow unconfined), or for one more folder --add-folder.",
    )
  if (hasFailed && /environment variable|\.env\b|is not (set|defined in env)/i.test(output))
    aboutHidden(
      "It gets nothing from hidden files such as .env, and no variable that looks like a secret unless the user passes it with --pass-env.",
    )
  const packages = inProject.filter((path) => PACKAGES.test(path))
  if (hasFailed && packages.length > 0 && MISSING.test(output))
    aboutHidden(`It cannot use what is installed in ${names(profile, packages)}, which is hidden.`)
  if (hasFailed && LOGIN.test(output))
    aboutHidden(`It gets no login, not even one in .git/config or an .npmrc, since those are hidden.`)
  // The stand-in for a hidden file has this advice too.
  if (isAboutHidden && !output.includes("--reveal"))
    hints.push("Only the user can reveal a hidden path, with --reveal or the option `reveal`.")
  if (SOCKET.test(output) && hasFailed)
    hints.push("The machine's socket files and sudo need the permission `unconfined` (--allow unconfined).")
  if (!profile.network && NETWORK.test(output))
    hints.push(
      "It has no network, not even the machine's localhost, without the permission `network` (--allow network).",
    )
  if (hints.length === 0 && hasFailed && !profile.network && /\b(curl|wget|ssh|nc|ping|fetch)\b|https?:\/\//.test(line))
    hints.push("It has no network without the permission `network` (--allow network).")
  return hints.length === 0 ? undefined : `\n[The command ran in a sandbox. ${hints.join(" ")}]\n`
}
