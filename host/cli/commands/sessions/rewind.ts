import { Option, type Command } from 'commander';
import { Exit } from '../../../../shared/error.ts';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { harmless } from '../../../../shared/text.ts';
import type { Restored } from '../../../conversation/checkpoint/restore.ts';
import { rewind, undoRewind, type RewindOptions } from '../../../app/sessions/rewind.ts';
import type { Doubt } from '../../../ledger/events/conversation.ts';
import type { Run } from '../../../ledger/run.ts';
import { rewindSession } from '../../../app/chat/rewind.ts';
import { askYesNo, canAsk } from '../../ask.ts';
import { formatRestored } from '../../../view/restored.ts';
import { oneLine } from '../../../view/line.ts';
import { wholeNumber } from '../../../app/commands/flags.ts';
import { note, print, printJson } from '../../print.ts';

type Flags = RewindOptions & { undo?: boolean; force?: boolean; json?: boolean };

function ask(doubts: Doubt[]): Promise<boolean> {
  for (const { path, reason } of doubts) note(harmless(`${path}: ${reason}`));
  return askYesNo('Overwrite or delete these too?', {});
}

export function define(command: Command): void {
  command
    .description(
      'Take back a prompt and all that followed: the messages, and the files that the model changed.',
    )
    .argument('[id]', 'default: latest')
    .option(
      '--to <n>',
      'go back to before prompt n, as `sessions show` numbers them (default: the last)',
      wholeNumber(1),
    )
    .option('--keep-files', 'rewind the messages only')
    .addOption(
      new Option('--undo', 'return to the moment before the last rewind').conflicts(['to', 'keepFiles']),
    )
    .option('--force', 'also overwrite or delete files that may hold your own work')
    .option('--json', 'print JSON')
    .action(async (reference: string | undefined, flags: Flags) => {
      const confirm = async (doubts: Doubt[]): Promise<boolean> => flags.force ?? (canAsk() && ask(doubts));
      const work = (run: Run): Promise<Restored & { prompt?: string }> =>
        flags.undo ? undoRewind(run, { confirm }) : rewind(run, { ...flags, confirm });
      const result = await rewindSession(currentWorkspace(), reference, work);
      if (result.left.length > 0) process.exitCode = Exit.unproven;
      if (flags.json) return printJson({ version: 1, ...result });
      print(
        result.prompt === undefined
          ? 'Undid the last rewind.'
          : `Rewound to before "${oneLine(result.prompt, 60)}".`,
      );
      for (const line of formatRestored(result)) print(line);
      note(`To take this back: moss sessions rewind ${result.id} --undo`, 'dim');
    });
}
