// What every stage of evolve works with: the run, its permissions, and clean copies.
import { join } from 'node:path';
import { Exit, MossError } from '../../shared/error.ts';
import type { Agent } from '../conversation/agent.ts';
import { shorten } from '../conversation/output.ts';
import { entriesOf } from '../ledger/events.ts';
import type { RunRecord } from '../ledger/record.ts';
import type { Run } from '../ledger/run.ts';
import { confinementOf, type Limits } from '../policy/policy.ts';
import { exhaustion } from '../goal/budget.ts';
import { worktreeOf } from '../goal/child/worktree.ts';
import { DEFAULT_COMMAND_TIMEOUT_MS, type Budget, type Goal } from '../goal/goal.ts';
import type { GoalOptions } from '../goal/pursue.ts';
import { LOOKING_TOOLS, toolsIn } from '../policy/tools.ts';
import { describeEnd, ShellSession } from '../tools/shell/session.ts';
import type { Item } from './backlog.ts';
import type { Branch } from './branch.ts';
import { Copy } from './copy.ts';
import type { Baseline } from './machine.ts';

const CONFINEMENTS = { offline: 'offline', online: 'workspace-write', off: 'none' } as const;
export type Sandbox = keyof typeof CONFINEMENTS;

/** No board, MCP server or further lane: each could escape the sandbox or bypass the controller. */
export const RESEARCH_TOOLS = [...LOOKING_TOOLS, ...toolsIn('shell', 'knowledge')];
const LANE_TOOLS = [...RESEARCH_TOOLS, ...toolsIn('edit', 'jobs'), 'task_blocked'];

export interface EvolveContext extends Pick<Goal, 'protect' | 'unprotect' | 'commandTimeoutMs'> {
  agent: Agent;
  run: Run;
  options: GoalOptions;
  branch: Branch;
  accept: string;
  setup: string | undefined;
  sandbox: Sandbox;
  budget: Budget;
  /** Files that the setup and the acceptance leave in a clean copy. They are never committed. */
  litter: string[];
}

export function laneLimits({ sandbox }: EvolveContext): Limits {
  return { confinement: CONFINEMENTS[sandbox], tools: LANE_TOOLS, deny: ['exec(git push *)'] };
}

export function tell({ run }: EvolveContext, text: string): void {
  run.append({ type: 'notice', text });
}

/** A child's name that this run has not used, so that the child is fresh. */
export function freshName({ run }: EvolveContext, stem: string): string {
  const taken = entriesOf(run.entries, 'child_enrolled').filter(({ name }) => name.startsWith(`${stem}-`));
  return `${stem}-${taken.length + 1}`;
}

/** A comment or a newline in one command must not swallow what joins it to the other. */
function both(first: string, second: string): string {
  const enclosed = (command: string): string =>
    /[#\n]/.test(command) ? `(\n${command}\n)` : `( ${command} )`;
  return `${enclosed(first)} && ${enclosed(second)}`;
}

export function goalFor(context: EvolveContext, intent: string, item?: Item): Goal {
  const { accept, protect, unprotect = [], commandTimeoutMs } = context;
  return {
    intent,
    accept: item?.accept === undefined ? accept : both(accept, item.accept),
    protect,
    unprotect: [...unprotect, ...(item?.unprotect ?? [])],
    commandTimeoutMs,
    // Evolve has each commit reviewed at a gate of its own.
    review: false,
  };
}

export function refuseIfSpent({ run, budget, options }: EvolveContext): void {
  options.signal.throwIfAborted();
  const spent = exhaustion({ ...budget, maxTurns: undefined }, run.record);
  if (spent) throw new MossError(Exit.unproven, spent.reason);
}

/** A pause, a spent budget or a provider's failure is no fault of the item's, and ends the run. */
export function refuseIfCutShort(context: EvolveContext, { exitCode, reason }: RunRecord): void {
  refuseIfSpent(context);
  if (exitCode !== null && exitCode > Exit.failed && exitCode !== Exit.unproven)
    throw new MossError(exitCode, reason);
}

async function setUp(
  { agent, run, options, commandTimeoutMs }: EvolveContext,
  command: string,
  copy: Copy,
): Promise<void> {
  const { signal } = options;
  run.announce({ type: 'progress', text: `Running ${command}` });
  const shell = new ShellSession();
  const place = { workspace: copy.folder, confinement: confinementOf(agent.policy) };
  const timeoutMs = commandTimeoutMs ?? DEFAULT_COMMAND_TIMEOUT_MS;
  const result = await shell
    .start(command, place, { signal, timeoutMs, role: 'task' })
    .finally(() => shell.close());
  signal.throwIfAborted();
  if (result.exitCode === 0) return;
  const message = `The setup \`${command}\` failed: ${describeEnd(result)}. ${result.failedLine ?? ''}\n${shorten(result.output, 2000)}`;
  throw new MossError(Exit.unproven, message.trimEnd());
}

/** A copy of the base. The setup has network access, so it runs only on the user's commit, never on a model's code. */
export async function openCopy(
  context: EvolveContext,
  name: string,
  baseline: Baseline,
  setup?: string,
): Promise<Copy> {
  const { run, branch } = context;
  const copy = new Copy(branch.repository, join(worktreeOf(run.workspace, run.id), name));
  try {
    await copy.create(branch.name, baseline.base);
    if (setup !== undefined) {
      await copy.checkOut(baseline.head);
      await setUp(context, setup, copy);
    }
    await copy.checkOut(baseline.base);
    return copy;
  } catch (error) {
    copy.delete();
    throw error;
  }
}

/** For work that leaves nothing worth keeping. */
export async function inCopy<T>(opening: Promise<Copy>, work: (copy: Copy) => Promise<T>): Promise<T> {
  const copy = await opening;
  return work(copy).finally(() => copy.delete());
}
