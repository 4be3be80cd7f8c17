/** What follows a prompt for each file, folder, rule or skill that it names. */
const ATTACHMENTS = /\n\n<(?:file|folder|rule|skill) path="[^]*/

/** A stored prompt as the user typed it. */
export const withoutAttachments = (prompt: string): string => prompt.replace(ATTACHMENTS, "")
