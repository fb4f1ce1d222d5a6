import { type Command, Option } from 'commander';
import { Exit, MossError } from '../../../shared/error.ts';
import { complete, SCRIPTS } from '../help/completion.ts';
import { print } from '../print.ts';
import { loadProgram, type OtherFrontEnds } from '../program.ts';

const EXAMPLES = `
Examples:
  echo 'eval "$(moss completion bash)"' >> ~/.bashrc
  echo 'eval "$(moss completion zsh)"' >> ~/.zshrc      (after compinit)
  moss completion fish > ~/.config/fish/completions/moss.fish`;

async function printCandidates(words: string[], others: OtherFrontEnds): Promise<void> {
  // Once the first word is whole, only its branch of the tree is needed.
  const program = await loadProgram([...words.slice(0, -1).slice(0, 1), '--help'], others);
  for (const { word, description } of complete(program, words)) {
    print(description ? `${word}\t${description.split(/\.\s|\.$|\n/)[0]}` : word);
  }
}

function printScript(shell = ''): void {
  const script = new Map(Object.entries(SCRIPTS)).get(shell.toLowerCase());
  if (!script)
    throw new MossError(Exit.usage, 'Name the shell: bash, zsh or fish.', { next: 'moss completion --help' });
  print(script);
}

export function define(command: Command, others: OtherFrontEnds): void {
  command
    .description(
      'Print the script that completes commands, flags, boards, run ids and settings in your shell.',
    )
    .argument('[shell]', 'bash, zsh or fish')
    .addOption(new Option('--words', 'what the scripts call').hideHelp())
    .allowExcessArguments()
    .addHelpText('after', EXAMPLES)
    .action((name: string | undefined, options: { words?: boolean }) =>
      options.words ? printCandidates(command.args, others) : printScript(name),
    );
}
