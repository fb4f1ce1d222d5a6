import { realpathSync, statSync } from 'node:fs';
import type { Command } from 'commander';
import { Exit, MossError } from '../../../../shared/error.ts';
import { keepDeviceSecrets } from '../../../device/registry/registry.ts';
import { selectDevices } from '../../../device/registry/select.ts';
import { type PermissionOptions, policyFor } from '../../../app/agent/policy.ts';
import { addPermissionFlags } from '../../../app/commands/agent-flags.ts';
import { interruptSignal } from '../../interrupt.ts';
import { note } from '../../print.ts';
import { openSettings } from '../../settings.ts';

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

async function serve(flags: Flags): Promise<void> {
  if (flags.workspace !== undefined) enter(flags.workspace);
  const policy = policyFor(await openSettings(), flags);
  keepDeviceSecrets();
  const [device] = flags.device === undefined ? [] : await selectDevices({ device: flags.device });
  const { loadCheck } = await import('../../../check/definition/file.ts');
  const check = flags.check === undefined ? undefined : loadCheck(flags.check);
  const { serveMcp } = await import('../../../serve/mcp.ts');
  if (process.stdin.isTTY)
    note('Serving MCP on standard input and output. An agent starts this, not a person.');
  await serveMcp({ policy, device, check, signal: interruptSignal() });
}

export function define(command: Command): void {
  command
    .description("Serve moss's devices, checks and verdicts to another agent, over stdio.")
    .option('--check <file>', "your own check, read once; any other is recorded as the model's")
    .option('--device <id>', 'the board that a call means when it names none')
    .option('--workspace <folder>', 'for a client that starts its servers elsewhere');
  addPermissionFlags(command).addHelpText('after', HELP).action(serve);
}
