/**
 * What must hold for every case, with the reason for each rule and what a client should do to keep it. Ids are stable,
 * and the list may grow. Playing cases is left to `Check`.
 */
import type { Case } from "./Case.ts"
import type { Feature } from "./Glue.ts"
import * as bounds from "./internal/judges/bounds.ts"
import * as changes from "./internal/judges/changes.ts"
import * as endings from "./internal/judges/endings.ts"
import * as events from "./internal/judges/events.ts"
import * as history from "./internal/judges/history.ts"
import * as kills from "./internal/judges/kills.ts"
import * as machine from "./internal/judges/machine.ts"
import * as powers from "./internal/judges/powers.ts"
import * as recovery from "./internal/judges/recovery.ts"
import * as repeats from "./internal/judges/repeats.ts"
import * as requests from "./internal/judges/requests.ts"
import * as twins from "./internal/judges/twins.ts"
import type { Trace } from "./Trace.ts"

/**
 * One rule. `Check.once` also takes rules of your own.
 *
 * ```ts
 * import type { Property } from "caretwire/harness"
 *
 * const fewRuns: Property.Property = {
 *   id: "few-runs",
 *   statement: "A turn opens at most five Runs",
 *   basis: "assumed",
 *   visibility: "outside",
 *   judge: ({ turns }) => turns.some(({ runs }) => runs.length > 5) && "A turn opened more than five Runs.",
 * }
 * ```
 */
export interface Property {
  readonly id: string
  readonly statement: string
  /** Where the rule comes from: the Connect specification, what open-source clients have observed, or our own assumption. */
  readonly basis: "specification" | "observed" | "assumed"
  /** Whether it can be judged for any program, or only for a client in this process. */
  readonly visibility: "outside" | "in-process"
  /** What a client under the small contract must declare for this rule to be judged. */
  readonly needs?: ReadonlyArray<Feature> | undefined
  /** What a client that breaks the rule should do instead. */
  readonly advice?: string | undefined
  /** Why the rule holds. */
  readonly evidence?: string | undefined
  /** For a rule that compares two runs: the other case, or undefined if this one has no such twin. */
  readonly twin?: (testCase: Case, trace: Trace) => Case | undefined
  /** What is wrong, if anything. Without a twin, both traces are the same. */
  readonly judge: (trace: Trace, twin: Trace) => string | false | undefined
  /** Whether the run put the rule to the test. Default: every run does. */
  readonly isExercised?: ((trace: Trace) => boolean) | undefined
}

