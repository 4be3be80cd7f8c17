/** A URL and the environment mean what they mean to psql, which is asked too. `.ci/checks/postgres` makes the server. */
import { execFile } from "node:child_process"
import { createPrivateKey } from "node:crypto"
import { once } from "node:events"
import { cpSync, readFileSync, writeFileSync } from "node:fs"
import { connect, createServer } from "node:net"
import { join } from "node:path"
import { promisify } from "node:util"
import { describe, expect, it } from "@effect/vitest"
import { ConfigProvider, Effect, Logger } from "effect"
import { scratchFolder } from "../../agent/test/support/stores.ts"
import { databaseUrl, openPostgres, scratchSchema } from "./support.ts"

const cluster = process.env["CARETWIRE_TEST_CLUSTER"] ?? ""
const psql = process.env["CARETWIRE_TEST_PSQL"] ?? ""

const openWith = (url: string, environment: object) =>
  Effect.provideService(openPostgres(url), ConfigProvider.ConfigProvider, ConfigProvider.fromUnknown(environment))

const listen = Effect.fnUntraced(function* (onFirstBytes) {
  const server = createServer((socket) =>
    socket.on("error", () => {}).once("data", (bytes) => onFirstBytes(socket, bytes)),
  )
  yield* Effect.promise(() => once(server.listen(0, "127.0.0.1"), "listening"))
  yield* Effect.addFinalizer(() => Effect.sync(() => server.close()))
  return (server.address() as { port: number }).port
})

const isSslRequest = (bytes: Buffer) => bytes.length === 8 && bytes.readUInt32BE(4) === 80877103

it.live("a request for TLS, however it is spelled, sends nothing in clear", () =>
  Effect.gen(function* () {
    const inClear = []
    const port = yield* listen((socket, bytes) => {
      if (!isSslRequest(bytes)) return void (inClear.push(bytes), socket.destroy())
      socket.on("data", (more) => (inClear.push(more), socket.destroy())).write("N")
    })
    const requests: Array<[string, RegExp, object?]> = [
      ...["ssl=true", "ssl=1", "requiressl=1", "sslmode=require", "sslrootcert=system", "channel_binding=require"].map(
        (query): [string, RegExp] => [query, /refused TLS/],
      ),
      ["", /refused TLS/, { PGSSLMODE: "require" }],
      ["", /refused TLS/, { PGREQUIRESSL: "1" }],
      ["", /service.*not supported/, { PGSERVICE: "production" }],
      ["ssl=require", /true or false/],
      ["sslMode=require", /"sslMode" is unknown/],
      ["sslmode=required", /must be one of/],
      ["sslmode=", /must be one of/],
      ["gssencmode=require", /gssencmode/],
      ["password=a#b&sslmode=require", /percent-encoded/],
      ["sslmode=require&sslrootcert=system", /needs sslmode=verify-full/],
      ["sslmode=require&sslrootcert=missing.crt", /sslrootcert cannot be read/],
    ]
    for (const [query, message, environment = {}] of requests) {
      const error = yield* Effect.flip(openWith(`postgres://me:hunter2@127.0.0.1:${port}/db?${query}`, environment))
      expect([query, error.message, error.isRetryable]).toEqual([query, expect.stringMatching(message), false])
    }
    expect(inClear).toEqual([])
  }).pipe(Effect.provide(Logger.layer([]))),
)

type Outcome = "TLS" | "clear" | "refused"
/** In a query, `$name` is a file of the cluster. */
const cases: Array<[Outcome, query: string, environment?: Record<string, string>]> = [
  ["TLS", ""],
  ["TLS", "ssl=true"],
  ["clear", "sslmode=disable"],
  ["clear", "sslmode=allow"],
  ["TLS", "sslmode=allow&user=tls_only"],
  ["TLS", "sslmode=prefer"],
  ["clear", "sslmode=prefer&user=clear_only"],
  ["clear", "sslmode=prefer&port=$withoutTls"],
  ["clear", "sslmode=prefer&sslrootcert=$stranger.crt"],
  ["TLS", "sslmode=require"],
  ["refused", "sslmode=require&user=clear_only"],
  ["refused", "sslmode=require&port=$withoutTls"],
  ["TLS", "sslmode=require&sslrootcert=$localhost.crt"],
  ["refused", "sslmode=require&sslrootcert=$stranger.crt"],
  ["TLS", "sslrootcert=$localhost.crt"],
  ["refused", "sslmode=verify-ca"],
  ["TLS", "sslmode=verify-ca&sslrootcert=$localhost.crt"],
  ["refused", "sslmode=verify-ca&sslrootcert=$stranger.crt"],
  ["refused", "sslmode=verify-full&host=localhost"],
  ["refused", "sslmode=verify-full&sslrootcert=$localhost.crt"],
  ["TLS", "sslmode=verify-full&sslrootcert=$localhost.crt&host=localhost"],
  ["TLS", "sslmode=verify-full&sslrootcert=$localhost.crt&host=localhost&sslsni=0"],
  ["TLS", "sslmode=verify-full&host=localhost", { HOME: "$home" }],
  ["refused", "sslmode=require&user=tls_client"],
  ["TLS", "sslmode=require&user=tls_client&sslcert=$tls_client.crt&sslkey=$tls_client.key"],
  ["TLS", "sslmode=require&user=tls_client&sslcert=$tls_client.crt&sslkey=$locked.key&sslpassword=a+b"],
  ["refused", "sslmode=require&user=tls_client&sslcert=$tls_client.crt&sslkey=$locked.key&sslpassword=wrong"],
  ["refused", "sslmode=require&ssl_min_protocol_version=TLSv1.3&ssl_max_protocol_version=TLSv1.2"],
  ["TLS", "sslmode=disable&ssl=true"],
  ["clear", "sslmode=require&host=$socket"],
  ["clear", "", { PGSSLMODE: "disable" }],
  ["TLS", "sslmode=require", { PGSSLMODE: "disable" }],
  ["refused", "", { PGSSLMODE: "require", PGSSLROOTCERT: "$stranger.crt" }],
  ["TLS", "user=tls_client", { PGSSLCERT: "$tls_client.crt", PGSSLKEY: "$tls_client.key" }],
]

