// npm run bench:board -- [PART...] [--image FOLDER] [--runs N] [--seconds N]
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { Argument, Command } from 'commander';
import { formatTable } from '../../host/view/table.ts';
import { leaveNothing } from '../faults/rig.ts';
import type { Finding } from './camera.ts';
import { bootMachine, type Machine } from './machine.ts';
import { services } from './services.ts';
import { sharing } from './sharing.ts';
import { cost, healthy, stalling, type Size } from './stamps.ts';
import { clockStep, logouts, reboots } from './upsets.ts';

const PARTS: Record<string, (machine: Machine, size: Size) => Promise<Finding[]>> = {
  cost,
  healthy,
  stall: stalling,
  clock: clockStep,
  logout: logouts,
  reboot: reboots,
  sharing,
  service: services,
};

const command = new Command('bench:board')
  .description('Boots a slow arm64 board under qemu, and holds checks on it to their targets.')
  .addArgument(new Argument('[part...]', 'default: all').choices(Object.keys(PARTS)))
  .option('--image <folder>', 'is built unless it is there', join(homedir(), '.cache/moss-bench-board'))
  .option('--runs <count>', 'of the healthy loop, and of the one that stalls', Number, 10)
  .option('--seconds <count>', 'that each of those is measured for', Number, 60)
  .parse();
const { image, ...size } = command.opts<Size & { image: string }>();

leaveNothing();
const machine = await bootMachine(resolve(image));
const findings: Finding[] = [];
for (const [name, part] of Object.entries(PARTS)) {
  if (command.args.length > 0 && !command.args.includes(name)) continue;
  console.error(name);
  findings.push(...(await part(machine, size)));
}
const rows = findings.map(({ what, found, target, holds }) => [what, target, holds ? '' : 'MISSED', found]);
console.log(formatTable(['WHAT', 'TARGET', '', 'FOUND'], rows));
process.exit(Number(!findings.every(({ holds }) => holds)));