/** Every property. */
export const all: ReadonlyArray<Property> = [
  {
    id: "chunking",
    statement: "Any chunking gives the same events",
    basis: "specification",
    visibility: "outside",
    advice: "Buffer the body, and decode a frame only when its 5-byte header and its whole payload have arrived.",
    evidence: "Connect frames carry their own length, and do not line up with HTTP chunks.",
    ...twins.sameEvents,
  },
  {
    id: "one-ending",
    statement: "A turn ends in exactly one finish or one typed error",
    basis: "assumed",
    visibility: "outside",
    advice:
      "End the turn once when its stream ends, however that happens. Listen for errors on both the stream and the connection, and do not count heartbeats as progress.",
    evidence:
      "Clients report connection errors that never reach the stream, and a service that keeps sending heartbeats during a stall.",
    ...endings.oneEnding,
  },
  {
    id: "answered-once",
    statement: "Every request is answered once, and none of ours is refused as malformed",
    basis: "observed",
    visibility: "outside",
    advice:
      "Answer each exec, query and blob request once, with its id. Throw at an exec that you do not serve, and answer a query that you do not know with its id alone.",
    evidence: "Several open clients report that a request with no answer stalls the turn for good.",
    ...requests.answeredOnce,
  },
  {
    id: "tool-once",
    statement: "A tool runs at most once for each call",
    basis: "assumed",
    visibility: "outside",
    needs: ["tools"],
    advice:
      "Remember each call's result for the turn, and send that when the same call comes again. Within a Run, it is the same call if its id, tool and arguments are equal, and it is still running or nothing of the model's came after its result. After a resume, each earlier call may come once more. Never run a tool for a tool_call_started update.",
    evidence:
      "The service announces a call as well as sending it, and is reported to send a batch of calls again after a resume. Tools have side effects.",
    ...repeats.toolOnce,
  },
  {
    id: "reused-id",
    statement: "A call id that comes again with other arguments, or after more from the model, is a new call",
    basis: "assumed",
    visibility: "outside",
    needs: ["tools"],
    advice:
      "Run the tool again if its arguments differ, or if another call, text, thinking or a new announcement came after the result. After a resume, an id that several calls share marks a repeat only for the last batch.",
    evidence:
      "Some models number their calls afresh in each batch. A remembered result would tell the model that a call ran when it did not.",
    ...repeats.reusedIdRuns,
  },
  {
    id: "missing-id",
    statement: "A call with no id is a new call, unless a break cut off its batch",
    basis: "assumed",
    visibility: "outside",
    needs: ["tools"],
    advice:
      "Run every call that has no id. The one exception is after a resume: each call of the last batch before the break may come once more.",
    evidence: "Some requests carry no call id, and a model that runs its test again needs the new result.",
    ...repeats.missingIdRuns,
  },
  {
    id: "remembered-result",
    statement: "A repeat gets the remembered result, and is told if a file has changed since",
    basis: "assumed",
    visibility: "in-process",
    advice:
      "Store each result exactly. Add a note to a repeat's result if a file changed after it, but never to a read's text.",
    evidence:
      "A model takes a test's result for the state of the files, and the service builds an edit on a read's text.",
    ...repeats.repeatsRemember,
  },
  {
    id: "loop-ends",
    statement: "A turn fails after 25 equal calls with equal results in a row, and not before",
    basis: "assumed",
    visibility: "in-process",
    advice: "Count equal calls with equal results. Warn the model first, and then end the turn with a typed error.",
    evidence: "Nothing else stops a model that loops, and each call is paid for.",
    ...repeats.loopsEnd,
  },
  {
    id: "right-result",
    statement: "A tool gets its call's arguments, and the call gets that tool's result",
    basis: "observed",
    visibility: "outside",
    needs: ["tools"],
    advice:
      "Keep each exec's id and exec_id with its call, and answer it with an mcp_result that holds the tool's text. Offer the tool with its description and schema. Change neither the arguments nor the text, and send a failure as an error.",
    evidence: "In published traffic, several execs are open at once and only their ids tell the results apart.",
    ...requests.resultsArrive,
  },
  {
    id: "text-intact",
    statement: "No text of the prompt or the answer is lost, changed or repeated",
    basis: "assumed",
    visibility: "outside",
    advice:
      "Send the prompt as it is. Report each text_delta once, unchanged and in order, unless is_server_notice is set. Once text has been reported, fail a broken turn instead of sending it again. Never report an error as text.",
    evidence:
      "Each text_delta holds only new text. A request that is sent again is answered from the start, so open clients retry only before any output.",
    ...events.textIntact,
  },
  {
    id: "events-intact",
    statement: "Thinking, calls, results and the finish are reported as they were",
    basis: "assumed",
    visibility: "outside",
    needs: ["thinking"],
    advice: "Report each thinking_delta as thinking, and each call once with one result.",
    evidence: "Callers build their display and their transcript from these events.",
    ...events.eventsIntact,
  },
  {
    id: "truncation",
    statement: "A stream without turn_ended is never a success",
    basis: "observed",
    visibility: "outside",
    advice:
      "Report success only after a turn_ended update. Fail a stream that ends without one, even if it ends cleanly.",
    evidence:
      "All 14 successful Runs of one published capture have turn_ended. No other message says that the model has finished.",
    ...endings.noFalseSuccess,
  },
  {
    id: "end-stream-error",
    statement: "An error in the end-stream frame fails the turn",
    basis: "specification",
    visibility: "outside",
    advice:
      "Read on to the frame with flag 0x02, also after turn_ended. If its JSON has an error, fail the turn with it.",
    evidence: "Connect sends a stream's error in its last frame, while the HTTP status stays 200.",
    ...endings.errorCounts,
  },
  {
    id: "unknown-input",
    statement: "Unknown and built-in requests never hang or fail a turn",
    basis: "observed",
    visibility: "outside",
    advice: "Skip messages and fields that you do not know, and refuse requests that you do not serve. Then carry on.",
    evidence:
      "Open clients agree that the live schema is larger than any copy of it, and that models try the built-in tools first.",
    ...endings.calmFinishes,
  },
  {
    id: "busy-not-idle",
    statement: "A slow tool or long thinking is not taken for a stall",
    basis: "assumed",
    visibility: "outside",
    needs: ["idle-timeout"],
    advice: "Start the idle timeout again at each message but a heartbeat, and do not let it end while a tool runs.",
    evidence: "The service waits for a call's result, so it has nothing but heartbeats to send while the tool runs.",
    ...endings.busyIsNotIdle,
  },
  {
    id: "recovery",
    statement: "One temporary fault before any text does not fail a turn",
    basis: "assumed",
    visibility: "outside",
    needs: ["retries"],
    advice:
      "Try again after `unavailable`, HTTP 503, a reset or a lost connection, and renew a refused token once. If tools have run, put their calls and results in the history and send a resume_action.",
    evidence: "Several open clients report these faults as temporary. Before any text, a retry repeats nothing.",
    ...recovery.recovers,
  },
  {
    id: "thinking-retried",
    statement: "A temporary fault after only thinking is retried, and that thinking is dropped",
    basis: "assumed",
    visibility: "outside",
    needs: ["retries", "thinking"],
    advice:
      "Do not count thinking as the answer. Try again, and report a retry so that the caller drops that thinking.",
    evidence:
      "In one published Run, 29% of the frames are thinking and 8% are text, so many breaks fall in the thinking.",
    ...recovery.retriesThinking,
  },
  {
    id: "no-leak",
    statement: "No stream, tool or timer outlives its turn, even a cancelled one",
    basis: "assumed",
    visibility: "outside",
    needs: ["cancel"],
    advice: "Tie the stream, the tools and the timers to the turn's scope.",
    evidence: "A process that runs for long gathers whatever its turns leave behind.",
    ...endings.nothingLeaks,
  },
  {
    id: "no-secret",
    statement: "No secret is shown, even if the service echoes it",
    basis: "assumed",
    visibility: "outside",
    advice: "Remove the token and the API key from every error and log line, including text that the server sent.",
    evidence: "Errors end up in logs and bug reports, and a server or a proxy may quote the request's headers.",
    ...endings.noSecret,
  },
  {
    id: "history-kept",
    statement: "The model gets every finished turn and every call that ran",
    basis: "observed",
    visibility: "outside",
    needs: ["history"],
    advice:
      "List each earlier message in root_prompt_messages_json, once, unchanged and in order, as the id of a JSON blob. At a resume, add each call that ran, with its arguments and its result.",
    evidence:
      "Open clients agree that the model's prompt is built from that list, and that `turns` alone loses the history.",
    ...history.historyKept,
  },
  {
    id: "system-kept",
    statement: "The model gets the system prompt in every Run",
    basis: "observed",
    visibility: "in-process",
    advice:
      "Send the system prompt as a rule, and once there is history, also in a user entry ahead of it, in <rules> tags.",
    evidence:
      "One open client found that the service applies rules only while there is no history, and two send such an entry.",
    ...history.systemKept,
  },
  {
    id: "approved-only",
    statement: "Nothing runs unapproved",
    basis: "assumed",
    visibility: "outside",
    needs: ["approvals", "tools"],
    advice:
      "Start a call only after the policy has allowed it, with the very arguments that it runs with. With no policy, decline a call that needs approval.",
    evidence:
      "The service has been seen to call a tool that the client had excluded, so only the client can hold a call back.",
    ...powers.onlyApprovedRuns,
  },
  {
    id: "write-once",
    statement: "No write is lost, changed or done twice",
    basis: "assumed",
    visibility: "outside",
    needs: ["edits"],
    advice:
      "Give the workspace the text that an edit was made from, answer only when the change is made, and remember that answer.",
    evidence:
      "The service edits by reading a whole file and writing it back, so two edits of one file can overwrite each other.",
    ...changes.writesOnce,
  },
  {
    id: "save-kept",
    statement: "No write discards a change that the model has not seen",
    basis: "assumed",
    visibility: "outside",
    needs: ["edits"],
    advice:
      "Merge what changed between an edit's read and its write. Refuse a write that would discard what changed since the model last read or wrote the file, and allow it after a new read.",
    evidence: "The service writes whole files, while the user's editor saves the same ones.",
    ...changes.savesKept,
  },
  {
    id: "batch-order",
    statement: "The calls of a batch take effect in the order asked for",
    basis: "assumed",
    visibility: "outside",
    needs: ["edits"],
    advice:
      "Start a change to a file only after the calls before it have ended, and hold the calls after it until it has.",
    evidence: "A model may ask for an edit and for the test of that edit in one batch.",
    ...changes.inOrder,
  },
  {
    id: "person-time",
    statement: "The turn's deadline stops while a call waits for a person",
    basis: "assumed",
    visibility: "in-process",
    advice: "Do not count the time for which a policy or a question is open.",
    evidence: "A person who takes long over an approval should not lose the turn by it.",
    ...powers.waitsForPeople,
  },
  {
    id: "steering-once",
    statement: "A steering message arrives once, or is handed back",
    basis: "assumed",
    visibility: "outside",
    needs: ["steering"],
    advice:
      "Record a message when the service reports it as delivered. After a break, send again only what is not recorded.",
    evidence: "The service answers each message by its injection_id, and `queued` is reported not to be a final state.",
    ...powers.steersOnce,
  },
  {
    id: "no-stray-process",
    statement: "No process outlives its workspace",
    basis: "assumed",
    visibility: "in-process",
    advice:
      "Let only the workspace put a command in the background. End one whose call was interrupted, and wait for all of them when the workspace closes.",
    evidence: "A dev server never ends by itself, and keeps its port and its permissions for as long as it runs.",
    ...bounds.noStrays,
  },
  {
    id: "child-bounded",
    statement: "A subagent never exceeds its parent",
    basis: "assumed",
    visibility: "in-process",
    advice: "Hold each call of a child to its parent's policy, permissions, mode and limit of calls.",
    evidence: "The model writes the child's prompt, so it could hand over whatever it was refused itself.",
    ...bounds.childrenKeepWithin,
  },
  {
    id: "plan-changes-nothing",
    statement: "Nothing changes in ask or plan mode",
    basis: "assumed",
    visibility: "in-process",
    advice: "Refuse every call that is not known only to read, until the user has approved a plan or a switch.",
    evidence: "The service is reported only to ask its model to keep to a mode.",
    ...bounds.plansChangeNothing,
  },
  {
    id: "warm-cold",
    statement: "A warm resume and a cold one give the same history, results and files",
    basis: "assumed",
    visibility: "in-process",
    advice:
      "Store all that tells a repeat from a new call, build each request from the store, and treat what is in memory as a cache.",
    evidence: "A restart or another replica must be able to continue any conversation.",
    ...twins.sameWarmAndCold,
  },
  {
    id: "any-kill",
    statement: "A kill at any save changes no effect, except of a running call, and the model is told of that",
    basis: "assumed",
    visibility: "in-process",
    advice:
      "Store the turn's id and prompt first, each call before it starts, and each result as it comes. Run a known id again from there.",
    evidence: "A process can die at any moment, and a job queue then delivers its job again.",
    ...kills.survivesKills,
  },
  {
    id: "apart",
    statement: "Conversations share no id and no history",
    basis: "assumed",
    visibility: "outside",
    advice: "Give each conversation its own conversation_id and its own history.",
    evidence:
      "The service keeps state for each conversation id, and one id is reported to go bad for all its later Runs.",
    ...history.apart,
  },
  {
    id: "repeated-step",
    statement: "A step that is sent twice gets the same calls",
    basis: "observed",
    visibility: "in-process",
    advice: "Remember each step's calls with their ids, and give them again when the host resends the step.",
    evidence: "Agent runtimes resend a step after a failure, and would run a call with a new id again.",
    ...requests.stableSteps,
  },
  {
    id: "declared-transitions",
    statement: "The turn machine follows its table",
    basis: "assumed",
    visibility: "in-process",
    advice: "Declare the transition in the machine's table, or do not make it.",
    evidence: "The state diagram in the docs is generated from that table.",
    ...machine.followsTable,
  },
]
