import { LAYER } from "../internal/steps/readRequest.ts"

/** The names that `NodeAgent.layer` takes. Their values are checked by the Layers that use them. */
// oxfmt-ignore
export const LAYER_OPTIONS = {
  ...LAYER, accessToken: true, apiKey: true, credentials: true, stores: true, modelCache: true,
  baseUrl: true, runUrl: true, clientVersion: true, teamId: true, headers: true, ghostMode: true, deadlines: true,
  httpVersion: true, maxFrameBytes: true, maxErrorBytes: true,
  proxy: true, proxyVariables: true, ca: true, pingInterval: true, keepAlive: true,
}
