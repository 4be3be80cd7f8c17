/** Adds certificates to those that the runtime trusts. Giving `ca` to TLS directly would replace those. */
import { X509Certificate } from "node:crypto"
import { readFileSync } from "node:fs"
import * as Tls from "node:tls"
import * as Result from "effect/Result"

/** TLS skips a damaged certificate in silence, and would later blame the server's. */
export const isCertificate = (pem: string): boolean => Result.isSuccess(Result.try(() => new X509Certificate(pem)))

export const trustWith = (ca: string | ReadonlyArray<string>): Tls.SecureContext => {
  const added = [...extraCertificates(), ...[ca].flat()]
  // Their contexts only imitate Node's.
  if ("bun" in process.versions || "deno" in process.versions)
    return Tls.createSecureContext({ ca: [...(Tls.getCACertificates?.() ?? Tls.rootCertificates), ...added] })
  // Under --use-openssl-ca no API lists the roots, so the context's own copy of them is extended.
  const trust = Tls.createSecureContext()
  for (const pem of added) trust.context.addCACert(pem)
  return trust
}

/** Node 20 leaves this file out of that copy, and has already warned if it cannot be read. */
const extraCertificates = (): ReadonlyArray<string> =>
  Result.getOrElse(
    Result.try(() => [readFileSync(process.env["NODE_EXTRA_CA_CERTS"] ?? "", "utf8")]),
    () => [],
  )
