// Which commands count as a check where the user named none. Only the project's own do, and only as they
// stand: `true`, `npm test || true` and `npm test -- --grep nothing` all exit 0 and show nothing.
import { shellWord } from '../../../shared/text.ts';
import { lastEntry } from '../../ledger/events.ts';
import type { Run } from '../../ledger/run.ts';
import { findProjectCommands } from '../../workspace/project.ts';

export function projectChecks(workspace: string): string[] {
  return Object.values(findProjectCommands(workspace)).filter((command) => command !== undefined);
}

/** Looks the first time, and from then on answers from the log. */
export function checksOf(run: Run, workspace: string): string[] {
  const found = lastEntry(run.entries, 'checks_found');
  if (found) return found.commands;
  const commands = projectChecks(workspace);
  run.append({ type: 'checks_found', commands });
  return commands;
}

/** Drops only what cannot change the exit status. */
function plain(command: string, workspace: string): string {
  const start = `cd ${shellWord(workspace)} && `;
  const text = command.trim().replaceAll(/[ \t]+/g, ' ');
  return (text.startsWith(start) ? text.slice(start.length) : text)
    .replace(/ 2>&1$/, '')
    .replace(/^(npm|pnpm|yarn) run test$/, '$1 test')
    .replace(/^python3? -m pytest\b/, 'pytest')
    .replace(/^pytest (-q|-v+|-x)$/, 'pytest');
}

/** The check that a command amounts to, if any. */
export function checkFor(command: string, checks: string[], workspace: string): string | undefined {
  return checks.find((check) => plain(check, workspace) === plain(command, workspace));
}
