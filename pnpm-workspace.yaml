packages:
  - packages/*

allowBuilds:
  "@bufbuild/buf": false
  esbuild: false
  protobufjs: false

catalog:
  "@agentclientprotocol/sdk": 2.14.0
  "@ai-sdk/provider": 4.0.40
  "@anthropic-ai/sdk": 1.25.0
  "@bufbuild/protobuf": 2.17.0
  "@connectrpc/connect": 2.3.2
  "@connectrpc/connect-node": 2.3.2
  "@earendil-works/pi-ai": 1.10.0
  "@earendil-works/pi-coding-agent": 1.10.0
  "@effect/platform-node": 4.2.1
  "@effect/sql-pg": 4.2.1
  "@modelcontextprotocol/client": 2.6.0
  "@openai/agents": 0.20.0
  ai: 7.1.5
  ai-6: npm:ai@6.0.347
  dotenv: 18.0.10
  effect: 4.2.1
  fast-string-width: 3.0.2
  fast-wrap-ansi: 0.2.4
  jsonc-parser: 3.3.1
  lru-cache: 11.6.8
  marked: 18.4.4
  open: 11.0.4
  openai: 7.79.0
  rregex: 1.13.1
  unbash: 6.0.6
  yaml: ^2.8.0
  zod: 4.6.7
