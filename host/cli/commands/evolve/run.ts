import type { Command } from 'commander';
import { addEvolveFlags, evolveCommand, type EvolveFlags } from '../../../app/commands/evolve.ts';
import { goalFrontEnd } from '../../goals/front-end.ts';

const EXAMPLES = `
Examples:
  moss evolve add "Retry a dropped frame once" --accept "python3 checks/retry.py"
  moss evolve --accept "npm test" --setup "npm ci" --max-items 3

Exit status: 0 items were committed, 1 repeated failure, 9 halted for you, 130 interrupted.`;

export function define(command: Command): void {
  addEvolveFlags(
    command.description('Build the next items, or research one. This is what "moss evolve" does.'),
  )
    .addHelpText('after', EXAMPLES)
    .action((flags: EvolveFlags) => evolveCommand(flags, goalFrontEnd(flags)));
}
