// What a lane was told to do. Like a goal's terms it is stored outside the workspace, so that neither a model nor a
// checkout can change the command or the permissions of a resumed lane.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { refuse } from '../../shared/error.ts';
import { writeJsonFile } from '../config/json-file.ts';
import { privateFolder } from '../goal/terms.ts';
import type { Member } from './members.ts';
import type { Role } from './roles.ts';

const ORDERS_FORMAT = 1;

export interface Orders {
  member: Member;
  role: Role;
  /** Its name as a child run, which a member's second task does not share with its first. */
  childName: string;
  /** The lane whose worktree it works in: itself, or the one whose unfinished work it takes over. */
  worktreeId: string;
}

const fileOf = (parentId: string, id: string): string => join(privateFolder(parentId), 'lanes', `${id}.json`);

export function saveOrders(parentId: string, id: string, orders: Orders): void {
  writeJsonFile(fileOf(parentId, id), { version: ORDERS_FORMAT, ...orders });
}

export function loadOrders(parentId: string, id: string): Orders {
  const file = fileOf(parentId, id);
  if (!existsSync(file))
    refuse('It was begun by another user, on another machine or in another conversation.');
  const { version, ...orders } = JSON.parse(readFileSync(file, 'utf8'));
  if (version > ORDERS_FORMAT) refuse('It was begun by a newer moss. Upgrade moss.');
  return orders;
}
