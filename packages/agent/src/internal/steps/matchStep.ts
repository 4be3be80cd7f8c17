/**
 * The pure core of `Steps`: from what is kept between steps, and a host's request, to what is done with that request.
 * The first rule of {@link RULES} that applies decides. `docs/steps.md` draws its table and diagram from them.
 */
import type { Keys } from "./keys.ts"

/** A step that has been answered. */
interface Answered {
  /** The request that it answered. */
  readonly keys: Keys
  /** What the `follows` of a request is, if that request comes next. */
  readonly sequel: string
}

/** A Run that waits for the results of these calls. */
export interface Parked extends Answered {
  readonly kind: "parked"
  readonly callIds: ReadonlyArray<string>
  readonly allowsWeb: boolean
}

/** A step's events, for a host that sends the step again. */
export interface Outcome extends Answered {
  readonly kind: "outcome"
  readonly hasCalls: boolean
}

/** The wire id and checkpoint of a chat whose turn has ended. */
export interface Chat extends Answered {
  readonly kind: "chat"
}

/** What is kept, oldest first. */
export interface Kept<P extends Parked, O extends Outcome, C extends Chat> {
  readonly parked: ReadonlyArray<P>
  readonly outcomes: ReadonlyArray<O>
  readonly chats: ReadonlyArray<C>
}

/** What a decision names is the request's from then on. What it lists under `forget` is disposed of. */
export type Decision<P, O, C> = { readonly forget: ReadonlyArray<P | O> } & (
  | { readonly _tag: "Continue"; readonly parked: P }
  | { readonly _tag: "Repeat"; readonly outcome: O }
  | { readonly _tag: "Start"; readonly chat: C | undefined }
)

export interface Rule {
  readonly when: string
  readonly does: Decision<unknown, unknown, unknown>["_tag"]
  readonly effect: string
  readonly apply: <P extends Parked, O extends Outcome, C extends Chat>(
    kept: Kept<P, O, C>,
    keys: Keys,
  ) => Decision<P, O, C> | undefined
}

/** Among steps that are alike, the one under the same chat id is the likeliest. */
const pick = <A extends Answered>(candidates: ReadonlyArray<A>, { chatId }: Keys): A | undefined =>
  candidates.find(({ keys }) => keys.chatId === chatId) ?? candidates[0]

const canContinue = (parked: Parked, keys: Keys): boolean =>
  parked.sequel === keys.follows &&
  parked.keys.setup === keys.setup &&
  (parked.allowsWeb || !keys.allowsWeb) &&
  !keys.hasMore &&
  keys.resultIds.length === parked.callIds.length &&
  parked.callIds.every((id) => keys.resultIds.includes(id))

const isResent = (outcome: Outcome, keys: Keys): boolean =>
  outcome.keys.request === keys.request && outcome.keys.chatId === keys.chatId

/** The host has plainly got the step before this one, so that request again would be a new chat. */
const superseded = <O extends Outcome>(outcomes: ReadonlyArray<O>, keys: Keys): Array<O> =>
  outcomes.filter(
    (outcome) => isResent(outcome, keys) || (outcome.sequel === keys.follows && outcome.keys.chatId === keys.chatId),
  )

export const RULES: ReadonlyArray<Rule> = [
  {
    // This comes before a repeat: if the request was also answered before, that was for another chat that is alike.
    when: "It brings exactly the results that a parked Run waits for",
    does: "Continue",
    effect: "The results go to the open stream",
    apply: ({ parked: all, outcomes }, keys) => {
      const parked = pick(
        all.filter((run) => canContinue(run, keys)),
        keys,
      )
      return parked && { _tag: "Continue", parked, forget: superseded(outcomes, keys) }
    },
  },
  {
    when: "It was answered before, with calls",
    does: "Repeat",
    effect: "The host gets the same calls with the same ids",
    apply: ({ outcomes }, keys) => {
      const outcome = outcomes.find((outcome) => outcome.hasCalls && isResent(outcome, keys))
      return outcome && { _tag: "Repeat", outcome, forget: [] }
    },
  },
  {
    when: "It brings results and was answered before, with a final answer",
    does: "Repeat",
    effect: "The host gets that answer once more, and after that a new one",
    apply: ({ outcomes }, keys) => {
      const outcome = outcomes.find((outcome) => isResent(outcome, keys))
      return outcome && { _tag: "Repeat", outcome, forget: [outcome] }
    },
  },
  {
    when: "It brings a result for a parked Run, but something else has changed",
    does: "Start",
    effect: "The parked Run is cancelled, and a new one resumes from the history",
    apply: ({ parked, outcomes }, keys) => {
      const answered = new Set(keys.resultIds)
      const concerned = parked.filter(
        (run) => run.keys.account === keys.account && run.callIds.some((id) => answered.has(id)),
      )
      // Two chats can have the same call id, so with another history only a chat id shows that the Run is this chat's.
      const outdated =
        pick(
          concerned.filter((run) => run.sequel === keys.follows),
          keys,
        ) ?? concerned.find((run) => keys.chatId !== undefined && run.keys.chatId === keys.chatId)
      return outdated && { _tag: "Start", chat: undefined, forget: [outdated, ...superseded(outcomes, keys)] }
    },
  },
  {
    when: "It follows the final answer of a known chat",
    does: "Start",
    effect: "The new Run keeps the chat's wire id and checkpoint",
    apply: ({ chats, outcomes }, keys) => {
      const chat = pick(
        chats.filter(({ sequel }) => sequel === keys.follows),
        keys,
      )
      return chat && { _tag: "Start", chat, forget: superseded(outcomes, keys) }
    },
  },
]

/** With no rule that applies, a Run starts from the history alone. */
export const matchStep = <P extends Parked, O extends Outcome, C extends Chat>(
  kept: Kept<P, O, C>,
  keys: Keys,
): Decision<P, O, C> => {
  for (const rule of RULES) {
    const decision = rule.apply(kept, keys)
    if (decision !== undefined) return decision
  }
  return { _tag: "Start", chat: undefined, forget: superseded(kept.outcomes, keys) }
}

/** A plain answer to a prompt is not kept, because asking again is how a user gets another one. */
export const isRepeatable = (keys: Keys, hasCalls: boolean): boolean => hasCalls || keys.resultIds.length > 0