describe.skipIf(cluster === "")("with a self-signed server", () => {
  it.live("ssl=true does not switch off the check that sslmode asks for", () =>
    Effect.gen(function* () {
      const { url } = yield* scratchSchema
      for (const query of ["sslmode=verify-full&ssl=true", "sslmode=verify-ca&requiressl=1"])
        expect((yield* Effect.flip(openWith(`${url}&${query}`, {}))).message).toMatch(/self.signed certificate/)
    }),
  )

  it.live("a URL may have a user, a password and a port without a host, as for psql", () =>
    Effect.gen(function* () {
      const { username, password, port, search } = new URL((yield* scratchSchema).url)
      const rest = `/postgres${search.replaceAll("+", "%20")}`
      for (const [url, env] of [
        [`postgres://${username}:${password}@${rest}&host=${cluster}&port=${port}`, {}],
        [`postgres://${username}:${password}@:${port}${rest}`, { PGHOST: "127.0.0.1" }],
      ]) {
        yield* Effect.promise(() => promisify(execFile)(psql, ["-Xw", "-c", "SELECT 1", url], { env }))
        expect(yield* (yield* openWith(url, env)).store.list).toEqual([])
      }
    }),
  )

  it.live("each URL connects, or is refused, as it is by psql", () =>
    Effect.gen(function* () {
      const { sql, schema } = yield* scratchSchema
      const { password, port } = new URL(databaseUrl)
      for (const user of ["tls_client", "tls_only", "clear_only"])
        yield* sql.unsafe(`CREATE ROLE ${user} LOGIN SUPERUSER PASSWORD '${password}'`)

      const folder = yield* scratchFolder
      cpSync(cluster, folder, { recursive: true, filter: (path) => path === cluster || /\.(crt|key)$/.test(path) })
      cpSync(join(folder, "localhost.crt"), join(folder, "home/.postgresql/root.crt"))
      const locking = { type: "pkcs8", format: "pem", cipher: "aes-128-cbc", passphrase: "a+b" } as const
      const locked = createPrivateKey(readFileSync(join(folder, "tls_client.key"))).export(locking)
      writeFileSync(join(folder, "locked.key"), locked, { mode: 0o600 })
      const withoutTls = yield* listen((socket, bytes) => {
        const upstream = connect(Number(port), "127.0.0.1").on("error", () => {})
        if (isSslRequest(bytes)) socket.write("N")
        else upstream.write(bytes)
        socket.pipe(upstream).pipe(socket)
      })
      const fill = (text: string) =>
        text.replace(/\$([\w.]+)/g, (_, name) => ({ withoutTls, socket: cluster })[name] ?? join(folder, name))

      for (const [index, [expected, query, variables = {}]] of cases.entries()) {
        const url = `postgres://127.0.0.1/postgres?${fill(query)}`
        const env = {
          HOME: folder,
          PGPORT: port,
          PGUSER: "caretwire",
          PGPASSWORD: password,
          PGOPTIONS: `-c search_path=${schema}`,
          PGAPPNAME: `case ${index}`,
          ...Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, fill(value)])),
        }
        const question = `SELECT DISTINCT CASE WHEN ssl THEN 'TLS' ELSE 'clear' END AS way
          FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = '${env.PGAPPNAME}'`
        const ours = yield* Effect.scoped(
          Effect.matchEffect(openWith(url, env), {
            onFailure: () => Effect.succeed("refused"),
            onSuccess: () => Effect.map(sql.unsafe(question), (rows) => rows.map(({ way }) => way).join()),
          }),
        )
        const theirs = yield* Effect.promise(() =>
          promisify(execFile)(psql, ["-XAtw", "-c", `${question} AND pid = pg_backend_pid()`, url], { env }).then(
            ({ stdout }) => stdout.trim(),
            () => "refused",
          ),
        )
        expect.soft({ query, variables, ours, theirs }).toEqual({ query, variables, ours: expected, theirs: expected })
      }
    }).pipe(Effect.provide(Logger.layer([]))),
  )
})
