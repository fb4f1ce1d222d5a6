// The shells hold no copy of the commands: each asks moss, so completion never goes stale.
import type { Argument, Command, Option } from 'commander';
import { currentWorkspace } from '../../../shared/paths.ts';
import { WORDS_OF } from '../../app/commands/flags.ts';
import { recentRuns, type RunChoice } from '../../app/runs/recent.ts';
import { type Candidate, deviceIds, FLAG_VALUES, plain } from '../../app/settings/choices.ts';
import { settingValues } from '../../app/settings/names.ts';

/** The commands, and groups of commands, whose ids are those of runs. */
const TAKES_RUNS: Record<string, RunChoice> = {
  resume: 'resumable',
  runs: 'any',
  artifacts: 'any',
  sessions: 'chats',
  task: 'goals',
  attach: 'running',
  daemon: 'running',
};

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

/** Follows the words down the tree, collecting the arguments of the command that they end in. */
function walk(
  program: Command,
  words: string[],
): { command: Command; given: string[]; awaiting: Option | undefined } {
  let command = program;
  const given: string[] = [];
  let awaiting: Option | undefined;
  // Bash hands over the = of --flag=value as a word of its own.
  for (const word of words.filter((typed) => typed !== '=')) {
    const child: Command | undefined = command.commands.find((each) =>
      [each.name(), ...each.aliases()].includes(word),
    );
    if (awaiting && (awaiting.required || !word.startsWith('-'))) awaiting = undefined;
    else if (word.startsWith('-'))
      awaiting = command.options.find(
        (option) => (option.required || option.optional) && [option.long, option.short].includes(word),
      );
    else if (child && given.length === 0) command = child;
    else given.push(word);
  }
  return { command, given, awaiting };
}

function wordsFor({ argChoices, parseArg }: Argument | Option): readonly string[] | undefined {
  return argChoices ?? (parseArg && WORDS_OF.get(parseArg));
}

function flagValues(command: Command, option: Option): Candidate[] {
  if (option.name() === 'resume')
    return recentRuns(currentWorkspace(), command.name() === 'goal' ? 'goals' : 'chats');
  return plain(wordsFor(option) ?? (option.required ? FLAG_VALUES[option.name()]?.() : []));
}

function argumentValues(command: Command, given: string[]): Candidate[] {
  const all = command.registeredArguments;
  const argument = all[given.length] ?? all.find(({ variadic }) => variadic);
  if (!argument) return [];
  const group = command.parent?.parent ? command.parent.name() : command.name();
  const isId = ['id', 'a', 'b'].includes(argument.name().toLowerCase());
  const runs = TAKES_RUNS[group];
  if (group === 'config') return settingValues(command.name(), given[0]);
  if (isId && runs) return recentRuns(currentWorkspace(), runs);
  return plain(isId && group === 'device' && command.name() !== 'add' ? deviceIds() : wordsFor(argument));
}

function everyCandidate(program: Command, before: string[], last: string): Candidate[] {
  const { command, given, awaiting } = walk(program, before);
  const help = command.createHelp();
  if (awaiting && (awaiting.required || !last.startsWith('-'))) return flagValues(command, awaiting);
  if (last.startsWith('-'))
    return help
      .visibleOptions(command)
      .map((option) => ({ word: option.long ?? option.flags, description: option.description }));
  const children = given.length === 0 ? help.visibleCommands(command) : [];
  return [
    ...children.map((child) => ({ word: child.name(), description: child.description() })),
    ...argumentValues(command, given),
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
