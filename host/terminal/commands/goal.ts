import { Command } from 'commander';
import { duration, once, refuseFlags } from '../../app/commands/flags.ts';
import {
  addBudgetFlags,
  addRepairFlag,
  addSealFlags,
  budgetFrom,
  type BudgetFlags,
  type SealFlags,
} from '../../app/commands/budget-flags.ts';
import { addBoardFlags, type BoardFlags, boardOptions } from '../../app/commands/board-flags.ts';
import { loadCheck } from '../../check/definition/file.ts';
import { resumeCheck } from '../../check/run.ts';
import type { Agent } from '../../conversation/agent.ts';
import { boardsFor as goalBoards } from '../../sdk/boards.ts';
import { validateGoal, type Goal } from '../../goal/goal.ts';
import { isSettled, pursueGoal, type GoalOptions } from '../../goal/pursue.ts';
import { resumeTask } from '../../app/resume.ts';
import { findResumable } from '../../goal/resumable.ts';
import { findProjectCommands } from '../../workspace/project.ts';
import { refuse, splitWords } from '../command.ts';
import { boardsFor, conclude, parseFlags } from '../judged-run.ts';
import type { Session } from '../session.ts';

const EXAMPLE = '/goal hold 30 FPS --check camera.yaml, or /goal mend the parser --accept "npm test"';

interface Flags extends BoardFlags, SealFlags, BudgetFlags {
  accept?: string;
  check?: string;
  holdout?: string;
  acceptTimeout?: number;
}

const budgetFlags = (): Command => addBudgetFlags(addRepairFlag(new Command()));

function optionsFor(session: Session, signal: AbortSignal): GoalOptions {
  const { listener, questions: prompt } = session;
  return { signal, listener, prompt, onConversation: (conversation) => session.attend(conversation) };
}

function agentOf(session: Session): Agent {
  if (session.policy.mode === 'plan')
    refuse('In plan mode a goal could change nothing.', '/mode accept-edits, or Shift+Tab');
  return session.agent;
}

/** The intent is what stands before the first flag. */
export function parseGoal(text: string): { intent: string; flags: Flags } {
  const start = text.search(/(?<=^|\s)--[a-z]/);
  const lead = (start === -1 ? text : text.slice(0, start)).trim();
  const words = splitWords(lead);
  const command = addSealFlags(addBoardFlags(budgetFlags()))
    .option('--accept <command>', '', once)
    .option('--check <file>', '', once)
    .option('--holdout <command>', '', once)
    .option('--accept-timeout <time>', '', duration);
  const [stray] = parseFlags(command, start === -1 ? [] : splitWords(text.slice(start)), EXAMPLE).args;
  // `--accept node test.js` would be judged by `node` alone, which passes.
  if (stray !== undefined)
    refuse(`"${stray}" belongs to no flag. Say the goal first, and put a command in quotes.`, EXAMPLE);
  if (lead === '') refuse('Say what the goal is.', EXAMPLE);
  return { intent: words.length === 1 ? words.join() : lead, flags: command.opts<Flags>() };
}

/** The project's tests may say nothing of this goal, so they judge it only with the user's consent. */
async function offerTests(session: Session, signal: AbortSignal): Promise<string | undefined> {
  const { test } = findProjectCommands(session.workspace);
  if (test !== undefined) {
    const options: [string, boolean][] = [
      [`Yes: it is done when \`${test}\` passes`, true],
      ['No: the model defines its own acceptance', false],
    ];
    const agrees = await session.questions.pick("Judge this goal by the project's tests?", options, signal);
    if (agrees ?? refuse('The goal was not started.')) return test;
  }
  session.say(
    'The model will define its own acceptance. To decide it yourself, add --accept or --check.',
    'yellow',
  );
  return undefined;
}

async function start(session: Session, text: string, signal: AbortSignal): Promise<void> {
  const { intent, flags } = parseGoal(text);
  const { accept, holdout, protect, unprotect, canary, concurrency, acceptTimeout } = flags;
  const agent = agentOf(session);
  const check = flags.check === undefined ? undefined : loadCheck(flags.check.replace(/^@/, ''));
  const isNamed = (flags.devices ?? flags.label ?? flags.all) !== undefined;
  const devices = check
    ? await boardsFor(session, flags, check, signal)
    : await goalBoards(isNamed ? boardOptions(flags) : { device: flags.device ?? session.device });
  const terms = { accept, check, holdout, protect, unprotect, commandTimeoutMs: acceptTimeout };
  const goal: Goal = { intent, ...terms, devices, canary, concurrency, budget: budgetFrom(flags) };
  validateGoal(goal);
  if (!check) goal.accept ??= await offerTests(session, signal);
  conclude(session, await pursueGoal(agent, goal, optionsFor(session, signal)));
}

async function resume(session: Session, text: string, signal: AbortSignal): Promise<void> {
  const command = parseFlags(
    budgetFlags().option('--reseal'),
    splitWords(text),
    '/goal resume [ID] [--reseal]',
  );
  const flags = command.opts<BudgetFlags & { reseal?: boolean }>();
  const { id, record, entries } = findResumable(session.workspace, command.args[0]);
  if (record.kind === 'chat') refuse(`Run ${id} is a conversation.`, `/resume ${id}`);
  if (command.args.length > 1) refuse('Name one run.', '/goal resume [ID]');
  if (record.kind === 'check') refuseFlags(flags, () => true, `Run ${id} is a check`);
  else if (!isSettled(record)) session.restoreLimits(entries);
  const options = optionsFor(session, signal);
  session.feed.recall(entries);
  const ended =
    record.kind === 'check'
      ? await resumeCheck(session.workspace, id, options)
      : isSettled(record)
        ? record
        : await resumeTask(agentOf(session), id, {
            ...options,
            budget: budgetFrom(flags),
            reseal: flags.reseal,
          });
  if (ended.endedAt === record.endedAt)
    session.say('That run has ended already. Nothing was run now.', 'yellow');
  conclude(session, ended);
}

export function runGoal(session: Session, text: string, signal: AbortSignal): Promise<void> {
  // "resume the download after a drop" is an intent.
  const [, rest] = /^(?:--)?resume\b((?:\s+(?:latest|[\da-f-]{3,}))?(?:\s+--.*)?)$/is.exec(text) ?? [];
  return rest === undefined ? start(session, text, signal) : resume(session, rest, signal);
}
