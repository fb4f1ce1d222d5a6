// Contents under their hash, shared by all of a workspace's conversations. Git is left alone: a workspace
// may have none, or be a tree of many repositories, as ROS workspaces are.
import { createHash, randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { Exit, MossError } from '../../../shared/error.ts';

function checkpointsFolder(workspace: string): string {
  return join(workspace, '.moss', 'checkpoints');
}

export function objectsFolder(workspace: string): string {
  return join(checkpointsFolder(workspace), 'objects');
}

function hashOf(content: Buffer): string {
  return createHash('sha256').update(content).digest('hex').slice(0, 40);
}

/** The file appears whole or not at all. */
export function writeWhole(path: string, content: Buffer | string): void {
  const draft = join(dirname(path), `.moss-draft-${randomBytes(6).toString('hex')}`);
  writeFileSync(draft, content, { mode: 0o600 });
  renameSync(draft, path);
}

export function prepareStore(workspace: string): void {
  mkdirSync(objectsFolder(workspace), { recursive: true, mode: 0o700 });
  writeWhole(join(checkpointsFolder(workspace), '.gitignore'), '*\n');
}

export function storeObject(workspace: string, content: Buffer): string {
  const hash = hashOf(content);
  const path = join(objectsFolder(workspace), hash);
  if (!existsSync(path)) writeWhole(path, gzipSync(content, { level: 1 }));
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
