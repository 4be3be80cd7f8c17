/** A turn's changes as a unified diff. */
import { unified } from "../workspace/diff.ts"
import { decode } from "../workspace/text.ts"
import { inBatches } from "./restore.ts"
import { describe, FILE, FOLDER, kindOf, LINK, netChanges, type Step, type Version } from "./steps.ts"
import type { Store } from "./Store.ts"
import { isHidden } from "./survey.ts"

const MAX_CHARS = 64 * 2 ** 20

export const show = async ({ folder, contents }: Store, steps: ReadonlyArray<Step>): Promise<string> => {
  const { readBytes } = folder.limits
  const changes = netChanges(steps).filter((change) => describe(change).length > 0)
  const readable = (...versions: ReadonlyArray<Version | undefined>): Array<Version> =>
    versions.flatMap((version) => (version && kindOf(version) === FILE && version.size <= readBytes ? [version] : []))
  let text = ""
  for (const batch of inBatches(changes, ({ before, after }) =>
    readable(before, after).reduce((sum, { size }) => sum + size, 0),
  )) {
    const found = await contents.read(batch.flatMap(({ before, after }) => readable(before, after)))
    /** It is `null` for no file, and nothing for one that cannot be shown. */
    const textOf = (version: Version | undefined): string | null | undefined => {
      if (version === undefined || kindOf(version) === FOLDER) return null
      const bytes = found.get(version.id)
      return kindOf(version) === LINK ? `a link to ${JSON.stringify(version.id)}\n` : bytes && decode(bytes)
    }
    for (const change of batch) {
      const { path, before, after } = change
      const summary = `${JSON.stringify(path)} was ${describe(change)[0]?.change}.`
      const [was, is] = [textOf(before), textOf(after)]
      if (before && after && kindOf(before) === kindOf(after) && before.mode !== after.mode)
        text += `The mode of ${JSON.stringify(path)} went from ${(before.mode & 0o7777).toString(8)} to ${(after.mode & 0o7777).toString(8)}.\n`
      if (before?.id === after?.id) continue
      if (await isHidden(folder, path, false)) text += `${summary} It is hidden, so there is no diff.\n`
      else if (text.length > MAX_CHARS) text += `${summary} The diff is too long to show more.\n`
      else
        text +=
          (was === undefined || is === undefined ? undefined : unified(path, was, is, MAX_CHARS)) ??
          `${summary} There is no diff for a binary or very large file.\n`
    }
  }
  return text
}
