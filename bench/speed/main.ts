// npm run bench -- [PART...] [--pi COMMAND]
import { Argument, Command } from 'commander';
import { formatTable } from '../../host/view/table.ts';
import { findProgram } from '../../test/support/programs.ts';
import { leaveNothing } from '../faults/rig.ts';
import { idleMemory, measuring } from './agent.ts';
import { execAfresh, execOnOpenLink, fleetInfo, startUp } from './commands.ts';
import { copyLarge, deployLarge, deployTree } from './deploys.ts';
import { growth } from './growth.ts';
import { besideModel, manyFiles } from './store.ts';
import { openLab, type Lab } from './lab.ts';
import { largeWorkspaces, longMeasurement } from './large-work.ts';
import type { Comparison } from './timing.ts';
import { modelTurns } from './turns.ts';
import { programsOnWifi, sourceOnWifi } from './wifi.ts';

interface Part {
  needs: string[];
  measure(lab: Lab, pi: string[]): Promise<Comparison[]>;
}

const PARTS: Record<string, Part> = {
  start: { needs: [], measure: startUp },
  turns: { needs: ['pi'], measure: (_, pi) => modelTurns(pi) },
  exec: { needs: ['ssh'], measure: execAfresh },
  link: { needs: ['ssh'], measure: execOnOpenLink },
  tree: { needs: ['rsync'], measure: deployTree },
  large: { needs: ['scp'], measure: deployLarge },
  copy: { needs: ['scp'], measure: copyLarge },
  source: { needs: ['rsync', 'python3'], measure: sourceOnWifi },
  programs: { needs: ['rsync', 'g++'], measure: programsOnWifi },
  model: { needs: ['rsync', 'du'], measure: besideModel },
  many: { needs: [], measure: manyFiles },
  memory: { needs: [], measure: idleMemory },
  measuring: { needs: [], measure: measuring },
  fleet: { needs: ['ansible', 'parallel-ssh'], measure: fleetInfo },
  workspaces: { needs: [], measure: largeWorkspaces },
  samples: { needs: [], measure: longMeasurement },
  growth: { needs: [], measure: growth },
};

const command = new Command('bench')
  .description('Measures moss beside its peers, and prints medians and ratios.')
  .addArgument(new Argument('[part...]', 'default: all').choices(Object.keys(PARTS)))
  .option('--pi <command>', 'starts the pi coding agent, which needs Node 22 (default: pi)')
  .parse();
const { pi } = command.opts<{ pi?: string }>();

const holds = ({ moss, peer, target }: Comparison): boolean => moss / peer <= target;
const figure = (value: number): string =>
  String(value >= 100 ? Math.round(value) : Number(value.toPrecision(3)));

function rowOf(one: Comparison): string[] {
  const { work, peerName, unit, moss, peer, target } = one;
  const sides = [`${figure(moss)} ${unit}`, peerName, `${figure(peer)} ${unit}`];
  return [work, ...sides, figure(moss / peer), String(target), holds(one) ? '' : 'MISSED'];
}

leaveNothing();
const lab = await openLab();
const results: Comparison[] = [];
const unmeasured: string[] = [];
try {
  for (const [name, part] of Object.entries(PARTS)) {
    if (command.args.length > 0 && !command.args.includes(name)) continue;
    const missing = part.needs.filter((program) => !(program === 'pi' && pi) && !findProgram(program));
    if (missing.length > 0) unmeasured.push(`Not measured: ${name}, which needs ${missing.join(' and ')}.`);
    for (const one of missing.length > 0 ? [] : await part.measure(lab, (pi ?? 'pi').split(' '))) {
      console.error(rowOf(one).join('  '));
      results.push(one);
    }
  }
} finally {
  await lab.board.stop();
}
const table = formatTable(['WORK', 'MOSS', 'PEER', '', 'RATIO', 'TARGET', ''], results.map(rowOf));
console.log([`Node ${process.version}`, table, ...unmeasured].join('\n'));
// The sshd of a held link outlives its server, and keeps a pipe to this process open for ten more minutes.
process.exit(Number(unmeasured.length > 0 || !results.every(holds)));
