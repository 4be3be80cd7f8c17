/** Everything that depends on which family a model belongs to. */

export const DEFAULT_MODEL = "composer-2"

/** Whether the model is another vendor's. Those are reported to be stricter about the history. */
export const isThirdParty = (id: string): boolean => id !== "default" && !id.startsWith("composer")

/** Claude Fable models are reported to refuse the whole run over one `anyOf` or `$ref` in a tool's schema. */
export const needsSimpleSchemas = (id: string): boolean => /^claude.*fable/.test(id)

/** If true, the model is reported to refuse a Run that resumes after a tool result with no new user message. */
export const mayRefuseResume = (id: string): boolean => isThirdParty(id) || id.startsWith("composer-2.5")
