export * as LoopbackServer from "./LoopbackServer.ts"
export * as RunLog from "./RunLog.ts"
export * as Scenario from "./Scenario.ts"
export * as Simulator from "./Simulator.ts"
