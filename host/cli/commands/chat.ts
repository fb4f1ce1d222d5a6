import { Option, type Command } from 'commander';
import { addAgentFlags } from '../../app/commands/agent-flags.ts';
import { once, oneOf, wholeNumber } from '../../app/commands/flags.ts';
import { refuseCommandWords } from '../help/suggestions.ts';
import { OUTPUT_FORMATS } from '../chat/headless-output.ts';
import { answerOnce, type ChatFlags, resumedBy } from '../chat/headless.ts';
import { note } from '../print.ts';
import type { OtherFrontEnds } from '../program.ts';
import { openSettings } from '../settings/open.ts';

const EXAMPLES = `
Examples:
  moss setup                                     choose a model, once
  moss                                           talk, and watch goals and checks
  moss "why does the build fail?"                one answer
  git diff | moss -p "review this"               headless, with piped input
  moss -p "fix the parser" --accept "npm test"   done only when the command passes
  moss --continue "now add a test"               go on with the last conversation
  moss resume                                    go on with whatever was last
  moss device add rdk-01 HOST --user sunrise     register a board
  moss check camera.yaml --device rdk-01         measure on the board; needs no model
  moss goal "hold 30 FPS" --check camera.yaml    work until the board's figures pass

The last line of an answer starts with Completed: (exit 0), Verify failed: (1), or
Unverified:, Blocked: or Incomplete: (9, or the provider's code).`;

/** Off a terminal, `--resume` with no prompt finishes the interrupted work, as a script expects. */
function isInteractive(words: string[], flags: ChatFlags): boolean {
  const { print, json, outputFormat, accept } = flags;
  if (words.length > 0 || [print, json, outputFormat, accept].some((flag) => flag !== undefined))
    return false;
  return process.stdin.isTTY || !(flags.continue ?? flags.resume);
}

export async function chat(words: string[], flags: ChatFlags, others: OtherFrontEnds): Promise<void> {
  if (isInteractive(words, flags)) {
    const settings = await openSettings(flags, { mayAsk: true });
    return others.startTerminal(settings, { ...flags, resume: resumedBy(flags) }, (text) =>
      note(text, 'yellow'),
    );
  }
  if (!flags.print && !flags.continue && !flags.resume) refuseCommandWords(words);
  await answerOnce(words, flags);
}

export function define(command: Command, others: OtherFrontEnds): void {
  command
    .description('A terminal agent that is done when a command, or the board, says so.')
    .argument('[prompt...]', 'what to ask or have done')
    .option('-p, --print', 'headless: answer once, and never ask anything')
    .option('--accept <command>', 'keep working until this command exits 0', once)
    .option('--output-format <format>', `${OUTPUT_FORMATS.join(', ')} (default: text)`, oneOf(OUTPUT_FORMATS))
    // Claude Code demands it with stream-json, so scripts pass it. moss always writes every line.
    .addOption(new Option('--verbose').hideHelp())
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
    .action((words: string[], flags: ChatFlags) => chat(words, flags, others));
}
