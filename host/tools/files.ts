import type { Tool } from '../conversation/tool.ts';
import { SeenFiles } from './files/disk.ts';
import { editTools } from './files/edit.ts';
import { readTool } from './files/read.ts';
import { searchTools } from './files/search.ts';

/** One set for each conversation, since they remember what that conversation has read. */
export function fileTools(): Tool[] {
  const seen = new SeenFiles();
  return [readTool(seen), ...editTools(seen), ...searchTools];
}
