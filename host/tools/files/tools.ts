import type { Tool } from '../../conversation/tool.ts';
import { SeenFiles } from './disk.ts';
import { editTools } from './edit.ts';
import { readTool } from './read.ts';
import { searchTools } from './search.ts';

/** One set for each conversation, since they remember what that conversation has read. */
export function fileTools(): Tool[] {
  const seen = new SeenFiles();
  return [readTool(seen), ...editTools(seen), ...searchTools];
}
