import { text } from 'node:stream/consumers';
import { type Command, Option } from 'commander';
import { shellWord } from '../../../shared/text.ts';
import { PROVIDER_NAMES, THINKING_LEVELS, setUpModel } from '../../app/settings/setup.ts';
import { askYesNo, canAsk, askLine, askSecret } from '../ask.ts';
import { wholeNumber } from '../../app/commands/flags.ts';
import { note, print, warn } from '../print.ts';

interface Options {
  profile?: string;
  apiKeyStdin?: boolean;
  test?: boolean;
}

const EXAMPLES = `
Examples:
  moss setup
  moss setup --provider deepseek --api-key-stdin --test < key.txt
  moss setup --provider anthropic --api-key-env WORK_KEY --profile work
  moss setup --base-url http://localhost:8080/v1 --model qwen3 --context-window 32768`;

async function setup({ profile: name, apiKeyStdin, test, ...values }: Options): Promise<void> {
  const apiKey = apiKeyStdin ? await text(process.stdin) : undefined;
  const { path, keptAs, overriding, missingKey } = await setUpModel(
    { values, apiKey, name, test },
    {
      questions: canAsk()
        ? { line: askLine, secret: askSecret, confirm: askYesNo, tell: note, warn }
        : undefined,
      tell: note,
      onTested: ({ callsTools, summary }) => note(summary, callsTools ? 'green' : 'yellow'),
    },
  );
  print(`Saved ${name === undefined ? 'the default model' : `the profile ${shellWord(name)}`} in ${path}`);
  if (keptAs) note(`The earlier default is kept as a profile: moss -m ${keptAs}`);
  if (overriding.length > 0) warn(`Set in this shell, and stronger than the file: ${overriding.join(', ')}.`);
  if (missingKey) warn(`${missingKey.message} ${missingKey.next}`);
  else note(`Next: moss${name === undefined ? '' : ` -m ${shellWord(name)}`} "what is in this folder?"`);
}

export function define(command: Command): void {
  command
    .description('Choose a model and store its key. It asks for what the flags leave open.')
    .option('--provider <name>', PROVIDER_NAMES.join(', '))
    .option('--base-url <url>', "the provider's address")
    .option('-m, --model <name>', "the model (default: the provider's usual one)")
    .option('--api-key-stdin', 'read the key from standard input, and store it')
    .addOption(
      new Option(
        '--api-key-env <variable>',
        'store no key: read it from this variable at each run',
      ).conflicts('apiKeyStdin'),
    )
    .option('--region <region>', 'the AWS region, for bedrock')
    .option('--thinking <level>', THINKING_LEVELS.join(', '))
    .option('--context-window <tokens>', "the model's limit, where moss does not know it", wholeNumber(1))
    .option('--profile <name>', 'save it under this name, and leave the default as it is')
    .option('--test', 'send one small request first, and save only if it is answered')
    .option('--no-test', 'do not offer to send one')
    .addHelpText('after', EXAMPLES)
    .action(setup);
}
