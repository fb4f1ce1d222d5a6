import { Option, type Command } from 'commander';
import { Exit, MossError } from '../../../shared/error.ts';
import { nearest } from '../../../shared/spelling.ts';
import { shellWord } from '../../../shared/text.ts';
import { addAgentFlags } from '../agent-flags.ts';
import { once, oneOf, wholeNumber } from '../flags.ts';
import { OUTPUT_FORMATS } from '../headless-output.ts';
import { answerOnce, type ChatFlags } from '../headless.ts';
import { commandNames } from '../program.ts';

const EXAMPLES = `
Examples:
  moss setup                                     choose a model, once
  moss                                           talk, and watch goals and checks
  moss "why does the build fail?"                one answer
  git diff | moss -p "review this"               headless, with piped input
  moss -p "fix the parser" --accept "npm test"   done only when the command passes
  moss --continue "now add a test"               go on with the last conversation
  moss device add rdk-01 HOST --user sunrise     register a board
  moss check camera.yaml --device rdk-01         measure on the board; needs no model
  moss goal "hold 30 FPS" --check camera.yaml    work until the board's figures pass

The last line of an answer starts with Completed: (exit 0), Verify failed: (1), or
Unverified:, Blocked: or Incomplete: (9, or the provider's code).`;

/** A slip of the finger must not cost tokens, or set a model to work on a command line. */
function refuseMistypedCommand(words: string[]): void {
  const [first = '', ...rest] = words;
  const meant = /^[a-z-]+$/i.test(first) ? nearest(first, commandNames()) : undefined;
  if (meant === undefined) return;
  const problem =
    meant === first
      ? `"${first}" is a command, so it goes before the flags.`
      : `There is no command "${first}". Did you mean "${meant}"?`;
  throw new MossError(Exit.usage, problem, {
    next: `moss ${[meant, ...rest].map(shellWord).join(' ')}, or to ask the model: moss -p ${shellWord(words.join(' '))}`,
  });
}

/** Off a terminal, `--resume` with no prompt finishes the interrupted work, as a script expects. */
function isInteractive(words: string[], flags: ChatFlags): boolean {
  const { print, json, outputFormat, accept } = flags;
  if (words.length > 0 || [print, json, outputFormat, accept].some((flag) => flag !== undefined))
    return false;
  return process.stdin.isTTY || !(flags.continue ?? flags.resume);
}

export function define(command: Command): void {
  command
    .description('A terminal agent that is done when a command, or the board, says so.')
    .argument('[prompt...]', 'what to ask or have done')
    .option('-p, --print', 'headless: answer once, and never ask anything')
    .option('--accept <command>', 'keep working until this command exits 0', once)
    .option('--output-format <format>', `${OUTPUT_FORMATS.join(', ')} (default: text)`, oneOf(OUTPUT_FORMATS))
    .addOption(new Option('--json', 'the same as --output-format json').conflicts('outputFormat'))
    .addOption(
      new Option('-c, --continue', 'go on with the last conversation').conflicts(['resume', 'accept']),
    )
    .addOption(new Option('-r, --resume [id]', 'go on with a saved conversation').conflicts('accept'))
    .option('--max-turns <n>', 'stop after this many replies of the model', wholeNumber(1))
    .option('--device <id>', 'the board that the model works on');
  addAgentFlags(command)
    .helpCommand(true)
    .addHelpText('after', EXAMPLES)
    .action(async (words: string[], flags: ChatFlags) => {
      if (isInteractive(words, flags)) return (await import('../../terminal/start.ts')).startTerminal(flags);
      if (!flags.print && !flags.continue && !flags.resume) refuseMistypedCommand(words);
      await answerOnce(words, flags);
    });
}
