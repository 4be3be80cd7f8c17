/** The model's questions as a form for the editor, and the filled form as answers. Any field may stay empty. */
import type * as Protocol from "@agentclientprotocol/sdk"
import type { Answer, Form, Question } from "@caretwire/agent/Question"

/** The model's ids may be empty or repeated, so a field is named by its question's place. */
const namesAt = (index: number): [choice: string, words: string] => [`choice${index + 1}`, `words${index + 1}`]

const fieldsOf = (
  { prompt: title, options, allowsMultiple }: Question,
  index: number,
): Array<[string, Protocol.ElicitationPropertySchema]> => {
  const [choice, words] = namesAt(index)
  if (options.length === 0) return [[words, { type: "string", title }]]
  const offered = options.map(({ id, label }) => ({ const: id, title: label }))
  return [
    [
      choice,
      allowsMultiple ? { type: "array", title, items: { anyOf: offered } } : { type: "string", title, oneOf: offered },
    ],
    [words, { type: "string", title: "Or in your own words" }],
  ]
}

export const schemaOf = ({ questions }: Form): Protocol.ElicitationSchema => ({
  type: "object",
  properties: Object.fromEntries(questions.flatMap(fieldsOf)),
})

/** Only an option that was offered counts. */
export const answersOf = ({ questions }: Form, filled: Readonly<Record<string, unknown>>): Array<Answer> =>
  questions.flatMap(({ id, options }, index) => {
    const [chosen, words] = namesAt(index).map((name) => filled[name])
    const selected = options.map((option) => option.id).filter((one) => [chosen].flat().includes(one))
    const text = (typeof words === "string" && words.trim()) || undefined
    return selected.length > 0 || text ? [{ id, selected, text }] : []
  })
