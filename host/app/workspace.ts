// What a workspace holds.
import { relative } from 'node:path';
import { loadInstructions } from '../conversation/instructions.ts';
import { filesUnder } from '../workspace/walk.ts';

export const hasInstructions = (workspace: string): boolean => loadInstructions(workspace).length > 0;

/** Relative to the workspace, and without what is ignored. */
export async function listFiles(workspace: string): Promise<string[]> {
  return (await filesUnder(workspace, workspace)).map((path) => relative(workspace, path));
}
