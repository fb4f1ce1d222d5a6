// The process that holds a user's links between commands. One serves all boards, and it ends with its last link.
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, linkSync, lstatSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { dirname, join } from 'node:path';
import { hasCode } from '../../../../shared/error.ts';
import { closeInherited } from '../../../../shared/inherited-files.ts';
import { configDir } from '../../../config/folder.ts';
import { findDevice, listDevices } from '../../registry/registry.ts';
import { agentBundle } from '../local.ts';
import { callHolder, Frames, type ToCommand } from './frames.ts';
import { Links } from './links.ts';
import { failureOf, type LeaseRequest } from './notes.ts';
import { findPlace } from './place.ts';
import { Visitor } from './visitor.ts';
import { doWork, type Leased } from './work.ts';

const SWEEP_MS = 1000;
/** A command that waits for a board to boot comes back within this, and should not need a new holder each time. */
const LINGER_SWEEPS = 3;
const BACKLOG = 4096;

/** The socket gets its name once it listens, and only if the name is free. Gives its inode, unless another won. */
async function publish(server: Server, socket: string): Promise<number | undefined> {
  const draft = join(dirname(socket), `${process.pid}.new`);
  rmSync(draft, { force: true });
  await once(server.listen({ path: draft, backlog: BACKLOG }), 'listening');
  try {
    for (;;) {
      try {
        linkSync(draft, socket);
        return lstatSync(draft).ino;
      } catch (error) {
        if (!hasCode(error, 'EEXIST')) throw error;
      }
      const other = await callHolder(socket);
      other?.close();
      if (other) return undefined;
      // Left by a holder that was killed.
      rmSync(socket, { force: true });
    }
  } finally {
    rmSync(draft, { force: true });
  }
}

class Holder {
  readonly links = new Links();
  readonly #leases = new Map<number, Leased>();
  connections = 0;
  quietSweeps = 0;

  async serve(command: ToCommand): Promise<void> {
    this.connections++;
    this.quietSweeps = 0;
    command.socket.once('close', () => this.connections--);
    try {
      const note = await command.nextNote();
      if (note?.type === 'lease') return await this.#lease(command, note);
      if (note?.type === 'list' || note?.type === 'close') {
        const links = this.links.all(note.device);
        command.send({ type: 'links', version: 1, links: links.map(({ state }) => state) });
        if (note.type === 'list') return;
        for (const link of links) this.links.drop(link);
        this.quietSweeps = LINGER_SWEEPS;
        return;
      }
      const leased = note && 'lease' in note && this.#leases.get(note.lease);
      if (leased) await doWork(command, note, leased);
      else command.close();
    } catch (error) {
      command.send(failureOf(error));
      // What the command still sends is dropped, so that its hang-up is seen.
      command.socket.removeAllListeners('data').resume();
    }
  }

  async #lease(command: ToCommand, request: LeaseRequest): Promise<void> {
    const visitor = new Visitor(command, request);
    const isNamed = typeof request.device === 'string';
    const devices = isNamed ? listDevices() : [];
    const device = typeof request.device === 'string' ? findDevice(request.device, devices) : request.device;
    const link = await this.links.linkFor(device, visitor);
    if (!link) return visitor.tell({ type: 'declined' });
    const { ended } = await link.transport.session();
    try {
      if (request.needsAgent) await link.calls.connect(visitor.left);
    } catch (error) {
      // This ends an install that nobody waits for. And a new login may mend what this one could not.
      link.retire();
      if (ended.aborted && !visitor.left.aborted && link.hasServed) return visitor.dismiss();
      throw error;
    }
    if (visitor.left.aborted || ended.aborted) return visitor.dismiss();
    link.hasServed = true;
    ended.addEventListener('abort', () => visitor.dismiss(), { signal: visitor.left });
    // Not counted up, or a successor of this holder would take the number for one of its own.
    const lease = randomInt(2 ** 47);
    this.#leases.set(lease, { link, visitor });
    visitor.left.addEventListener('abort', () => this.#leases.delete(lease));
    visitor.tell({
      type: 'leased',
      lease,
      device: link.device,
      usedPassword: link.transport.dialler.usedPassword,
      secretVariables: devices.flatMap((each) => [each.passwordEnv ?? [], each.passphraseEnv ?? []].flat()),
    });
  }
}

/** Resolves when there is nothing left to hold. */
export async function holdLinks(): Promise<void> {
  closeInherited();
  const socket = findPlace()?.socket;
  if (socket === undefined) return;
  // Read now, since an upgrade may replace the file.
  agentBundle();
  const holder = new Holder();
  const server = createServer((connection) => void holder.serve(new Frames(connection)));
  const inode = await publish(server, socket);
  if (inode === undefined) return void server.close();
  const isReachable = (): boolean => lstatSync(socket, { throwIfNoEntry: false })?.ino === inode;
  process.once('exit', () => {
    if (!isReachable()) return;
    rmSync(socket);
    if (readdirSync(dirname(socket)).length === 0 && !socket.startsWith(configDir()))
      rmdirSync(dirname(socket));
  });
  await new Promise<void>((resolve) => {
    for (const name of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.once(name, resolve);
    setInterval(() => {
      const isWanted = isReachable() && existsSync(configDir());
      if (isWanted) holder.links.dropSpent();
      else for (const link of holder.links.all()) holder.links.drop(link);
      if (holder.connections > 0 || !holder.links.isEmpty) return;
      if (!isWanted || ++holder.quietSweeps > LINGER_SWEEPS) resolve();
    }, SWEEP_MS);
  });
  for (const link of holder.links.all()) link.transport.close();
}
