/**
 * Finds the proxy for a URL by curl's rules. The usual library departs from them where it hurts: it takes a proxy with
 * no scheme for an HTTPS one, and NO_PROXY's `example.com` does not cover its subdomains.
 */
import { BlockList, isIP } from "node:net"
import { invalid } from "../errors.ts"
import { hostOf, portOf } from "../url.ts"

type Environment = Readonly<Record<string, string | undefined>>

/** The proxy to use, or undefined for a direct connection. Throws rather than go round one that we cannot use. */
export const proxyFor = (
  target: URL,
  setting: string | URL | false | undefined,
  environment: Environment = process.env,
): URL | undefined => {
  if (setting !== undefined) return setting === false ? undefined : parse(String(setting), "The proxy option")
  const read = (name: string): string => environment[name.toLowerCase()]?.trim() || environment[name]?.trim() || ""
  const name = [target.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY", "ALL_PROXY"].find(read)
  const exemptions = read("NO_PROXY")
    .toLowerCase()
    .split(/[\s,]+/)
  return name === undefined || exemptions.some((entry) => covers(entry, target)) ? undefined : parse(read(name), name)
}

/** The text stays out of the errors, since it may hold a password. */
const parse = (text: string, source: string): URL => {
  const url = URL.parse(text.includes("://") ? text : `http://${text}`)
  if (url?.protocol === "http:" || url?.protocol === "https:") return url
  throw invalid(
    url?.protocol.startsWith("socks")
      ? `${source} names a SOCKS proxy, which is not supported. Give an http:// or https:// proxy instead.`
      : `${source} is not a valid proxy URL. Write it as http://user:password@host:port, with the password percent-encoded.`,
  )
}

/** An entry is `*`, a domain, an address or a CIDR range. A domain or an address may have a port. */
const covers = (entry: string, target: URL): boolean => {
  if (entry === "*") return true
  // A final dot only marks a name as fully qualified.
  const host = hostOf(target).replace(/\.$/, "")
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? []
  if (network !== undefined) return isInRange(host, network, Number(bits))
  const [, name = entry, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? []
  if (port !== undefined && Number(port) !== portOf(target)) return false
  const domain = name.replace(/^\*?\.|\.$|[[\]]/g, "")
  return host === domain || (domain !== "" && isIP(host) === 0 && host.endsWith(`.${domain}`))
}

const isInRange = (host: string, network: string, bits: number): boolean => {
  const family = isIP(network)
  if (family === 0 || family !== isIP(host) || bits > (family === 4 ? 32 : 128)) return false
  const type = family === 4 ? "ipv4" : "ipv6"
  const range = new BlockList()
  range.addSubnet(network, bits, type)
  return range.check(host, type)
}
