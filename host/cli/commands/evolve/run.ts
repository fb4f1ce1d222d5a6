import { realpathSync } from 'node:fs';
import type { Command } from 'commander';
import { evolve } from '../../../evolve/evolve.ts';
import { addAgentFlags, openAgent, type AgentFlags } from '../../agent-flags.ts';
import { detach, isDetached } from '../../detach.ts';
import { addEvolveFlags, evolutionFrom, type EvolveFlags } from '../../../app/commands/evolve.ts';
import { wholeNumber } from '../../../app/commands/flags.ts';
import { reportGoal } from '../../goal-report.ts';
import { viewFor } from '../../goal-run.ts';
import { interruptSignal } from '../../interrupt.ts';

const EXAMPLES = `
Examples:
  moss evolve add "Retry a dropped frame once" --accept "python3 checks/retry.py"
  moss evolve --accept "npm test" --setup "npm ci" --max-items 3

Exit status: 0 items were committed, 1 repeated failure, 9 halted for you, 130 interrupted.`;

async function run(flags: AgentFlags & EvolveFlags & { detach?: boolean; json?: boolean }): Promise<void> {
  if (flags.detach && !isDetached) return detach(realpathSync(process.cwd()), flags);
  const agent = await openAgent(flags, { mayAsk: !flags.json });
  const watched = { signal: interruptSignal(), listener: viewFor('evolve') };
  reportGoal(agent.workspace, await evolve(agent, evolutionFrom(flags), watched), flags);
}

export function define(command: Command): void {
  command.description('Build the next items, or research one. This is what "moss evolve" does.');
  addEvolveFlags(command).option('--max-items <n>', 'commits before it stops (default: 5)', wholeNumber(1));
  addAgentFlags(command.optionsGroup('Model and permissions:'))
    .optionsGroup('Options:')
    .option('--detach', 'run on in the background; "moss attach" watches it')
    .option('--json', 'print the run record')
    .addHelpText('after', EXAMPLES)
    .action(run);
}
