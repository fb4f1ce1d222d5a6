// `moss goal` and /goal, and the resumption of whatever they began.
import type { Command } from 'commander';
import { refuse } from '../../../shared/error.ts';
import { shellWord } from '../../../shared/text.ts';
import { type LoopWait, validateGoal } from '../../goal/goal.ts';
import { isSettled } from '../../goal/pursue.ts';
import { findResumable } from '../../goal/resumable.ts';
import { resumeCommand as nextCommand } from '../../ledger/fold.ts';
import { attachingFrom } from '../chat/typed-intent.ts';
import { goal, workflow } from '../goal.ts';
import { resumeTask } from '../resume.ts';
import { addAgentFlags, type AgentFlags } from './agent-flags.ts';
import { addBoardFlags, type BoardFlags, boardChoice } from './board-flags.ts';
import { addBudgetFlags, addRepairFlag, addReviewFlag, addSealFlags, budgetFrom } from './budget-flags.ts';
import type { BudgetFlags, SealFlags } from './budget-flags.ts';
import { duration, once, refuseFlags } from './flags.ts';
import type { GoalFrontEnd } from './front-end.ts';

export interface ResumeFlags extends AgentFlags, BudgetFlags {
  reseal?: boolean;
  detach?: boolean;
  json?: boolean;
}

export interface GoalFlags extends ResumeFlags, BoardFlags, SealFlags {
  accept?: string;
  check?: string;
  holdout?: string;
  maximize?: string;
  minimize?: string;
  acceptTimeout?: number;
  resume?: string | true;
  workflow?: string;
  /** Set by `moss loop`. */
  loop?: LoopWait;
}

/** These are the run's terms, which a resume cannot change. */
const TERMS = [
  'accept',
  'check',
  'holdout',
  'maximize',
  'minimize',
  'protect',
  'unprotect',
  'device',
  'devices',
  'label',
  'all',
  'workflow',
  'acceptTimeout',
  'canary',
  'concurrency',
];

/** A plan says these for each step, or has no place for them. */
const NOT_FOR_PLANS = [
  'accept',
  'check',
  'holdout',
  'maximize',
  'minimize',
  'devices',
  'label',
  'all',
  'canary',
  'concurrency',
] as const;

export function addGoalFlags(command: Command): Command {
  command
    .optionsGroup('Acceptance:')
    .option('--accept <command>', 'must exit 0', once)
    .option('--check <file>', 'must pass on the board; runs before --accept', once)
    .option('--holdout <command>', 'must exit 0 afterwards; the model never sees it', once)
    .option(
      '--maximize <metric>',
      'keep only the attempts that raise this figure of the check, such as fps',
      once,
    )
    .option('--minimize <metric>', 'or that lower it, such as latency.p99', once)
    .option('--accept-timeout <time>', 'for --accept and --holdout (default: 30m)', duration);
  addReviewFlag(addSealFlags(command));
  addBoardFlags(command.optionsGroup('Boards:'));
  addBudgetFlags(addRepairFlag(command.optionsGroup('Budgets:')));
  return addAgentFlags(command.optionsGroup('Model and permissions:'))
    .optionsGroup('Options:')
    .option('--workflow <plan>', 'do the steps of a plan file, in place of one goal')
    .option('--detach', 'run on in the background; "moss attach" watches it')
    .option('--resume [id]', 'go on with a paused or failed goal')
    .option('--reseal', 'with --resume: take the sealed files as they are now')
    .option('--json', 'print the run record');
}

/** The project's tests may say nothing of this goal, so they judge it only with the user's consent. */
async function offerTests(tests: string | undefined, front: GoalFrontEnd): Promise<string | undefined> {
  if (tests !== undefined && (await front.offerTests(tests))) return tests;
  const offer = tests === undefined ? '--accept or --check' : `--accept ${shellWord(tests)}`;
  front.note(
    `No acceptance was given, so the model will define its own. To decide it yourself, add ${offer}.`,
    'yellow',
  );
  return undefined;
}

const endedAlready = (id: string): string =>
  `Run ${id} has ended already. This is its verdict from then; nothing was run now.`;

