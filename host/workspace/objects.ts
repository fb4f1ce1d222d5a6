// File contents stored by hash, shared by a workspace's conversations. Git is not used: a workspace may have no
// repository, or many, as ROS workspaces do.
import { hash as digest } from 'node:crypto';
import { mkdirSync, readFileSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { Exit, MossError } from '../../shared/error.ts';
import { writeWhole } from '../../shared/write.ts';
import { makeIgnored, stateFolder } from './state-folder.ts';

export function objectsFolder(workspace: string): string {
  return stateFolder(workspace, 'checkpoints', 'objects');
}

export const hashOf = (content: Buffer): string => digest('sha256', content).slice(0, 40);

export function prepareStore(workspace: string): void {
  mkdirSync(objectsFolder(workspace), { recursive: true, mode: 0o700 });
  makeIgnored(stateFolder(workspace, 'checkpoints'));
}

/** A power cut can leave a file empty, and every later checkpoint would then rest on it. */
const isThere = (path: string): boolean => (statSync(path, { throwIfNoEntry: false })?.size ?? 0) > 0;

export const hasObject = (workspace: string, hash: string): boolean =>
  isThere(objectsFolder(workspace) + sep + hash);

export function storeObject(workspace: string, content: Buffer): string {
  const hash = hashOf(content);
  const path = join(objectsFolder(workspace), hash);
  if (!isThere(path)) writeWhole(path, gzipSync(content, { level: 1 }));
  return hash;
}

export function loadObject(workspace: string, hash: string): Buffer {
  const path = join(objectsFolder(workspace), hash);
  try {
    const content = gunzipSync(readFileSync(path));
    if (hashOf(content) === hash) return content;
    throw new Error('Its content does not match its name.');
  } catch (cause) {
    throw new MossError(Exit.unproven, `A part of a checkpoint is missing or damaged: ${path}.`, { cause });
  }
}
