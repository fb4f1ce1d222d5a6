// The shells hold no copy of the commands: each asks moss, so completion never goes stale.
import type { Argument, Command, Option } from 'commander';
import { FLAG_VALUES, deviceIds } from '../../app/settings/choices.ts';

export interface Candidate {
  word: string;
  description: string;
}

/** Each offers file names when moss offers nothing. */
export const SCRIPTS = {
  bash: `_moss() {
  local word rest
  COMPREPLY=()
  while read -r word rest; do COMPREPLY+=("$word"); done < <(moss completion --words -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _moss moss`,
  zsh: `#compdef moss
_moss() {
  local -a found
  found=(\${(f)"$(moss completion --words -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  found=("\${(@)found/$'\\t'/:}")
  if (( $#found )); then _describe moss found; else _files; fi
}
if [[ $funcstack[1] == _moss ]]; then _moss "$@"; else compdef _moss moss; fi`,
  fish: `function __moss_words
  set -l words (commandline -opc)
  set -l last (commandline -ct)
  set -l found (moss completion --words -- $words[2..] "$last" 2>/dev/null)
  if set -q found[1]; printf '%s\\n' $found; else; __fish_complete_path "$last"; end
end
complete -c moss -f -a '(__moss_words)'`,
};

function plain(words: readonly string[] = []): Candidate[] {
  return words.map((word) => ({ word, description: '' }));
}

/** Follows the words down the tree, counting the arguments of the command that they end in. */
function walk(
  program: Command,
  words: string[],
): { command: Command; position: number; awaiting: Option | undefined } {
  let [command, position] = [program, 0];
  let awaiting: Option | undefined;
  // Bash hands over the = of --flag=value as a word of its own.
  for (const word of words.filter((typed) => typed !== '=')) {
    const child: Command | undefined = command.commands.find((each) =>
      [each.name(), ...each.aliases()].includes(word),
    );
    if (awaiting) awaiting = undefined;
    else if (word.startsWith('-'))
      awaiting = command.options.find(
        (option) => option.required && [option.long, option.short].includes(word),
      );
    else if (child && position === 0) command = child;
    else position++;
  }
  return { command, position, awaiting };
}

function argumentValues(command: Command, argument: Argument | undefined): readonly string[] | undefined {
  const namesDevice =
    command.parent?.name() === 'device' &&
    command.name() !== 'add' &&
    argument?.name().toLowerCase() === 'id';
  return namesDevice ? deviceIds() : argument?.argChoices;
}

function everyCandidate(program: Command, before: string[], last: string): Candidate[] {
  const { command, position, awaiting } = walk(program, before);
  const help = command.createHelp();
  if (awaiting) return plain(awaiting.argChoices ?? FLAG_VALUES[awaiting.name()]?.());
  if (last.startsWith('-'))
    return help
      .visibleOptions(command)
      .map((option) => ({ word: option.long ?? option.flags, description: option.description }));
  const children = position === 0 ? help.visibleCommands(command) : [];
  return [
    ...children.map((child) => ({ word: child.name(), description: child.description() })),
    ...plain(argumentValues(command, command.registeredArguments[position])),
  ];
}

/** `words` follow `moss`, and the last is the one being typed. Nothing offered needs quoting. */
export function complete(program: Command, words: string[]): Candidate[] {
  const [before, last = ''] = [words.slice(0, -1), words.at(-1)];
  if (before.includes('--')) return [];
  return everyCandidate(program, before, last).filter(
    ({ word }) => word.startsWith(last) && /^[\p{L}\p{N}_.@/+-]+$/u.test(word),
  );
}
