/** Ctrl-C goes to the latest handler, so that a chat can keep it for its turn. */
const handlers: Array<() => void> = []

export const interrupt = (): void => handlers.at(-1)?.()

/** Gives the function that removes the handler again. */
export const onInterrupt = (handler: () => void): (() => void) => {
  if (handlers.push(handler) === 1) process.on("SIGINT", interrupt)
  return () => void handlers.splice(handlers.lastIndexOf(handler), 1)
}