export async function resumeCommand(
  reference: string | undefined,
  flags: ResumeFlags,
  front: GoalFrontEnd,
): Promise<void> {
  const { workspace, onConversation } = front;
  const { id, record, entries } = findResumable(workspace, reference);
  if (record.kind === 'chat') refuse(`Run ${id} is a conversation, not a task.`, `moss --resume ${id}`);
  if (record.kind === 'review' || record.kind === 'evolve')
    refuse(`Run ${id} is not resumed, but begun again.`, nextCommand(record));
  if (record.kind === 'mcp')
    refuse(
      `Run ${id} holds another agent's calls, which only that agent can go on with.`,
      `moss runs show ${id}`,
    );
  if (record.kind === 'check' || record.kind === 'ship') {
    const isCheck = record.kind === 'check';
    refuseFlags(
      flags,
      (name) => !['json', 'resume', 'review'].includes(name),
      `Run ${id} is a ${isCheck ? 'check' : 'shipment'}`,
    );
    const resume = isCheck
      ? (await import('../check.ts')).resumeCheck
      : (await import('../ship.ts')).resumeShipment;
    const ended = await resume({ workspace, id }, front.watch(record.kind, entries));
    if (ended.verdict !== null && ended.endedAt === record.endedAt) front.note(endedAlready(id), 'yellow');
    return front.conclude(ended);
  }
  if (isSettled(record)) {
    front.note(endedAlready(id), 'yellow');
    return front.conclude(record);
  }
  if (flags.detach && front.detach) return front.detach();
  const agent = await front.agent(entries);
  const input = { agent, id, budget: budgetFrom(flags), reseal: flags.reseal, onConversation };
  await front.conclude(await resumeTask(input, front.watch(record.kind, entries)));
}

export async function goalCommand(
  intent: string | undefined,
  flags: GoalFlags,
  front: GoalFrontEnd,
): Promise<void> {
  if (flags.resume !== undefined) {
    if (intent !== undefined)
      refuse('A resumed goal keeps its own intent.', 'Leave it out, or start a new goal.');
    refuseFlags(flags, (name) => TERMS.includes(name), 'A resumed goal keeps its own terms');
    if (flags.review === false)
      refuse(
        'A resumed goal keeps its own terms, so it takes no --no-review.',
        'Leave it out, or start a new goal.',
      );
    return resumeCommand(flags.resume === true ? undefined : flags.resume, flags, front);
  }
  if (flags.reseal) refuse('--reseal is for a run that is resumed.', 'moss goal --resume --reseal');
  if (flags.detach && front.detach) return front.detach();
  const { check, accept, holdout, protect, unprotect, loop, acceptTimeout: commandTimeoutMs } = flags;
  const { defaultDevice, onConversation } = front;
  const terms = {
    protect,
    unprotect,
    commandTimeoutMs,
    review: flags.review,
    budget: budgetFrom(flags),
    onConversation,
  };
  if (flags.workflow !== undefined) {
    const stray = NOT_FOR_PLANS.find((key) => flags[key] !== undefined);
    if (intent !== undefined || stray) {
      const why = 'its plan says what each step is, and what judges it';
      refuse(`A workflow takes no ${stray ? `--${stray}` : 'intent'}: ${why}.`, 'Leave it out.');
    }
    const input = { agent: await front.agent(), plan: flags.workflow, device: flags.device, ...terms };
    return front.conclude(await workflow(input, front.watch('workflow')));
  }
  if (intent === undefined)
    refuse('Say what the goal is.', 'moss goal "make the tests pass" --accept "npm test"');
  // Bad usage is reported before any question is put.
  validateGoal({ intent, accept, holdout, protect, unprotect });
  const agent = await front.agent();
  const whenUnjudged = (tests?: string): Promise<string | undefined> => offerTests(tests, front);
  const judges = { check, accept, holdout, whenUnjudged, maximize: flags.maximize, minimize: flags.minimize };
  const input = { agent, intent, loop, ...judges, ...terms, ...boardChoice(flags), defaultDevice };
  input.onConversation = attachingFrom(intent, onConversation);
  await front.conclude(await goal(input, front.watch('task')));
}
