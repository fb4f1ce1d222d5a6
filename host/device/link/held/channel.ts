// A byte stream through the holder: the command's end, and the holder's. It half-closes as an SSH channel does.
import { Duplex } from 'node:stream';
import { lostLink, type Terminal, type TerminalExit } from '../transport.ts';
import type { ToCommand, ToHolder } from './frames.ts';

/** For a stream that is no terminal, only `stream` has a meaning. */
export function channelOver(holder: ToHolder, id: string): Terminal {
  let wake = (): void => {};
  const stream = new Duplex({
    read: () => wake(),
    write: (chunk: Buffer, _encoding, done) => holder.send(chunk, done),
    final: (done) => holder.send({ type: 'end' }, done),
    destroy(error, done) {
      holder.close();
      done(error);
    },
  });
  holder.socket.once('close', () => wake());

  async function receive(onExit: (exit: TerminalExit) => void): Promise<void> {
    let hasEnded = false;
    for (let frame; (frame = await holder.nextPiece());) {
      if (Buffer.isBuffer(frame)) {
        const room = new Promise<void>((resolve) => (wake = resolve));
        if (!stream.push(frame) && !holder.socket.destroyed) await room;
      } else if (frame.type === 'exit') {
        onExit(frame.exit);
      } else if (frame.type === 'end') {
        hasEnded = true;
        stream.push(null);
      } else {
        break;
      }
    }
    holder.close();
    if (hasEnded && stream.readableLength > 0) stream.once('end', () => stream.destroy());
    // After the next tick, in which a stream that has ended says so.
    else setImmediate(() => stream.destroy());
  }

  const exit = new Promise<TerminalExit>((resolve, reject) => {
    receive(resolve).then(() => reject(lostLink(id)), reject);
  });
  // A caller that hangs up does not wait for the status.
  exit.catch(() => {});
  return { stream, exit, resize: (size) => holder.send({ type: 'resize', size }) };
}

/** Resolves when the command has hung up. */
export async function joinChannel(
  command: ToCommand,
  { stream, exit, resize }: Pick<Terminal, 'stream'> & Partial<Terminal>,
): Promise<void> {
  let wake = (): void => {};
  const exited = exit?.then(
    (status) => command.send({ type: 'exit', exit: status }),
    () => {},
  );
  command.send({ type: 'opened' });
  stream.on('error', () => stream.destroy());
  stream.on('data', (chunk: Buffer) => command.send(chunk) || stream.pause());
  command.socket.on('drain', () => stream.resume()).once('close', () => wake());
  stream.once('end', () => command.send({ type: 'end' }));
  stream.once('close', () => {
    wake();
    void Promise.resolve(exited).then(() => command.send({ type: 'closed' }));
  });
  for (let frame; (frame = await command.nextPiece());) {
    if (!stream.writable) continue;
    if (Buffer.isBuffer(frame)) {
      const bytes = frame;
      await new Promise<void>((resolve) => {
        wake = resolve;
        stream.write(bytes, () => resolve());
        if (command.socket.destroyed) resolve();
      });
    } else if (frame.type === 'end') {
      stream.end();
    } else if (frame.type === 'resize') {
      resize?.(frame.size);
    }
  }
  stream.destroy();
}
