import { realpathSync } from 'node:fs';
import type { Command } from 'commander';
import { Exit, MossError } from '../../../shared/error.ts';
import { shellWord } from '../../../shared/text.ts';
import { handleOf } from '../../sdk/handle.ts';
import { validateGoal } from '../../goal/goal.ts';
import { findProjectCommands } from '../../workspace/project.ts';
import { addAgentFlags, openAgent } from '../agent-flags.ts';
import { askYesNo, canAsk } from '../ask.ts';
import { detach, isDetached } from '../detach.ts';
import { duration, once, refuseFlags } from '../../app/commands/flags.ts';
import {
  addBudgetFlags,
  addRepairFlag,
  addSealFlags,
  budgetFrom,
  type SealFlags,
} from '../../app/commands/budget-flags.ts';
import { reportGoal } from '../goal-report.ts';
import { resume, watchedGoal, type ResumeFlags } from '../goal-run.ts';
import { addBoardFlags, type BoardFlags, boardOptions } from '../../app/commands/board-flags.ts';
import { note } from '../print.ts';

interface Flags extends ResumeFlags, BoardFlags, SealFlags {
  accept?: string;
  check?: string;
  holdout?: string;
  acceptTimeout?: number;
  resume?: string | true;
  workflow?: string;
}

/** These are the run's terms, which a resume cannot change. */
const TERMS = [
  'accept',
  'check',
  'holdout',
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
  'devices',
  'label',
  'all',
  'canary',
  'concurrency',
] as const;

const EXAMPLES = `
Examples:
  moss goal "make the pipeline hold 30 FPS" --check camera.yaml --device rdk-01
  moss goal "create hello.txt containing MOSS_OK" --accept "grep -qx MOSS_OK hello.txt"
  moss goal "mend the parser" --accept "npm test" --holdout "node ~/hidden/parser.js"
  moss goal --workflow plan.json --detach
  moss goal --resume

Exit status: 0 PASS, 1 FAIL, 9 not proven, 10 a board is unreachable, 130 paused.`;

function refuse(message: string, next: string): never {
  throw new MossError(Exit.usage, message, { next });
}

/** The project's tests may say nothing of this goal, so they judge it only with the user's consent. */
async function offerTests(workspace: string, mayAsk: boolean): Promise<string | undefined> {
  const { test } = findProjectCommands(workspace);
  if (test !== undefined && mayAsk && (await askYesNo(`Judge this goal by \`${test}\`?`, { fallback: true })))
    return test;
  const offer = test === undefined ? '--accept or --check' : `--accept ${shellWord(test)}`;
  note(
    `No acceptance was given, so the model will define its own. To decide it yourself, add ${offer}.`,
    'yellow',
  );
  return undefined;
}

async function workflow(path: string, intent: string | undefined, flags: Flags): Promise<void> {
  const stray = NOT_FOR_PLANS.find((key) => flags[key] !== undefined);
  if (intent !== undefined || stray) {
    const what = stray ? `--${stray}` : 'intent';
    refuse(
      `A workflow takes no ${what}: its plan says what each step is, and what judges it.`,
      'Leave it out.',
    );
  }
  const { device, protect, unprotect, acceptTimeout: timeoutMs } = flags;
  const agent = handleOf(await openAgent(flags, { mayAsk: !flags.json }));
  const terms = { device, protect, unprotect, timeoutMs, budget: budgetFrom(flags) };
  reportGoal(agent.workspace, await agent.workflow(path, { ...watchedGoal('workflow'), ...terms }), flags);
}

async function goal(intent: string | undefined, flags: Flags): Promise<void> {
  if (flags.resume !== undefined) {
    if (intent !== undefined)
      refuse('A resumed goal keeps its own intent.', 'Leave it out, or start a new goal.');
    refuseFlags(flags, (name) => TERMS.includes(name), 'A resumed goal keeps its own terms');
    return resume(flags.resume === true ? undefined : flags.resume, flags);
  }
  if (flags.reseal) refuse('--reseal is for a run that is resumed.', 'moss goal --resume --reseal');
  if (flags.detach && !isDetached) return detach(realpathSync(process.cwd()), flags);
  if (flags.workflow !== undefined) return workflow(flags.workflow, intent, flags);
  if (intent === undefined)
    refuse('Say what the goal is.', 'moss goal "make the tests pass" --accept "npm test"');
  const { check, holdout, protect, unprotect, acceptTimeout: timeoutMs } = flags;
  // Otherwise `ps` would show the holdout to the model.
  if (holdout !== undefined) process.title = 'moss goal';
  // Bad usage is reported before any question is put.
  validateGoal({ intent, accept: flags.accept, holdout, protect, unprotect });
  const agent = handleOf(await openAgent(flags, { mayAsk: !flags.json }));
  const isJudged = check !== undefined || flags.accept !== undefined;
  const accept = isJudged ? flags.accept : await offerTests(agent.workspace, !flags.json && canAsk());
  const terms = { check, accept, holdout, protect, unprotect, timeoutMs, budget: budgetFrom(flags) };
  const options = { ...watchedGoal(), ...boardOptions(flags), ...terms, selfJudged: !isJudged };
  reportGoal(agent.workspace, await agent.goal(intent, options), flags);
}

export function define(command: Command): void {
  command
    .alias('run')
    .description('Work until a command, or a measurement on the board, says that it is done.')
    .argument('[intent]', 'what to reach, in your own words')
    .optionsGroup('Acceptance:')
    .option('--accept <command>', 'must exit 0', once)
    .option('--check <file>', 'must pass on the board; runs before --accept', once)
    .option('--holdout <command>', 'must exit 0 afterwards; the model never sees it', once)
    .option('--accept-timeout <time>', 'for --accept and --holdout (default: 30m)', duration);
  addSealFlags(command);
  addBoardFlags(command.optionsGroup('Boards:'));
  addBudgetFlags(addRepairFlag(command.optionsGroup('Budgets:')));
  addAgentFlags(command.optionsGroup('Model and permissions:'))
    .optionsGroup('Options:')
    .option('--workflow <plan>', 'do the steps of a plan file, in place of one goal')
    .option('--detach', 'run on in the background; "moss attach" watches it')
    .option('--resume [id]', 'go on with a paused or failed goal')
    .option('--reseal', 'with --resume: take the sealed files as they are now')
    .option('--json', 'print the run record')
    .addHelpText('after', EXAMPLES)
    .action(goal);
}
