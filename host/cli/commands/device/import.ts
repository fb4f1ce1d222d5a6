import { createReadStream } from 'node:fs';
import type { Command } from 'commander';
import { Exit, messageOf, MossError } from '../../../../shared/error.ts';
import { decodeText } from '../../../../shared/text.ts';
import { importDevices, type ImportOptions } from '../../../app/device/import.ts';
import { refreshSshConfig } from '../../../app/device/ssh-config.ts';
import { repeated } from '../../../app/commands/flags.ts';
import { print, printJson, warn } from '../../print.ts';
import { type Cell, formatTable } from '../../../view/table.ts';

const LARGEST_BYTES = 64 * 1024 * 1024;

const EXAMPLES = `
Examples:
  ansible-inventory -i hosts.ini --list | moss device import -
  moss device import .moss/devices.json --label site=lab`;

/** A stream, because the file may be a pipe. */
async function read(file: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    const source: AsyncIterable<Buffer> = file === '-' ? process.stdin : createReadStream(file);
    for await (const chunk of source) {
      if ((size += chunk.length) > LARGEST_BYTES) throw new Error('it is larger than 64 MiB');
      chunks.push(chunk);
    }
  } catch (error) {
    throw new MossError(Exit.usage, `Cannot import ${file}: ${messageOf(error)}.`, {
      next: 'moss device import --help',
    });
  }
  return decodeText(Buffer.concat(chunks));
}

async function importFile(file: string, flags: ImportOptions & { json?: boolean }): Promise<void> {
  const devices = await importDevices(await read(file), file === '-' ? 'the standard input' : file, flags);
  await refreshSshConfig({ warn });
  if (devices.some(({ result }) => result === 'invalid')) process.exitCode = Exit.usage;
  if (flags.json) return printJson({ devices });
  const rows = devices.map(({ id, result, address = '', notes }): Cell[] => [
    id,
    { text: result, style: result === 'invalid' ? 'red' : result === 'skipped' ? 'yellow' : 'green' },
    address,
    notes.join('; '),
  ]);
  print(formatTable(['ID', 'RESULT', 'ADDRESS', 'NOTE'], rows));
}

export function define(command: Command): void {
  command
    .description("Register the boards of an Ansible inventory, or of Moss's .moss/devices.json.")
    .argument('<file>', 'the JSON file, or - for standard input')
    .option('--label <k=v>', 'a label for each of them; repeatable', repeated)
    .option('--replace', 'change devices that are already registered')
    .option('--json', 'print the outcome as JSON')
    .addHelpText('after', EXAMPLES)
    .action(importFile);
}
