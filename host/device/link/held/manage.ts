// Lists and ends held links, in every holder of this user: an earlier moss may still have one.
import { rmSync } from 'node:fs';
import { Deadline, patienceMs } from '../link.ts';
import { callHolder } from './frames.ts';
import type { HeldLinkState } from './notes.ts';
import { allSockets } from './place.ts';

async function askHolder(socket: string, type: 'list' | 'close', device?: string): Promise<HeldLinkState[]> {
  const holder = await callHolder(socket);
  if (!holder) return [];
  const deadline = new Deadline(patienceMs(), () => {
    // A frozen holder that has lost its socket closes its links when it wakes.
    if (type === 'close') rmSync(socket, { force: true });
    holder.close();
  });
  holder.send({ type, device });
  const reply = await holder.nextNote();
  deadline.stop();
  holder.close();
  return reply?.type === 'links' ? reply.links : [];
}

async function askHolders(type: 'list' | 'close', device?: string): Promise<HeldLinkState[]> {
  const links = await Promise.all(allSockets().map((socket) => askHolder(socket, type, device)));
  return links.flat().toSorted((a, b) => a.device.localeCompare(b.device));
}

export function heldLinks(device?: string): Promise<HeldLinkState[]> {
  return askHolders('list', device);
}

/** Gives them as they were. One that is in use ends with its commands, and no other command gets it. */
export function closeHeldLinks(device?: string): Promise<HeldLinkState[]> {
  return askHolders('close', device);
}
