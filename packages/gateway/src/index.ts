export * as Gateway from "./Gateway.ts"
export * as NodeGateway from "./NodeGateway.ts"
export * as RequestLog from "./RequestLog.ts"
export * as Settings from "./Settings.ts"
