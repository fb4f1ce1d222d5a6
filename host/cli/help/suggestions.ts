// A guess at a command, or a slip of the finger, must not cost tokens or set a model to work.
import { Exit, MossError } from '../../../shared/error.ts';
import { nearest } from '../../../shared/spelling.ts';
import { shellWord } from '../../../shared/text.ts';
import { commandNames, subcommandPaths } from '../program.ts';

/** Words that other programs have for commands, and what does that here. */
const ELSEWHERE: [words: string, advice: string][] = [
  ['status state info ps', 'moss task status, or moss doctor'],
  ['update upgrade install uninstall', 'install the newer moss as you did this one'],
  ['continue retry', 'moss resume'],
  ['version', 'moss --version'],
  ['login logout auth signin configure model models provider', 'moss setup'],
  ['history list ls log show', 'moss runs, or moss sessions'],
  ['undo revert reset', 'moss sessions rewind'],
  ['stop kill cancel abort pause', 'moss daemon stop, or moss device stop ID'],
  ['settings', 'moss config'],
  ['board boards ssh connect flash', 'moss device --help'],
  ['reserve lock release reboot power', 'moss device --help'],
  ['cost usage stats', 'moss runs summary'],
  ['clean cleanup', 'moss runs prune'],
  ['serve server', 'moss mcp serve'],
  ['tools agents', 'moss capabilities'],
  ['workflow', 'moss goal --workflow PLAN'],
  ['start chat tui repl new open clear compact diff mode plan exit quit', 'moss, and there /help'],
];

/** "update the readme" and "list 所有文件" are sentences. "deploy rdk-01 app" is not. */
const PROSE = /^(the|an?|my|our|me|this|that|these|it|to|in|of|for|and|what|why|how)$|[^!-~]/i;

function adviceFor(first: string, rest: string[]): string | undefined {
  const advice = new Map(ELSEWHERE.flatMap(([words, text]) => words.split(' ').map((word) => [word, text])));
  const paths = subcommandPaths();
  const known = [...advice.keys(), ...paths.map(([, name]) => name)];
  // Nearly every short word is one letter away from some command.
  const word = first.length > 4 ? nearest(first, known) : known.find((name) => name === first.toLowerCase());
  if (word === undefined) return undefined;
  const commands = paths.filter(([, name]) => name === word);
  return (
    advice.get(word) ??
    commands.map((path) => `moss ${[...path, ...rest].map(shellWord).join(' ')}`).join(', or ')
  );
}

export function refuseCommandWords(words: string[]): void {
  const [first = '', ...rest] = words;
  if (!/^[a-z-]+$/i.test(first)) return;
  const refuse = (problem: string, advice: string): never => {
    const next = `${advice}, or to ask the model: moss -p ${shellWord(words.join(' '))}`;
    throw new MossError(Exit.usage, problem, { next });
  };
  const meant = nearest(first, commandNames());
  if (meant !== undefined) {
    refuse(
      meant === first
        ? `"${first}" is a command, so it goes before the flags.`
        : `There is no command "${first}". Did you mean "${meant}"?`,
      `moss ${[meant, ...rest].map(shellWord).join(' ')}`,
    );
  }
  const advice = rest.some((word) => PROSE.test(word)) ? undefined : adviceFor(first, rest);
  if (advice !== undefined) refuse(`There is no command "${first}".`, advice);
}
