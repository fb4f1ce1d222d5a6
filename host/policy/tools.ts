// The catalogue of moss's own tools. Rules, hooks, agent files, roles and evolve all read it.
import type { Effect } from './effect.ts';

interface Listing {
  name: string;
  /** A role or a limited run is given whole groups. */
  group: 'read' | 'edit' | 'shell' | 'jobs' | 'web' | 'todo' | 'knowledge' | 'user' | 'board';
  /** What Claude Code calls it, since people's rules, hooks and agent files use that name. */
  claudeName?: string;
  /** A rule on this tool takes a pattern, and binds every tool with this effect, so that none is a way round it. */
  effect?: Effect['kind'];
}

export const TOOLS: readonly Listing[] = [
  { name: 'exec', group: 'shell', claudeName: 'Bash', effect: 'exec' },
  { name: 'read_file', group: 'read', claudeName: 'Read', effect: 'read' },
  { name: 'grep', group: 'read', claudeName: 'Grep' },
  { name: 'glob', group: 'read', claudeName: 'Glob' },
  { name: 'list_dir', group: 'read', claudeName: 'LS' },
  { name: 'write_file', group: 'edit', claudeName: 'Write', effect: 'write' },
  { name: 'edit_file', group: 'edit', claudeName: 'Edit', effect: 'write' },
  { name: 'multi_edit', group: 'edit' },
  { name: 'apply_patch', group: 'edit' },
  { name: 'move_file', group: 'edit' },
  { name: 'run_tests', group: 'jobs' },
  { name: 'diagnostics', group: 'jobs' },
  { name: 'job_start', group: 'jobs' },
  { name: 'job_logs', group: 'jobs' },
  { name: 'job_wait', group: 'jobs' },
  { name: 'job_stop', group: 'jobs' },
  { name: 'web_fetch', group: 'web', claudeName: 'WebFetch', effect: 'fetch' },
  { name: 'web_search', group: 'web', claudeName: 'WebSearch' },
  { name: 'todo_write', group: 'todo', claudeName: 'TodoWrite' },
  { name: 'search_tools', group: 'knowledge' },
  { name: 'skill', group: 'knowledge', claudeName: 'Skill' },
  { name: 'recall', group: 'knowledge' },
  { name: 'ask_user', group: 'user', claudeName: 'AskUserQuestion' },
  { name: 'device_exec', group: 'board', effect: 'device_exec' },
  { name: 'device_file_read', group: 'board', effect: 'device_read' },
  { name: 'device_file_write', group: 'board', effect: 'device_write' },
  { name: 'device_file_edit', group: 'board' },
  { name: 'device_file_list', group: 'board' },
  { name: 'device_probe', group: 'board' },
  { name: 'device_capture', group: 'board' },
  { name: 'device_deploy', group: 'board' },
  { name: 'device_measure', group: 'board' },
  { name: 'device_job_start', group: 'board' },
  { name: 'device_job_logs', group: 'board' },
  { name: 'device_job_wait', group: 'board' },
  { name: 'device_job_stop', group: 'board' },
];

export function toolsIn(...groups: Listing['group'][]): string[] {
  return TOOLS.filter(({ group }) => groups.includes(group)).map(({ name }) => name);
}

/** The tools that change nothing, whatever they are given. */
export const LOOKING_TOOLS = toolsIn('read', 'web', 'todo');

export const EFFECT_OF = new Map(TOOLS.flatMap(({ name, effect }) => (effect ? [[name, effect]] : [])));

export function claudeName(tool: string): string {
  return TOOLS.find(({ name }) => name === tool)?.claudeName ?? tool;
}

export function mossName(written: string): string {
  const wanted = written.toLowerCase();
  // Only rules and agent files use this name. Hooks are told of each file that multi_edit changes, as an Edit.
  if (wanted === 'multiedit') return 'multi_edit';
  return TOOLS.find((tool) => tool.claudeName?.toLowerCase() === wanted)?.name ?? written;
}
