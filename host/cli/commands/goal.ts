import type { Command } from 'commander';
import { addGoalFlags, goalCommand, type GoalFlags } from '../../app/commands/goal.ts';
import { goalFrontEnd } from '../goals/front-end.ts';

const EXAMPLES = `
Examples:
  moss goal "make the pipeline hold 30 FPS" --check camera.yaml --device rdk-01
  moss goal "speed up the detector" --check camera.yaml --maximize fps --max-attempts 6
  moss goal "create hello.txt containing MOSS_OK" --accept "grep -qx MOSS_OK hello.txt"
  moss goal "mend the parser" --accept "npm test" --holdout "node ~/hidden/parser.js"
  moss goal --workflow plan.json --detach
  moss goal --resume

Exit status: 0 PASS, 1 FAIL, 9 not proven, 10 a board is unreachable, 130 paused.`;

function goal(intent: string | undefined, flags: GoalFlags): Promise<void> {
  // Otherwise `ps` would show the holdout to the model.
  if (flags.holdout !== undefined) process.title = 'moss goal';
  return goalCommand(intent, flags, goalFrontEnd(flags));
}

export function define(command: Command): void {
  command
    .alias('run')
    .description('Work until a command, or a measurement on the board, says that it is done.')
    .argument('[intent]', 'what to reach, in your own words');
  addGoalFlags(command).addHelpText('after', EXAMPLES).action(goal);
}
