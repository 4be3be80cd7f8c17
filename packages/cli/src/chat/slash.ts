/** Tells a chat's commands from its prompts. */
import { suggestion } from "@caretwire/agent/shared/Nearest"
import type { Name } from "@caretwire/tools/Project"
import { preview } from "../output/describe.ts"
import { table } from "../output/table.ts"

const commands = {
  help: ["", "Show this"],
  model: ["[ID]", "Change the model, or list the models"],
  mode: ["[ask|plan|agent]", "Change the mode, or show it"],
  jobs: ["", "List the commands in the background"],
  stop: ["[NUMBER]", "End one of those"],
  compact: ["[WHAT TO KEEP]", "Summarise the conversation so far, to free the context"],
  diff: ["[TURN]", "Show what the latest turn changed in the workspace"],
  undo: ["[TURN]", "Take those changes back; repeat it to go further back"],
  redo: ["[TURN]", "Reverse the latest /undo"],
  rewind: ["[COUNT]", "Take back the last turn or turns, both history and files"],
  new: ["", "Begin another conversation"],
  exit: ["", "Leave"],
} as const

export type Line =
  | { readonly _tag: "Prompt"; readonly text: string }
  | { readonly _tag: "Command"; readonly name: Exclude<keyof typeof commands, "exit">; readonly argument: string }
  | { readonly _tag: "Exit" }
  | { readonly _tag: "Mistake"; readonly text: string; readonly message: string }

export const COMMAND_NAMES: ReadonlyArray<string> = Object.keys(commands).map((name) => `/${name}`)

const isCommand = (word: string): word is keyof typeof commands => Object.hasOwn(commands, word)

/** A sentence that begins with a path is a prompt, and so is one of the `skills`, whose names have their slash. */
export const readLine = (line: string, skills: ReadonlyArray<string> = []): Line => {
  const text = line.trim()
  const [, word, argument = ""] = /^\/([a-z][a-z\d-]*)(?:[ \t]+(\S.*))?$/.exec(text) ?? []
  if (word === undefined) return { _tag: "Prompt", text }
  if (isCommand(word) && argument !== "" && commands[word][0] === "")
    return { _tag: "Mistake", text, message: `/${word} takes nothing after it.` }
  if (isCommand(word)) return word === "exit" ? { _tag: "Exit" } : { _tag: "Command", name: word, argument }
  if (skills.includes(`/${word}`)) return { _tag: "Prompt", text }
  const hint = suggestion(word, [...Object.keys(commands), ...skills.map((name) => name.slice(1))], "/")
  return hint === "" && argument !== ""
    ? { _tag: "Prompt", text }
    : { _tag: "Mistake", text, message: `There is no command /${word}.${hint || " See /help."}` }
}

export const help = (skills: ReadonlyArray<Name>): string =>
  table([
    ...Object.entries(commands).map(([name, [takes, does]]) => [`/${name} ${takes}`, does]),
    ...skills.map(({ name, description }) => [name, preview(description)]),
    ["@FILE, Tab", "Attach a file; Tab completes its name"],
    ["Enter", "Send the message; during a turn, it steers that turn"],
    ["Alt-Enter, \\ Enter", "Begin a new line"],
    ["Up, Down", "Bring back earlier messages"],
    ["Shift-Tab", "Go to the next mode"],
    ["Esc", "Stop the turn"],
    ["Ctrl-C", "Stop the turn, or clear the message"],
    ["Ctrl-D", "Leave"],
  ])
