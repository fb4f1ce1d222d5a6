// The link to a registered board: the one that the holder keeps, or where there can be none, a login of our own.
import type { Duplex } from 'node:stream';
import type { Device } from '../registry/device.ts';
import type { Report } from '../ssh/report.ts';
import type { StageSpec } from '../ssh/stage.ts';
import type { SshOptions, SshTransport } from '../ssh/transport.ts';
import { Lease, takeLease } from './held/lease.ts';
import { Refusal } from './link.ts';
import type { Calls, Terminal, TerminalRequest, Transport } from './transport.ts';

export interface DeviceLinkOptions extends SshOptions {
  /** False only logs in, for a terminal or a stage. The first call would still start the agent. */
  needsAgent?: boolean;
}

export class DeviceLink implements Transport {
  readonly #name: string;
  readonly #options: DeviceLinkOptions;
  readonly #closed = new AbortController();
  /** As it was at the first login. An edit of the list must not lead a running command to another board. */
  #device: Device | undefined;
  #way: Promise<Lease | SshTransport> | undefined;

  constructor(name: string, options: DeviceLinkOptions) {
    this.#name = name;
    this.#options = options;
  }

  /** As the list spells it, once connected. */
  get id(): string {
    return this.#device?.id ?? this.#name;
  }

  async connect(): Promise<void> {
    const way = await this.#currentWay();
    if (!(way instanceof Lease)) await (this.#options.needsAgent === false ? way.session() : way.connect());
  }

  async usedPassword(): Promise<boolean> {
    const way = await this.#currentWay();
    return way instanceof Lease ? way.usedPassword : way.dialler.usedPassword;
  }

  async calls(): Promise<Calls | undefined> {
    const way = await this.#currentWay();
    return way instanceof Lease ? way : undefined;
  }

  async open(): Promise<Duplex> {
    return (await this.#currentWay()).open();
  }

  async terminal(request: TerminalRequest): Promise<Terminal> {
    return (await this.#currentWay()).terminal(request);
  }

  /** Runs a script of deploy/ in the board's shell, which needs no agent. */
  async runStage(spec: Omit<StageSpec, 'input' | 'onSent'>): Promise<Report> {
    return (await this.#currentWay()).runStage(spec);
  }

  close(): void {
    this.#closed.abort();
  }

  async #currentWay(): Promise<Lease | SshTransport> {
    const isFresh = this.#way === undefined;
    const attempt = (this.#way ??= this.#findWay().catch((error: unknown) => {
      // A refusal stands for the rest of this command: more tries could lock the account.
      if (!(error instanceof Refusal)) this.#way = undefined;
      throw error;
    }));
    const way = await attempt;
    if (isFresh || !(way instanceof Lease) || !way.isOver) return way;
    if (this.#way === attempt) this.#way = undefined;
    return this.#currentWay();
  }

  async #findWay(): Promise<Lease | SshTransport> {
    const { signal } = this.#closed;
    const isThorough = this.#options.isThorough && !this.#device;
    const options = { ...this.#options, isThorough };
    const lease = options.agent ? undefined : await takeLease(this.#device ?? this.#name, options, signal);
    if (lease) {
      this.#device = lease.device;
      return lease;
    }
    this.#device ??= (await import('../registry/registry.ts')).findDevice(this.#name);
    const { SshTransport } = await import('../ssh/transport.ts');
    signal.throwIfAborted();
    const transport = new SshTransport(this.#device, options);
    signal.addEventListener('abort', () => transport.close());
    return transport;
  }
}
