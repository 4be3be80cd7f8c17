/** The least that a client's process can do: it sends a Run's ready-made first frame, and prints the reply undecoded. */
import { connect } from "node:http2"

const [url, headers, frame] = process.argv.slice(2)
const session = connect(url)
const stream = session.request(JSON.parse(headers))
stream.write(Buffer.from(frame, "base64"))
stream.on("end", () => session.destroy()).pipe(process.stdout)
