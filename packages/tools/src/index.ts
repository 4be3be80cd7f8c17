export * as LocalWorkspace from "./LocalWorkspace.ts"
export * as Mcp from "./Mcp.ts"
export * as NodeWorkspace from "./NodeWorkspace.ts"
export * as Sandbox from "./Sandbox.ts"
