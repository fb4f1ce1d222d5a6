// Which of this user's runs have a model at work. Each leaves a note in the config folder, and the run's own
// lock says whether it still lives, so a killed process leaves no ghost.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { configDir } from '../config/folder.ts';
import { ownerOf } from '../ledger/owner.ts';
import type { Run } from '../ledger/run.ts';
import { loadRun, runsFolder, type StoredRun } from '../ledger/store.ts';

export interface Peer extends StoredRun {
  workspace: string;
  pid: number | undefined;
}

const peersFolder = (): string => join(configDir(), 'peers');
const notes = new Set<string>();

function forgetAll(): void {
  for (const note of notes) rmSync(note, { force: true });
}

export function announcePresence({ id, workspace }: Run): void {
  const note = join(peersFolder(), id);
  try {
    mkdirSync(peersFolder(), { recursive: true, mode: 0o700 });
    writeFileSync(note, workspace, { mode: 0o600 });
  } catch {
    // With a config folder that cannot be written, the run works all the same, unlisted.
    return;
  }
  if (notes.size === 0) process.once('exit', forgetAll);
  notes.add(note);
}

function peerOf(id: string): Peer[] {
  const note = join(peersFolder(), id);
  try {
    const workspace = readFileSync(note, 'utf8');
    // Its run is writing it at this moment.
    if (workspace === '') return [];
    const dir = join(runsFolder(workspace), id);
    const owner = existsSync(dir) && ownerOf(dir);
    if (owner) return [{ ...loadRun(workspace, id), workspace, pid: owner.pid }];
    rmSync(note, { force: true });
  } catch {
    // It ended meanwhile, or its log is unreadable. Neither hides another run.
  }
  return [];
}

/** Oldest first. */
export function listPeers(): Peer[] {
  return existsSync(peersFolder()) ? readdirSync(peersFolder()).sort().flatMap(peerOf) : [];
}
