/** The simulator's one account: which credentials it accepts, and the routes that issue tokens. */
import * as Route from "@caretwire/protocol/shared/Route"
import type { Scenario } from "../Scenario.ts"
import type { Head } from "./wire.ts"

const base64url = (json: unknown): string => Buffer.from(JSON.stringify(json)).toString("base64url")

export const bearerOf = (head: Head): string => /^Bearer (.+)$/.exec(head.headers["authorization"] ?? "")?.[1] ?? ""

export const NOT_LOGGED_IN = { code: "unauthenticated", message: "The token is invalid or has expired." } as const

const PERIOD_LEFT_MS = 14 * 24 * 3_600_000
const PLAN_USAGE = { limit: 2000, includedSpend: 500, totalPercentUsed: 25, autoPercentUsed: 10, apiPercentUsed: 40 }

export class Accounts {
  /** How many API keys and refresh tokens were traded for tokens. */
  exchanges = 0
  runs = 0

  readonly #auth: Scenario["auth"]
  readonly #planUsage: Scenario["planUsage"]
  readonly #now: () => number
  /** When each known token stops working. */
  readonly #expiries = new Map<string, number>()
  readonly #refreshTokens: Set<string>
  #issued = 0
  #polls = 0

  constructor({ auth, planUsage }: Scenario, now: () => number) {
    this.#auth = auth
    this.#planUsage = planUsage
    this.#now = now
    this.#refreshTokens = new Set(auth?.refreshTokens)
    for (const token of auth?.accessTokens ?? []) this.#expiries.set(token, Infinity)
  }

  accepts(token: string): boolean {
    return token !== "" && this.#now() < (this.#expiries.get(token) ?? (this.#auth ? -Infinity : Infinity))
  }

  expire(token: string): void {
    this.#expiries.set(token, -Infinity)
  }

  /** The status and JSON of a reply, or undefined if the route is not about the account. */
  answer(head: Head): readonly [number, unknown] | undefined {
    const bearer = bearerOf(head)
    switch (`${head.method} ${head.url.pathname}`) {
      case `GET ${Route.loginPoll}`:
        if (!head.url.searchParams.get("uuid") || !head.url.searchParams.get("verifier")) return [400, {}]
        return this.#polls++ < (this.#auth?.pendingPolls ?? 0) ? [404, {}] : [200, this.#issue()]
      case `POST ${Route.exchangeKey}`: {
        const isKnown = this.#refreshTokens.delete(bearer) || this.#auth?.apiKeys?.includes(bearer)
        if (bearer === "" || (this.#auth && !isKnown))
          return [401, { ...NOT_LOGGED_IN, message: "Invalid User API Key" }]
        this.exchanges++
        return [200, this.#issue()]
      }
      case `GET ${Route.usage}`:
        return this.accepts(bearer)
          ? [200, { simulated: { numRequests: this.runs, maxRequestUsage: null } }]
          : [401, NOT_LOGGED_IN]
      case `POST ${Route.planUsage}`:
        return this.accepts(bearer)
          ? [200, this.#planUsage ?? { billingCycleEnd: String(this.#now() + PERIOD_LEFT_MS), planUsage: PLAN_USAGE }]
          : [401, NOT_LOGGED_IN]
      default:
        return undefined
    }
  }

  #issue(): { accessToken: string; refreshToken: string } {
    const serial = ++this.#issued
    const expiresAt = this.#now() + (this.#auth?.tokenLifeMs ?? 3_600_000)
    const claims = { sub: "simulator|user", exp: Math.floor(expiresAt / 1000), jti: serial }
    const accessToken = `${base64url({ alg: "none" })}.${base64url(claims)}.simulated-signature-${serial}`
    const refreshToken = `simulated-refresh-token-${serial}`
    this.#expiries.set(accessToken, expiresAt)
    this.#refreshTokens.add(refreshToken)
    return { accessToken, refreshToken }
  }
}
