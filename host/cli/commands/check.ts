import type { Command } from 'commander';
import { Exit } from '../../../shared/error.ts';
import { tryParser } from '../../app/check.ts';
import { addCheckFlags, checkCommand, type CheckFlags } from '../../app/commands/check.ts';
import { refuseFlags } from '../../app/commands/flags.ts';
import { formatLog } from '../../view/saved-log.ts';
import { checkFrontEnd } from '../checks/front-end.ts';
import { print, printJson } from '../print.ts';

const EXAMPLES = `
Examples:
  moss check --new camera.yaml --run "python3 camera.py" --deploy app --device rdk-01
  moss check camera.yaml --device rdk-01
  moss check camera.yaml --label site=lab --canary 1 --junit results.xml
  moss check camera.yaml --baseline main --threshold 5%
  moss check camera.yaml --sweep RES=320,480,640 --maximize fps
  moss check camera.yaml --all --shard 1/3
  moss check --run "python3 app.py" --deploy . --expect "fps >= 30 within 2% for 10s"
  moss check --parser tros --log launch.log

Exit status: 0 PASS, 1 FAIL, 9 INCONCLUSIVE, 10 a board is unreachable, 2 bad usage.`;

async function check(file: string | undefined, flags: CheckFlags): Promise<void> {
  if (flags.log === undefined) return checkCommand(file, flags, checkFrontEnd(flags));
  const isUseless = (name: string): boolean => !['log', 'parser', 'frame', 'json'].includes(name);
  refuseFlags(flags, isUseless, '--log only shows what a parser reads, and judges nothing');
  const summary = await tryParser(flags.log, file, { name: flags.parser, frame: flags.frame });
  if (flags.json) printJson({ version: 1, ...summary });
  else print(formatLog(summary, summary.parser));
  if (summary.matched === 0) process.exitCode = Exit.unproven;
}

export function define(command: Command): void {
  command
    .description('Deploy, run and measure on a board, and judge the figures.')
    .argument('[file]', 'a check file, in YAML or JSON');
  addCheckFlags(command).addHelpText('after', EXAMPLES).action(check);
}
