// npm run bench:tasks -- [--only TEXT] [--scripted reference|idle] [--json] [-- FLAGS OF moss goal]
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { formatTable } from '../../host/view/table.ts';
import { configDir } from '../../host/config/folder.ts';
import { findProgram } from '../../test/support/programs.ts';
import { leaveNothing } from '../faults/rig.ts';
import { attempt, OUTCOMES, type Attempt } from './attempt.ts';
import { BOARD_TASKS } from './board.ts';
import { CODING_TASKS } from './coding.ts';
import { attemptWith } from './scripted.ts';
import type { Task } from './task.ts';

const BUDGET = ['--max-turns', '60', '--max-duration', '15m'];

const command = new Command('bench:tasks')
  .description('Gives tasks to the configured model, and has independent checkers judge the results.')
  .argument('[flags...]', 'for moss goal, after --')
  .option('--only <text>', 'the tasks whose name or kind holds this', '')
  .addOption(new Option('--scripted <kind>', 'in place of a model').choices(['reference', 'idle']))
  .option('--json', 'print every attempt')
  .parse();
const { only, scripted, json } = command.opts<{ only: string; scripted?: string; json?: boolean }>();

function withConfiguredModel(task: Task): Promise<Attempt> {
  const settings = join(configDir(), 'config.json');
  const chosen = Object.entries(process.env).filter(([name]) =>
    /^MOSS_(PROVIDER|BASE_URL|MODEL)$|_API_KEY$|_PROXY$|^AWS_|^NODE_EXTRA_CA_CERTS$/i.test(name),
  );
  function prepare(folder: string): void {
    if (existsSync(settings)) cpSync(settings, join(folder, 'config.json'));
  }
  return attempt(task, {
    variables: Object.fromEntries(chosen),
    flags: [...BUDGET, ...command.args],
    prepare,
  });
}

function rowFor(kind: string, own: Attempt[]): string[] {
  const counts = OUTCOMES.map((wanted) => own.filter(({ outcome }) => outcome === wanted).length);
  const tokens = own.reduce((sum, one) => sum + (one.tokens ?? NaN), 0);
  const seconds = own.reduce((sum, one) => sum + one.seconds, 0);
  return [kind, own.length, ...counts, Number.isNaN(tokens) ? 'unknown' : tokens, Math.round(seconds)].map(
    String,
  );
}

const tasks = [...CODING_TASKS, ...BOARD_TASKS].filter(({ name, kind }) => `${kind} ${name}`.includes(only));
const missing = [...new Set(tasks.flatMap(({ needs }) => needs))].filter((name) => !findProgram(name));
if (tasks.length === 0) command.error(`No task's name holds "${only}".`, { exitCode: 2 });
if (missing.length > 0) command.error(`Install ${missing.join(', ')} first.`, { exitCode: 2 });

leaveNothing();
const attempts: Attempt[] = [];
for (const task of tasks) {
  const one = await (scripted
    ? attemptWith(task, scripted === 'idle' ? {} : task.reference)
    : withConfiguredModel(task));
  console.error(`${one.outcome.padEnd(14)}${task.name}${one.outcome === 'solved' ? '' : `: ${one.reason}`}`);
  attempts.push(one);
}
const rows = [...new Set(tasks.map(({ kind }) => kind))].map((kind) =>
  rowFor(
    kind,
    attempts.filter((one) => one.kind === kind),
  ),
);
const table = formatTable(
  [attempts[0]?.model ?? '', 'tasks', ...OUTCOMES, 'tokens', 'seconds'],
  [...rows, rowFor('all', attempts)],
);
console.log(json ? JSON.stringify({ version: 1, attempts }, null, 2) : table);
