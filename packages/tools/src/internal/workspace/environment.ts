type Variables = Readonly<Record<string, string | undefined>>

/** caretwire's settings, and the headers with which it exports traces. Names on Windows ignore case. */
const OURS = /^(CURSOR_|CARETWIRE_|OTEL_EXPORTER_OTLP_(\w+_)?HEADERS$)/i
const SECRETS = /^(CURSOR_|CARETWIRE_)\w*(KEY|TOKEN|DATABASE_URL)$/i
/** A shorter value may be part of an ordinary variable by chance. */
const MIN_SECRET_LENGTH = 12

/** A command's variables: none of ours, and none that holds a copy of one of our secrets. */
export const withoutSecrets = (variables: Variables): Record<string, string | undefined> => {
  const secrets = [...Object.entries(process.env), ...Object.entries(variables)].flatMap(([name, value = ""]) =>
    SECRETS.test(name) && value.trim().length >= MIN_SECRET_LENGTH ? [value.trim()] : [],
  )
  return Object.fromEntries(
    Object.entries(variables).filter(
      ([name, value]) => !OURS.test(name) && !secrets.some((secret) => value?.includes(secret)),
    ),
  )
}
