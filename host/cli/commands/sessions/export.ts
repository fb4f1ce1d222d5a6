import { writeFileSync } from 'node:fs';
import type { Command } from 'commander';
import { Exit, messageOf, MossError } from '../../../../shared/error.ts';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { maskedCopy } from '../../../../shared/secrets.ts';
import { harmless } from '../../../../shared/text.ts';
import { exportSession, toMarkdown } from '../../../app/sessions/exchange.ts';
import { findSession } from '../../../app/sessions/store.ts';
import { oneOf } from '../../../app/commands/flags.ts';
import { note, print } from '../../print.ts';

export function define(command: Command): void {
  command
    .description('Write a conversation as JSON, which can be imported, or as Markdown.')
    .argument('[id]', 'default: latest')
    .option(
      '--format <format>',
      'json or md (default: md for a .md file, otherwise json)',
      oneOf(['json', 'md']),
    )
    .option('-o, --output <file>', 'write this new file in place of stdout')
    .action((id: string | undefined, { format, output }: { format?: string; output?: string }) => {
      const file = maskedCopy(exportSession(findSession(currentWorkspace(), id)));
      const isMarkdown = format === undefined ? /\.md$/i.test(output ?? '') : format === 'md';
      const text = isMarkdown ? harmless(toMarkdown(file)) : JSON.stringify(file, null, 2);
      if (output === undefined) return print(text);
      try {
        writeFileSync(output, `${text}\n`, { flag: 'wx' });
      } catch (cause) {
        throw new MossError(Exit.usage, `Cannot write ${output}: ${messageOf(cause)}`, {
          next: 'Name a new file, in a folder that exists.',
          cause,
        });
      }
      note(`Wrote ${output}.`);
    });
}
