/**
 * Tells that a folder has not changed, without asking the disk. In a large repository, asking about every folder takes
 * longer than the command. Only Linux queues a notice before the change returns, and only for a local disk.
 */
import { type FSWatcher, statfsSync, watch } from "node:fs"
import { setImmediate } from "node:timers/promises"
import { orNothing } from "./host.ts"

/** ext4, XFS, Btrfs, ZFS, F2FS, tmpfs and overlayfs. */
const LOCAL = new Set([0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0x01021994, 0x794c7630])
/** For the whole process. The user's editor needs watches too. */
const MAX_WATCHES = 6_000
/** The kernel drops notices without a word once 16,384 are waiting, so after a flood nothing is taken as known. */
const MAX_NOTICES = 1_000
/** A workspace has no end, so its watches have. */
const LIFE_MS = 60_000

let inProcess = 0

export interface Watch {
  readonly watcher: FSWatcher
  /** Called when the folder may have changed, and when the watch ends. */
  readonly onDoubt: () => void
}

export class Watches {
  private readonly open = new Set<Watch>()
  private readonly isLocal = new Map<number, boolean>()
  private notices = 0
  private expiry: NodeJS.Timeout | undefined

  /** Takes in the notices of all changes so far. The first turn of the event loop may have polled already. */
  async catchUp(): Promise<void> {
    if (this.open.size > 0) await setImmediate().then(() => setImmediate())
    this.notices = 0
  }

  /** Call it before the folder is read. It gives nothing if the folder cannot be watched. */
  set(real: string, dev: number, onDoubt: () => void): Watch | undefined {
    if (process.platform !== "linux" || inProcess >= MAX_WATCHES) return undefined
    if (!this.isLocal.has(dev)) this.isLocal.set(dev, LOCAL.has(orNothing(() => statfsSync(real).type) ?? 0))
    if (!this.isLocal.get(dev)) return undefined
    const notice = (): void => {
      onDoubt()
      if (++this.notices > MAX_NOTICES) this.closeAll()
    }
    const watcher = orNothing(() => watch(real, { persistent: false }, notice).on("error", notice))
    if (watcher === undefined) return undefined
    const fresh = { watcher, onDoubt }
    inProcess++
    this.open.add(fresh)
    this.expiry ??= setTimeout(() => this.closeAll(), LIFE_MS).unref()
    return fresh
  }

  close(one: Watch): void {
    if (!this.open.delete(one)) return
    inProcess--
    one.watcher.close()
    one.onDoubt()
  }

  closeAll(): void {
    for (const one of this.open) this.close(one)
    clearTimeout(this.expiry)
    this.expiry = undefined
  }
}
