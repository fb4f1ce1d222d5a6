// A first AGENTS.md, made from the project's own files with no model: the same project gives the same text.
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MossError } from '../../../shared/error.ts';
import { shellWord } from '../../../shared/text.ts';
import { connectionOf } from '../../config/connection.ts';
import { loadSettings } from '../../config/settings.ts';
import { findProjectCommands } from '../../workspace/project.ts';

export interface Initialised {
  /** `created` is false where instructions were there already. `file` is then theirs. */
  file: string;
  created: boolean;
  commands: ReturnType<typeof findProjectCommands>;
  /** The command to go on with. */
  next: string;
}

const FILE = 'AGENTS.md';
const LABELS = [
  ['build', 'Build'],
  ['test', 'Test'],
  ['lint', 'Lint'],
  ['typecheck', 'Check types'],
] as const;

const NO_COMMANDS = '<!-- How to build and test this project. -->';
const NO_CONVENTIONS =
  '<!-- What the code does not show: the target board, how to run on it, what must not be changed. -->';
export const PLACEHOLDERS = [NO_COMMANDS, NO_CONVENTIONS];

function instructions(commands: Initialised['commands']): string {
  const lines = LABELS.flatMap(([kind, label]) =>
    commands[kind] ? `- ${label}: \`${commands[kind]}\`` : [],
  );
  return `# Notes for agents

## Commands

${lines.length > 0 ? lines.join('\n') : NO_COMMANDS}

## Conventions

${NO_CONVENTIONS}
`;
}

function nextCommand(workspace: string, test = 'COMMAND'): string {
  try {
    connectionOf(loadSettings(workspace).inputs);
    return `moss goal "what you want done" --accept ${shellWord(test)}`;
  } catch (error) {
    if (error instanceof MossError) return 'moss setup';
    throw error;
  }
}

/** It never overwrites, and puts no second file beside instructions that are there under another name. */
export function initWorkspace(workspace: string): Initialised {
  const commands = findProjectCommands(workspace);
  const existing = readdirSync(workspace)
    .toSorted()
    .find((name) => /^(agents|claude)\.md$/i.test(name));
  if (existing === undefined) writeFileSync(join(workspace, FILE), instructions(commands), { flag: 'wx' });
  return {
    file: existing ?? FILE,
    created: existing === undefined,
    commands,
    next: nextCommand(workspace, commands.test ?? commands.build),
  };
}
