// What the holder does for a command over its link. It passes messages on without reading them.
import type { SshTransport } from '../../ssh/transport.ts';
import { joinChannel } from './channel.ts';
import type { ToCommand } from './frames.ts';
import type { HeldLink } from './link.ts';
import { dial } from './links.ts';
import type { Work } from './notes.ts';
import type { Visitor } from './visitor.ts';

export interface Leased {
  link: HeldLink;
  visitor: Visitor;
}

/** sshd allows ten sessions on one connection. A command that needs one more gets a login of its own. */
async function withRoom<T>(
  { link, visitor }: Leased,
  hungUp: AbortSignal,
  open: (transport: SshTransport) => Promise<T>,
): Promise<T> {
  try {
    return await open(link.transport);
  } catch (error) {
    if (!link.isFull) throw error;
  }
  const extra = await dial({ ...link.destination, device: link.device }, visitor, link);
  const close = (): void => extra.transport.close();
  if (hungUp.aborted) close();
  hungUp.addEventListener('abort', close);
  return open(extra.transport);
}

async function upload(
  command: ToCommand,
  path: string,
  { calls }: HeldLink,
  hungUp: AbortSignal,
): Promise<void> {
  async function* requests(): AsyncGenerator<Buffer> {
    let frame;
    while (Buffer.isBuffer((frame = await command.next()))) yield frame;
    // The agent must not take half of an upload for all of it.
    if (frame?.type !== 'end') throw new Error('The command has gone.');
  }
  command.send(await calls.upload(path, requests(), hungUp));
}

async function stream(
  command: ToCommand,
  path: string,
  { calls }: HeldLink,
  hungUp: AbortSignal,
): Promise<void> {
  const request = await command.next();
  if (!Buffer.isBuffer(request)) return;
  for await (const reply of calls.stream(path, request, hungUp)) await command.sendPaced(reply);
  command.send({ type: 'end' });
}

export async function doWork(command: ToCommand, work: Work, leased: Leased): Promise<void> {
  const over = new AbortController();
  const hangUp = (): void => command.close();
  command.socket.once('close', () => over.abort());
  leased.visitor.left.addEventListener('abort', hangUp, { signal: over.signal });
  if (command.socket.destroyed) return over.abort();
  const hungUp = over.signal;
  switch (work.type) {
    case 'upload':
      return upload(command, work.path, leased.link, hungUp);
    case 'stream':
      return stream(command, work.path, leased.link, hungUp);
    case 'open':
      return joinChannel(command, { stream: await withRoom(leased, hungUp, (each) => each.open()) });
    case 'terminal':
      return joinChannel(command, await withRoom(leased, hungUp, (each) => each.terminal(work.request)));
    case 'stage': {
      const report = await withRoom(leased, hungUp, (each) => each.runStage(work.spec));
      command.send({ type: 'report', facts: report.toJSON() });
    }
  }
}
