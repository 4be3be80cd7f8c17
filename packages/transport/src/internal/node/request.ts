/** From Node 22 on, an `import` of `node:http` also loads its WebSocket client, which takes a twentieth of a command's start. */
export const { request } = process.getBuiltinModule("node:http")
