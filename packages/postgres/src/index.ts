export * as PostgresStores from "./PostgresStores.ts"
