export * as ClusterTurns from "./ClusterTurns.ts"
