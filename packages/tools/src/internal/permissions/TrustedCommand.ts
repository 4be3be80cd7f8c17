/** What an MCP server or a hook runs. */
export interface TrustedCommand {
  /** The program and its arguments. One may be a whole line of shell. */
  readonly words: ReadonlyArray<string>
  readonly cwd: string | undefined
  /** More files that decide what runs, such as its config. */
  readonly files: ReadonlyArray<string>
}
