// What the user's own ssh already knows of a host. moss reads these files and never writes them.
import { createHash, createHmac } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { readTextFile } from '../../config/json-file.ts';
import { fitsPatterns } from './config.ts';

export interface HostKey {
  /** Such as `ssh-ed25519`. */
  type: string;
  fingerprint: string;
}

export interface KnownKey extends HostKey {
  isRevoked: boolean;
  /** `file:line` */
  where: string;
}

/** As `ssh-keygen -l` prints it. */
export function fingerprintOf(blob: Buffer): string {
  return `SHA256:${createHash('sha256').update(blob).digest('base64').replace(/=+$/, '')}`;
}

function namesHost(field: string, name: string): boolean {
  const [, salt, hash] = /^\|1\|(.+)\|(.+)$/.exec(field) ?? [];
  if (salt === undefined) return fitsPatterns(field.toLowerCase().split(','), name);
  return createHmac('sha1', Buffer.from(salt, 'base64')).update(name).digest('base64') === hash;
}

function keysIn(file: string, name: string): KnownKey[] {
  // `UserKnownHostsFile /dev/null` is common for boards.
  if (!existsSync(file) || !statSync(file).isFile()) return [];
  return (readTextFile(file) ?? '').split('\n').flatMap((line, index) => {
    const [, revoked, hosts, type, blob] = /^\s*(@revoked\s+)?([^#@\s]\S*)\s+(\S+)\s+(\S+)/.exec(line) ?? [];
    if (!hosts || !type || !blob || !namesHost(hosts, name)) return [];
    const fingerprint = fingerprintOf(Buffer.from(blob, 'base64'));
    return { type, fingerprint, isRevoked: revoked !== undefined, where: `${file}:${index + 1}` };
  });
}

export function knownKeys(files: string[], name: string): KnownKey[] {
  return files.flatMap((file) => keysIn(file, name.toLowerCase()));
}
