// The files that an upload builds on, as this process reaches them.
import { chmodSync, closeSync, openSync, readlinkSync, rmSync, statSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../../board-agent/proc.ts';
import { waitFor } from '../../test/support/wait.ts';
import { PAYLOAD_BYTES } from './gate.ts';
import type { Rig } from './rig.ts';
import type { Work } from './work.ts';

const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

export function partsOn(rig: Rig): string[] {
  const folder = rig.outside(join(rig.board.folder, 'uploads'));
  return namesIn(folder).flatMap((name) => (name.endsWith('.part') ? join(folder, name) : []));
}

/** Those that the agent has open in its folder. */
export function openFilesOn(rig: Rig): string[] {
  const folder = `/proc/${rig.agentPid()}/fd`;
  return namesIn(folder).flatMap((fd) => {
    try {
      const path = readlinkSync(join(folder, fd));
      return path.startsWith(rig.board.folder) ? rig.outside(path) : [];
    } catch {
      return [];
    }
  });
}

export function basisOn(rig: Rig): string | undefined {
  return openFilesOn(rig).find((path) => !path.endsWith('.part') && sizeOf(path) === 2 * PAYLOAD_BYTES);
}

/** As a card leaves a file whose size had been written, and not all of its blocks. */
export function zeroEnd(path: string, bytes: number): void {
  const { size, mode } = statSync(path);
  chmodSync(path, mode | 0o200);
  const fd = openSync(path, 'r+');
  writeSync(fd, Buffer.alloc(bytes), 0, Math.min(bytes, size), Math.max(0, size - bytes));
  closeSync(fd);
  chmodSync(path, mode);
}

/** Leaves a part on the board, and no run on the host. */
export async function breakFirstUpload(rig: Rig, work: Work, workspace: string): Promise<void> {
  const { cable } = rig.board;
  const stalled = cable.stallAfter('sentBytes', PAYLOAD_BYTES / 2);
  const command = work.start();
  await waitFor('a part on the board', () => partsOn(rig).some((part) => sizeOf(part) > PAYLOAD_BYTES / 4));
  await stalled;
  command.child.kill('SIGKILL');
  await command.done;
  cable.cut();
  cable.restore();
  await waitFor(
    'the agent to let go of the part',
    () => !openFilesOn(rig).some((path) => path.endsWith('.part')),
  );
  rmSync(rig.outside(join(workspace, '.moss')), { recursive: true, force: true });
}
