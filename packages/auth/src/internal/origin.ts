/** Simulators take a new port each time, so all of loopback counts as one. */
export const siteOf = (url: string): string | undefined =>
  URL.parse(url)?.origin.replace(/^https?:\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/, "loopback")
