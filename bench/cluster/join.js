/** The services of one process on the scratch PostgreSQL. */
import { ClusterTurns } from "caretwire/cluster"
import { PostgresStores } from "caretwire/postgres"
import { open } from "../turns/open.js"

export const storesOf = (leaseTimeout) =>
  PostgresStores.layer({ url: process.env.CARETWIRE_TEST_DATABASE_URL, leaseTimeout })

export const join = ({ target, leaseMs }, options) =>
  open(target, { conversations: storesOf(leaseMs), turns: () => ClusterTurns.layer(options) })
