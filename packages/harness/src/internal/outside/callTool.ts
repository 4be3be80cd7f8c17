/** Runs the checker's tool from another process. It loads nothing, so that such a process starts quickly. */
export const callTool = async (url: string, args: unknown): Promise<{ text: string; isError: boolean }> => {
  const response = await fetch(url, { method: "POST", body: JSON.stringify(args) })
  return { text: await response.text(), isError: !response.ok }
}
