// npm run bench:ship [-- speed | faults] [--boards 20] [--rounds 3] [--cases 100 | --seed N...] [--lanes 2]
import { Argument, Command } from 'commander';
import { repeated, wholeNumber } from '../../host/app/commands/flags.ts';
import { formatTable } from '../../host/view/table.ts';
import { runInLanes } from '../faults/lanes.ts';
import { leaveNothing } from '../faults/rig.ts';
import { type Result, runCase, servingFleet } from './faults.ts';
import { FAULTS, planFor, titleOf } from './plan.ts';
import { besideAnsible } from './speed.ts';

const command = new Command('bench:ship')
  .description('Times a rollout beside a playbook, and strikes rollouts with seeded faults.')
  .addArgument(new Argument('[part]', 'default: both').choices(['speed', 'faults']))
  .option('--boards <n>', 'for speed', wholeNumber(2, 32), 20)
  .option('--rounds <n>', 'for speed, after one that warms up', wholeNumber(1), 3)
  .option('--cases <n>', 'the seeds from 0 on', wholeNumber(1), 100)
  .option('--seed <n>', 'only this one; repeatable', repeated)
  .option('--lanes <n>', 'fleets that are struck at once', wholeNumber(1), 2)
  .parse();
const flags = command.opts<Record<'boards' | 'rounds' | 'cases' | 'lanes', number> & { seed?: string[] }>();

async function speed(): Promise<boolean> {
  const { work, moss, peerName, peer, target } = await besideAnsible(flags.boards, flags.rounds);
  const row = [
    work,
    `${Math.round(moss)} ms`,
    peerName,
    `${Math.round(peer)} ms`,
    (moss / peer).toFixed(2),
    String(target),
  ];
  console.log(formatTable(['WORK', 'MOSS', 'PEER', '', 'RATIO', 'TARGET'], [row]));
  return moss / peer < target;
}

function rowFor(name: string, results: Result[]): string[] {
  const right = results.filter(({ problems }) => problems.length === 0);
  const atOnce = right.filter(({ codes }) => codes.length === 1).length;
  return [name, results.length, atOnce, right.length - atOnce, results.length - right.length].map(String);
}

async function faults(): Promise<boolean> {
  const seeds = flags.seed?.map(wholeNumber(0)) ?? [...Array(flags.cases).keys()];
  const results: Result[] = [];
  function onResult(result: Result): void {
    const { plan, codes, problems } = result;
    results.push(result);
    const exits = codes.map((code) => code ?? 'killed').join(', then ');
    console.error(`${problems.length > 0 ? 'WRONG' : 'ok   '} ${plan.seed} ${titleOf(plan)}: exit ${exits}`);
    for (const text of problems) console.error(text.trimEnd().replaceAll(/^/gm, '      '));
  }
  await runInLanes([...new Set(seeds)].map(planFor), {
    lanes: flags.lanes,
    start: servingFleet,
    run: runCase,
    onResult,
  });
  const rows = FAULTS.map((fault) =>
    rowFor(
      fault,
      results.filter(({ plan }) => plan.fault === fault),
    ),
  );
  console.log(
    formatTable(
      ['FAULT', 'CASES', 'RIGHT AT ONCE', 'RIGHT AFTER A RESUME', 'WRONG'],
      [...rows, rowFor('all', results)],
    ),
  );
  return results.every(({ problems }) => problems.length === 0);
}

leaveNothing();
for (const [name, part] of Object.entries({ speed, faults })) {
  if ((command.args[0] ?? name) === name && !(await part())) process.exitCode = 1;
}
