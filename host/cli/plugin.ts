import { join } from 'node:path';
import { currentWorkspace } from '../../shared/paths.ts';
import { PLUGINS } from '../config/checkout.ts';
import { configDir } from '../config/folder.ts';
import { hideSecret } from '../config/grants.ts';
import { DOCUMENT_KINDS } from '../extensions/documents.ts';
import { describeHook } from '../extensions/hooks/hook.ts';
import type { Examined } from '../extensions/install.ts';
import { note, print } from './print.ts';
import { formatTable } from '../view/table.ts';

export function pluginsFolder({ workspace }: { workspace?: boolean }): string {
  return workspace ? join(currentWorkspace(), PLUGINS) : join(configDir(), 'plugins');
}

/** All that it holds, with each command that it can run in full. */
export function printPlugin({ manifest, plugin, problems }: Examined): void {
  const rows = [
    ['plugin', [manifest.name, manifest.version].filter(Boolean).join(' '), manifest.description ?? ''],
    ...(plugin.prompt ? [['prompt', `${plugin.prompt.length} characters`, '']] : []),
    ...DOCUMENT_KINDS.flatMap((kind) =>
      (plugin[kind] ?? []).map(({ name, description }) => [kind.slice(0, -1), name, description]),
    ),
    ...(plugin.hooks ?? []).map((hook) => [
      'hook',
      [hook.event, hook.matcher].filter(Boolean).join(' '),
      describeHook(hook),
    ]),
    ...Object.entries(manifest.mcpServers).map(([name, server]) => [
      'MCP server',
      name,
      JSON.stringify(server, hideSecret),
    ]),
  ];
  print(formatTable([], rows));
  for (const problem of problems) note(problem, 'yellow');
}
