let waiting: Array<() => void> = []

const runWaiting = (): void => {
  const tasks = waiting
  waiting = []
  for (const task of tasks) task()
}

/** Runs `task` once the event loop has read its sockets. It is `setImmediate` with one timer for all who wait. */
export const afterReads = (task: () => void): void => {
  if (waiting.push(task) === 1) setImmediate(runWaiting)
}
