// The flags that choose among a workspace's runs.
import { type Command, InvalidArgumentError } from 'commander';
import { RUN_KINDS, RUN_STATUSES } from '../../app/runs/list.ts';
import type { RunFilter } from '../../ledger/store.ts';
import { duration, wholeNumber } from '../../app/commands/flags.ts';

function listOf<Word extends string>(words: readonly Word[]): (text: string, earlier?: Word[]) => Word[] {
  return (text, earlier = []) => [
    ...earlier,
    ...text.split(',').map((typed) => {
      const word = words.find((known) => known === typed.trim().toLowerCase());
      if (word === undefined) throw new InvalidArgumentError(`It must be among ${words.join(', ')}.`);
      return word;
    }),
  ];
}

export function addKindFlags(command: Command): Command {
  return command
    .option('--kind <kinds>', `only these kinds: ${RUN_KINDS.join(', ')}`, listOf(RUN_KINDS))
    .option(
      '--status <statuses>',
      'only these statuses, such as verify_failed,blocked',
      listOf(RUN_STATUSES),
    );
}

/** The values of these flags are a RunFilter. */
export function addRunFilterFlags(command: Command): Command {
  return addRunWindowFlags(addKindFlags(command));
}

export function addRunWindowFlags(command: Command): Command {
  return command
    .option(
      '--since <time>',
      'only runs that started within this time, such as 7d',
      (text) => Date.now() - duration(text),
    )
    .option('--limit <n>', 'only the newest N', wholeNumber(1));
}

export type RunFilterFlags = Pick<RunFilter, 'kind' | 'status' | 'since' | 'limit'>;
