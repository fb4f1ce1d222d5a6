import type { MemorySource, MemoryStore } from '../extensions/memory/store.ts';
import type { ApprovalRequest } from '../ledger/events/conversation.ts';
import type { LaneEnd } from '../ledger/events/lanes.ts';
import type { Budget } from '../ledger/events/goal.ts';
import type { RunRecord } from '../ledger/record.ts';
import type { VerdictProvider } from '../goal/acceptance/provider.ts';
import type { BoardOptions } from './boards.ts';
import type { CheckDefinition } from './check-definition.ts';
import type { Model, Plugin } from './plugin-types.ts';
import type { Running, RunOptions } from './running.ts';

/** Whoever can answer for a run. */
export interface User {
  approve(
    request: ApprovalRequest,
    signal: AbortSignal,
  ): Promise<{ answer: 'once' | 'always' } | { answer: 'deny'; feedback?: string }>;
  /** The model's own question. Undefined: no answer. */
  answer(question: string, choices: string[], signal: AbortSignal): Promise<string | undefined>;
}

/** What is left out comes from the environment and the user's settings, as on the command line. */
export interface AgentOptions {
  /** Default: the current folder. */
  workspace?: string;
  /** A model's or a profile's name, or a model of your own. */
  model?: string | Model;
  provider?: string;
  baseUrl?: string;
  apiKey?: string;
  thinking?: string;
  fallback?: string;
  permissionMode?: 'manual' | 'accept-edits' | 'plan' | 'auto' | 'full';
  readOnly?: boolean;
  workspaceWrite?: boolean;
  /** Permission rules, such as `exec(npm run *)`. */
  allow?: string[];
  deny?: string[];
  /** Run dangerous commands on boards without asking. */
  trustDevice?: boolean;
  /** Without one, whatever needs approval is refused. */
  user?: User;
  plugins?: Plugin[];
  /** In place of the user's and the workspace's memories. moss only reads it. */
  memory?: MemorySource | MemoryStore;
  /** Has an observer read along. It costs tokens. */
  observe?: boolean;
  /** Gets what the command line prints in yellow: skipped files, what trust holds back, hooks' complaints. */
  onWarning?: (text: string) => void;
}

export interface ChatOptions extends RunOptions {
  /** Go on with this conversation: a `runId`, or `latest`. */
  resume?: string;
  maxTurns?: number;
  /** The board that device tools mean. */
  device?: string;
}

export interface ChatResult extends RunRecord {
  /** The model's last reply. It proves nothing: `status` and `verdict` say how the work stands. */
  answer: string;
}

interface Terms extends RunOptions, Pick<BoardOptions, 'prompt'> {
  budget?: Partial<Budget>;
}

interface Sealing {
  /** Globs to seal as well, and to release. */
  protect?: string[];
  unprotect?: string[];
  /** False: no fresh reviewer reads the model's changes before a pass. */
  review?: boolean;
  /** For each command, and for the provider. Default: 30 minutes. */
  timeoutMs?: number;
}

/** `check`, `accept`, `provider` and `holdout` are asked in that order, and all that are given must pass. */
export interface GoalOptions extends Terms, Sealing, BoardOptions {
  check?: string | CheckDefinition;
  /** A command that must exit 0. */
  accept?: string;
  provider?: VerdictProvider;
  /** A command that the model never sees. */
  holdout?: string;
  /** `METRIC[.STAT]` of the check. Only attempts that improve it are kept, and a pass takes a confirmed gain. */
  maximize?: string;
  minimize?: string;
  /** Without the first three, this must be set: the model then defines its acceptance, with `authority: model`. */
  selfJudged?: boolean;
  /** Makes it a loop: the acceptance runs first, and each repair is an iteration, after this wait. */
  loop?: { everyMs?: number; watch?: string[] };
}

export interface WorkflowOptions extends Terms, Sealing {
  device?: string;
}

export interface ResumeOptions extends Terms {
  /** The one that the goal began with. */
  provider?: VerdictProvider;
  /** Take the sealed files, and the provider's source, as they are now. */
  reseal?: boolean;
}

export interface Member {
  name: string;
  task: string;
  /** explore, plan, verify, full (the default), or an agent's name. */
  role?: string;
  /** The members that must end well first. It gets their reports and their merged files. */
  after?: string[];
  /** A command, or a check file measured on `device`. Without either it only reports. */
  accept?: string;
  check?: string;
  device?: string;
  budget?: Partial<Budget>;
}

export interface TeamResult {
  /** Never a pass: each acceptance saw one lane's copy, and none saw all of them merged. */
  record: RunRecord;
  /** Only `state: 'verified'` says that a lane's work is done. */
  lanes: { name: string; runId: string; state: LaneEnd; reason: string; report: string }[];
}

/** A call rejects for bad input. Once its run exists, a failure or an abort is in the record. */
export interface Agent {
  readonly workspace: string;
  readonly model: string;
  /** In force from the next run. */
  use(plugin: Plugin): Agent;
  /** One prompt and its answer. With `resume` and no prompt, it finishes what was interrupted. */
  chat(prompt: string | undefined, options?: ChatOptions): Running<ChatResult>;
  /** Works until the acceptance passes, the budget ends, or the model says that it is blocked. */
  goal(intent: string, options: GoalOptions): Running<RunRecord>;
  /** Does the steps of a plan file. */
  workflow(plan: string, options?: WorkflowOptions): Running<RunRecord>;
  /** Goes on with a goal, a loop or a workflow, acceptance first. */
  resume(runId: string, options?: ResumeOptions): Running<RunRecord>;
  /** The members work side by side, except where one comes `after` others. */
  team(members: Member[], options?: RunOptions): Running<TeamResult>;
  /** Each step gets the report and the files of the one before. One that ends badly blocks the rest. */
  chain(steps: Omit<Member, 'after'>[], options?: RunOptions): Running<TeamResult>;
  /** A read-only manager shares the task out and sums up. Roles, budgets and acceptances stay yours. If it gives out no work, the record is `incomplete`, and `summary` is what it said. */
  manage(
    task: string,
    workers: (Omit<Member, 'task' | 'after'> & { description?: string })[],
    options?: RunOptions,
  ): Running<TeamResult & { summary: string }>;
}
