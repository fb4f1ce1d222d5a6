// Claude Code's names for moss's tools, which people's hooks and agent files use.

const CLAUDE_NAMES = new Map([
  ['exec', 'Bash'],
  ['read_file', 'Read'],
  ['write_file', 'Write'],
  ['edit_file', 'Edit'],
  ['grep', 'Grep'],
  ['glob', 'Glob'],
  ['list_dir', 'LS'],
  ['web_fetch', 'WebFetch'],
  ['web_search', 'WebSearch'],
  ['todo_write', 'TodoWrite'],
  ['ask_user', 'AskUserQuestion'],
  ['skill', 'Skill'],
]);

export function claudeName(tool: string): string {
  return CLAUDE_NAMES.get(tool) ?? tool;
}

export function mossName(written: string): string {
  const wanted = written.toLowerCase();
  if (wanted === 'multiedit') return 'multi_edit';
  return [...CLAUDE_NAMES].find(([, name]) => name.toLowerCase() === wanted)?.[0] ?? written;
}
