/** A real terminal under tmux, with a scratch home folder. Both go when the process exits. */
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"

export const home = mkdtempSync(join(tmpdir(), "caretwire-chat-"))
const env = { PATH: process.env["PATH"], HOME: home, LANG: "C.UTF-8", SHELL: "/bin/sh" }
export const tmux = (...args: Array<string>): string =>
  execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", join(home, "tmux"), ...args], { env, encoding: "utf8" })
process.on("exit", () => {
  tmux("kill-server")
  rmSync(home, { recursive: true, force: true, maxRetries: 5 })
})

export const screen = (): string => tmux("capture-pane", "-p", "-J", "-S", "-").replace(/ +$/gm, "").trimEnd()
export const press = (...keys: Array<string>): void => void tmux("send-keys", ...keys)
export const type = (text: string): void => press("-l", "--", text)
export const send = (text: string): void => (type(text), press("Enter"))
export const see = async (wanted: RegExp): Promise<void> => {
  for (const deadline = Date.now() + 30_000; !wanted.test(screen()); await sleep(25))
    assert.ok(Date.now() < deadline, `The screen does not show ${wanted}:\n${screen()}`)
}
/** Sees the text, wherever it is wrapped, and then the empty prompt of a chat that is not busy. */
export const seeThenPrompt = (wanted: RegExp): Promise<void> =>
  see(new RegExp(`${wanted.source.replaceAll(" ", "\\s")}[^]*/help.*\\n>$`))
