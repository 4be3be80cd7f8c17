/** A reference client as a command. It writes what it has gathered once for each turn of the event loop. */
const [client, url, prompt] = process.argv.slice(2)
const { connect } = await import(`../clients/${client}.js`)

let pending = ""
const flush = (done) => {
  process.stdout.write(pending, done)
  pending = ""
}
const add = (text) => {
  if (pending === "") setImmediate(flush)
  pending += text
}

await connect({ url })(prompt, { add, tokens: 0 })
flush(() => process.exit())
