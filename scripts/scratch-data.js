// Turns keep undo state, locks and caches in the user's folders. Those of tests go to a folder that is then removed.
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"

export default () => {
  const scratch = mkdtempSync(join(tmpdir(), "caretwire-tests-"))
  for (const kind of ["DATA", "CACHE", "CONFIG"]) process.env[`XDG_${kind}_HOME`] = join(scratch, kind)
  return () => rmSync(scratch, { recursive: true, force: true })
}
