import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Target } from "../src/index.ts"
import { corners } from "../src/internal/corners.ts"

it.live.each(Object.entries(corners))("reaches the transition %s", ([transition, moves]) =>
  Effect.map(Target.memory().play({ moves }), ({ transitions }) => expect([...transitions]).toContain(transition)),
)
