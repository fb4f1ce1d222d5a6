// `moss --help`: the everyday flags, the commands by the job that they do, examples, and last the other flags.
import type { Command, Help, Option } from 'commander';

const JOBS: [title: string, commands: string[]][] = [
  ['Boards', ['device', 'check', 'ship']],
  ['Goals', ['goal', 'resume', 'task', 'loop', 'review', 'evolve']],
  ['Stored runs', ['runs', 'artifacts']],
  ['Live runs', ['attach', 'daemon', 'peers']],
  ['Conversations', ['sessions', 'remember', 'memory']],
  ['Setting up', ['setup', 'init', 'doctor', 'config', 'permissions', 'trust', 'completion']],
  ['Extending', ['mcp', 'plugin', 'skill', 'rules', 'hooks', 'import', 'capabilities']],
];

const EVERYDAY_FLAGS = ['print', 'accept', 'output-format', 'continue', 'device', 'model', 'help'];

/** Wide enough for most flags. The few that are longer push their text along. */
const TERM_WIDTH = 26;

function section(help: Help, title: string, rows: [term: string, text: string][]): string[] {
  if (rows.length === 0) return [];
  return [[title, ...rows.map(([term, text]) => help.formatItem(term, TERM_WIDTH, text, help))].join('\n')];
}

function flagSection(help: Help, title: string, options: Option[]): string[] {
  return section(
    help,
    title,
    options.map((option) => [option.flags, help.optionDescription(option)]),
  );
}

function commandSections(help: Help, program: Command): string[] {
  const commands = help.visibleCommands(program);
  // A command that nobody gave a job is still listed.
  const others = commands
    .map((one) => one.name())
    .filter((name) => !JOBS.some(([, names]) => names.includes(name)));
  return [...JOBS, ['Other', others] as const].flatMap(([title, names]) => {
    const listed = names.flatMap((name) => commands.filter((one) => one.name() === name));
    return section(
      help,
      ` ${title}`,
      listed.map((one) => [` ${one.name()}`, one.description()]),
    );
  });
}

/** Call it once the program has its own examples, which go before the rarely used flags. */
export function useOverview(program: Command): void {
  const isEveryday = (option: Option): boolean => EVERYDAY_FLAGS.includes(option.name());
  let rareFlags = '';
  program.configureHelp({
    formatHelp(_, help) {
      const options = help.visibleOptions(program);
      rareFlags = flagSection(
        help,
        '\nMore options:',
        options.filter((option) => !isEveryday(option)),
      ).join('');
      const parts = [
        `Usage: ${help.commandUsage(program)}`,
        program.description(),
        ...flagSection(help, 'Options:', options.filter(isEveryday)),
        `Commands:\n${commandSections(help, program).join('\n\n')}`,
      ];
      return `${parts.join('\n\n')}\n`;
    },
  });
  program.addHelpText('after', () => rareFlags);
}
