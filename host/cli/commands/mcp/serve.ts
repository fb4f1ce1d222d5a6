import { realpathSync, statSync } from 'node:fs';
import type { Command } from 'commander';
import { Exit, MossError } from '../../../../shared/error.ts';
import type { PermissionOptions } from '../../../app/agent/policy.ts';
import { addPermissionFlags } from '../../../app/commands/agent-flags.ts';
import { interruptSignal } from '../../interrupt.ts';
import { note } from '../../print.ts';
import type { OtherFrontEnds } from '../../program.ts';
import { openSettings } from '../../settings/open.ts';

const HELP = `
Examples:
  claude mcp add moss -- moss mcp serve
  codex mcp add moss -- moss mcp serve --check camera.yaml --device rdk-01`;

interface Flags extends PermissionOptions {
  workspace?: string;
  check?: string;
  device?: string;
}

function enter(folder: string): void {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new MossError(Exit.usage, `There is no folder ${folder}.`);
  process.chdir(realpathSync(folder));
}

async function serve(flags: Flags, others: OtherFrontEnds): Promise<void> {
  if (flags.workspace !== undefined) enter(flags.workspace);
  const { openClientCalls } = await import('../../../app/mcp-client/calls.ts');
  const calls = await openClientCalls(await openSettings(), flags);
  if (process.stdin.isTTY)
    note('Serving MCP on standard input and output. An agent starts this, not a person.');
  await others.serveMcp(calls, interruptSignal());
}

export function define(command: Command, others: OtherFrontEnds): void {
  command
    .description("Serve moss's devices, checks and verdicts to another agent, over stdio.")
    .option('--check <file>', "your own check, read once; any other is recorded as the model's")
    .option('--device <id>', 'the board that a call means when it names none')
    .option('--workspace <folder>', 'for a client that starts its servers elsewhere');
  addPermissionFlags(command)
    .addHelpText('after', HELP)
    .action((flags: Flags) => serve(flags, others));
}
