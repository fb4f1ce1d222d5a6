// The links that are held between commands.
import { closeHeldLinks, heldLinks } from '../../device/link/held/manage.ts';
import type { HeldLinkState } from '../../device/link/held/notes.ts';

export type { HeldLinkState };

/** With `close`, it also ends them. A link may outlive its entry, so only a name with no link must be registered. */
export async function listLinks({
  device,
  close,
}: {
  device?: string;
  close?: boolean;
}): Promise<HeldLinkState[]> {
  const links = await (close ? closeHeldLinks : heldLinks)(device);
  if (device !== undefined && links.length === 0)
    (await import('../../device/registry/registry.ts')).findDevice(device);
  return links;
}

/** Makes this process the holder, until it has no link left. */
export async function serveLinks(): Promise<void> {
  await (await import('../../device/link/held/holder.ts')).holdLinks();
}
