// The pipes that a service prints into. The supervisor reads them for the log. A measurement borrows them, so that
// its own listening thread stamps each line as it does a check's, and passes on what it has read.
import type { ChildOptions } from '../jobs/child.ts';
import { PipeReader } from '../jobs/pipes.ts';
import type { LogStream, ServiceLog } from './log.ts';
import type { Peer, PipeOffer } from './peer.ts';

interface Outlet {
  offer: PipeOffer;
  reader: PipeReader;
  write: (data: Buffer) => void;
}

export class Outlets {
  readonly #log: ServiceLog;
  readonly #open = new Map<number, Outlet>();
  #lastId = 0;
  #borrower: Peer | undefined;

  constructor(log: ServiceLog) {
    this.#log = log;
  }

  get borrower(): Peer | undefined {
    return this.#borrower;
  }

  /** Stands in for a measurement's stamper, so the process gets the same terminal as in a check. */
  readerFor(name: string, masks: Record<string, string>): NonNullable<ChildOptions['stamper']> {
    let count = 0;
    return {
      // Standard output is opened first.
      read: (fd, relay) => this.#add({ name, isStderr: count++ > 0, relay }, fd, this.#log.open(name, masks)),
    };
  }

  /** Also those that are opened later. */
  async lend(peer: Peer): Promise<void> {
    if (this.#borrower) throw new Error('Another measurement is reading the service.');
    this.#borrower = peer;
    peer.handlers.heard = ({ id, data }) => {
      this.#open.get(id)?.write(Buffer.from(data, 'base64'));
      return null;
    };
    await Promise.all([...this.#open.values()].map((outlet) => this.#offer(outlet)));
  }

  /** Whether this peer still had them. */
  takeBack(peer: Peer): boolean {
    if (this.#borrower !== peer) return false;
    this.#borrower = undefined;
    for (const { reader } of this.#open.values()) reader.setPaused(false);
    return true;
  }

  async #offer({ offer, reader }: Outlet): Promise<void> {
    if (!this.#borrower) return;
    reader.setPaused(true);
    await this.#borrower.call('offer', offer);
  }

  async #add(
    which: Pick<PipeOffer, 'name' | 'isStderr' | 'relay'>,
    fd: number,
    stream: LogStream,
  ): Promise<() => Promise<void>> {
    const offer = {
      ...which,
      id: ++this.#lastId,
      path: `/proc/${process.pid}/fd/${fd}`,
      isInsideLine: false,
    };
    const write = (data: Buffer): void => {
      offer.isInsideLine = data.at(-1) !== 10 && data.at(-1) !== 13;
      stream.write(data);
    };
    const outlet = { offer, write, reader: new PipeReader(fd, write) };
    this.#open.set(offer.id, outlet);
    // A borrower that cannot read it has failed by itself, and gives the pipes back.
    await this.#offer(outlet).catch(() => {});
    return async () => {
      // The borrower may hold a dying service's last lines, which belong in the log.
      await this.#borrower?.call('withdraw', { id: offer.id }).catch(() => {});
      outlet.reader.close(false);
      this.#open.delete(offer.id);
      stream.end();
    };
  }
}
