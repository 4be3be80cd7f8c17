/** The paths that caretwire calls on the service. */

/** One turn, over a two-way stream. */
export const run = "/agent.v1.AgentService/Run"
/** The download half of the HTTP/1.1 mode. */
export const runSse = "/agent.v1.AgentService/RunSSE"
/** The upload half of the HTTP/1.1 mode. */
export const bidiAppend = "/aiserver.v1.BidiService/BidiAppend"
/** Model discovery: families, with their limits and variants. */
export const availableModels = "/aiserver.v1.AiService/AvailableModels"
/** Model discovery: the ids that the account may use. */
export const usableModels = "/agent.v1.AgentService/GetUsableModels"
/** Asks whether a browser login has been completed. */
export const loginPoll = "/auth/poll"
/** Trades an API key for an access token. */
export const exchangeKey = "/auth/exchange_user_api_key"
/** Renews a browser login, given an OAuth client id. */
export const oauthToken = "/oauth/token"
/** What the plan has spent in this billing period. It takes and gives JSON. */
export const planUsage = "/aiserver.v1.DashboardService/GetCurrentPeriodUsage"
/** The account's request counts. */
export const usage = "/auth/usage"
