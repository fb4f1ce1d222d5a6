// The byte stream that one SSH connection runs over: TCP, a jump host's channel, or a ProxyCommand.
import { spawn } from 'node:child_process';
import { connect } from 'node:net';
import { Duplex } from 'node:stream';
import type { Client, ClientChannel } from 'ssh2';
import { maskSecrets } from '../../../shared/secrets.ts';
import type { Hop } from './route.ts';

/** An ssh2 channel ignores `destroy`, which its readers rely on. This is an ordinary stream over one. */
export function asStream(channel: ClientChannel): Duplex {
  const stream = new Duplex({
    read: () => channel.resume(),
    write: (chunk: Buffer, _encoding, done) => channel.write(chunk, done),
    final(done) {
      channel.end();
      done();
    },
    destroy(error, done) {
      channel.off('data', pass).resume().close();
      done(error);
    },
  });
  function pass(chunk: Buffer): void {
    if (!stream.push(chunk)) channel.pause();
  }
  channel.on('data', pass).on('end', () => stream.push(null));
  channel.on('error', () => stream.destroy());
  channel.on('close', () =>
    stream.readableLength === 0 ? stream.destroy() : stream.once('end', () => stream.destroy()),
  );
  return stream;
}

function throughCommand(command: string, env: NodeJS.ProcessEnv): Duplex {
  const line = process.platform === 'win32' ? command : `exec ${command}`;
  const child = spawn(line, { shell: true, env });
  let complaint = '';
  child.stderr.on(
    'data',
    (chunk: Buffer) => (complaint = maskSecrets(complaint + chunk.toString()).slice(-500)),
  );
  const stream = new Duplex({
    read: () => child.stdout.resume(),
    write: (chunk: Buffer, _encoding, done) => child.stdin.write(chunk, () => done()),
    destroy(error, done) {
      child.kill();
      for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
      done(error);
    },
  });
  child.stdout.on('data', (chunk: Buffer) => stream.push(chunk) || child.stdout.pause());
  // A broken pipe is followed by the exit, which says more.
  child.stdin.on('error', () => {});
  child.on('error', (error) => stream.destroy(error));
  child.on('close', (status) =>
    stream.destroy(new Error(`its ProxyCommand exited with ${status}: ${complaint.trim()}`)),
  );
  return stream;
}

/** ssh2 writes each packet in three pieces. Those of one turn of the loop leave in one system call, and so in few segments. */
function batched(socket: Duplex): Duplex {
  const write = socket.write.bind(socket);
  socket.write = (bytes: Buffer): boolean => {
    if (!socket.writableCorked) {
      socket.cork();
      setImmediate(() => socket.uncork());
    }
    return write(bytes);
  };
  return socket;
}

export async function openSocket(hop: Hop, via: Client | undefined, env: NodeJS.ProcessEnv): Promise<Duplex> {
  if (via) {
    return new Promise((resolve, reject) => {
      via.forwardOut('127.0.0.1', 0, hop.host, hop.port, (error, channel) =>
        error ? reject(error) : resolve(asStream(channel)),
      );
    });
  }
  if (hop.proxyCommand !== undefined) return throughCommand(hop.proxyCommand, env);
  return batched(connect({ host: hop.host, port: hop.port, noDelay: true }));
}
