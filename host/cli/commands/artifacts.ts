import { relative } from 'node:path';
import type { Command } from 'commander';
import { currentWorkspace } from '../../../shared/paths.ts';
import { print, printJson } from '../print.ts';
import { formatTable } from '../../view/table.ts';
import { listArtifacts } from '../../app/runs/evidence.ts';

function list(reference: string | undefined, flags: { all?: boolean; json?: boolean }): void {
  const workspace = currentWorkspace();
  const artifacts = listArtifacts({ workspace, id: reference, all: flags.all });
  if (flags.json) return printJson({ version: 1, artifacts });
  const rows = artifacts.map(({ path, size, sha256 }) => [
    String(size),
    sha256?.slice(0, 12) ?? '',
    relative(workspace, path),
  ]);
  return print(formatTable(['Bytes', 'SHA-256', 'File'], rows));
}

export function define(command: Command): void {
  command
    .description(
      'List the files that a run left: logs, samples, captures, and copies of what was tampered with.',
    )
    .argument('[id]', 'default: latest')
    .option('--all', 'of every run')
    .option('--json', 'print them as JSON')
    .action(list);
}
