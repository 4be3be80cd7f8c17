packages:
  - packages/*

allowBuilds:
  "@bufbuild/buf": false

catalog:
  "@bufbuild/protobuf": 2.17.0
  "@connectrpc/connect": 2.3.2
  "@connectrpc/connect-node": 2.3.2
  "@effect/platform-node": 4.2.1
  "@effect/sql-pg": 4.2.1
  "@types/proper-lockfile": 4.1.4
  "@types/write-file-atomic": 4.0.3
  effect: 4.2.1
  jsonc-parser: 3.3.1
  proper-lockfile: 4.1.2
  write-file-atomic: 7.0.0
  yaml: ^2.8.0
