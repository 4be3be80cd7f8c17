/** What the transport needs to know about URLs. */
import { invalid } from "./errors.ts"

/** Parses a base URL, or throws. The text stays out of the error, since it may hold a password. */
export const parseBaseUrl = (text: string): URL => {
  const url = URL.parse(text)
  if (url === null || (url.protocol !== "https:" && url.protocol !== "http:")) {
    throw invalid("The service's URL is not valid. Give one that starts with https:// or http://.")
  }
  if (url.username || url.password || url.search || url.hash) {
    throw invalid("The service's URL may hold a host, a port and a path. Remove its credentials, query and fragment.")
  }
  return url
}

/** Appends `path` to the path of `base`. */
export const resolve = (base: URL, path: string): URL => {
  const url = new URL(base)
  url.pathname = base.pathname.replace(/\/$/, "") + path
  return url
}

export const isLoopback = (url: URL): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname)

/** The host as sockets take it: an IPv6 address has no brackets. */
export const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, "")

export const portOf = (url: URL): number => Number(url.port || (url.protocol === "https:" ? 443 : 80))

export const addressOf = (url: URL): string => `${url.hostname}:${portOf(url)}`
