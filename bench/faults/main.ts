// npm run bench:faults [-- SEED...] [--rounds 3] [--only TEXT] [--lanes 3] [--verbose]
import { parseArgs } from 'node:util';
import { wholeNumber } from '../../host/app/commands/flags.ts';
import { formatTable } from '../../host/view/table.ts';
import { runCase, type Result } from './case.ts';
import { runInLanes } from './lanes.ts';
import { verdictOf } from './oracles.ts';
import { planFor, seedsOf, titleOf } from './plan.ts';
import { leaveNothing, startRig } from './rig.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: 'string', default: '3' },
    only: { type: 'string', default: '' },
    lanes: { type: 'string', default: '3' },
    verbose: { type: 'boolean', default: false },
  },
});

function show({ plan, answers, problems }: Result): void {
  const codes = answers.map(({ code }) => code ?? 'killed').join(', then ');
  console.error(`${problems.length > 0 ? 'WRONG' : 'ok   '} ${plan.seed} ${titleOf(plan)}: exit ${codes}`);
  const said =
    problems.length > 0 || values.verbose ? answers.map(({ stdout, stderr }) => stderr + stdout) : [];
  for (const text of [...problems, ...said]) console.error(text.trimEnd().replaceAll(/^/gm, '      '));
}

function rowFor(name: string, results: Result[]): string[] {
  const right = results.filter(({ problems }) => problems.length === 0);
  const atOnce = right.filter(({ answers }) => verdictOf(answers[0]?.code ?? null)).length;
  return [name, results.length, atOnce, right.length - atOnce, results.length - right.length].map(String);
}

function summaryOf(results: Result[]): string {
  const rows = [...new Set(seedsOf(1).map((seed) => planFor(seed).fault))].map((fault) =>
    rowFor(
      fault,
      results.filter(({ plan }) => plan.fault === fault),
    ),
  );
  const header = ['FAULT', 'CASES', 'RIGHT AT ONCE', 'NO VERDICT, THEN RIGHT', 'WRONG'];
  return formatTable(header, [...rows.filter(([, cases]) => cases !== '0'), rowFor('all', results)]);
}

const everySeed = seedsOf(wholeNumber(1)(values.rounds));
const plans = (positionals.length > 0 ? positionals.map(wholeNumber(0)) : everySeed)
  .map(planFor)
  .filter((plan) => titleOf(plan).includes(values.only));
const results: Result[] = [];
leaveNothing();
await runInLanes(plans, {
  lanes: wholeNumber(1)(values.lanes),
  start: startRig,
  run: runCase,
  onResult(result) {
    results.push(result);
    show(result);
  },
});
console.log(summaryOf(results));
process.exitCode = Number(results.length === 0 || results.some(({ problems }) => problems.length > 0));
