// One login that the holder keeps, with the one gRPC connection that all commands share. It is never dialled
// again: when it ends, the next command makes another, by the settings of that moment and on its own terminal.
import type { Device } from '../../registry/device.ts';
import { keepSecretsOf } from '../../registry/registry.ts';
import type { TypedSecrets } from '../../ssh/login.ts';
import { pinOf, placeOf, refuseRevoked, withPin } from '../../ssh/pins.ts';
import { type Route, routeTo } from '../../ssh/route.ts';
import type { Session } from '../../ssh/session.ts';
import { SshTransport } from '../../ssh/transport.ts';
import { GrpcCalls } from '../grpc.ts';
import { patienceMs } from '../link.ts';
import type { HeldLinkState } from './notes.ts';
import type { Visitor } from './visitor.ts';

/** A link that is slower to answer than a tenth of the time-out and a few of its own round trips is replaced. */
const ROUND_TRIPS = 4;

/** For code that reads `process.env`, or keeps that object, before it first waits. */
function asIfIn<T>(env: NodeJS.ProcessEnv, work: () => T): T {
  const own = process.env;
  process.env = env;
  try {
    return work();
  } finally {
    process.env = own;
  }
}

/** A device as one command sees it: its entry, and its way through that command's ~/.ssh/config. */
export interface Destination {
  device: Device;
  route: Route;
}

export function destinationOf(device: Device, { request }: Visitor): Destination {
  return { device, route: asIfIn(request.env, () => routeTo(device)) };
}

/** All that a login rests on, but for host keys. Each terminal may have an ssh-agent of its own. */
function signatureOf({
  device: { agentDir, runtime, passwordEnv, passphraseEnv },
  route,
}: Destination): string {
  return JSON.stringify([route, agentDir, runtime, passwordEnv, passphraseEnv], (key, value: unknown) =>
    key === 'agentSocket' ? undefined : value,
  );
}

export class HeldLink {
  readonly destination: Destination;
  readonly transport: SshTransport;
  readonly calls: GrpcCalls;
  /** What was typed to log in. It stays in this process's memory, and goes with the link. */
  readonly typed: TypedSecrets;
  /** Whether a command has had a lease on it. */
  hasServed = false;
  readonly #visitors = new Set<Visitor>();
  #session: Session | undefined;
  #roundTripMs = 0;
  #idleSince = Date.now();
  #holdMs = 0;
  #isRetired = false;

  /** `env` is the visitor's, with the variables that hold the device's secrets. */
  constructor(destination: Destination, visitor: Visitor, env: NodeJS.ProcessEnv, typed: TypedSecrets) {
    this.destination = destination;
    this.typed = typed;
    // Or a ProxyCommand would get them: this process learns their values only here.
    asIfIn(env, () => keepSecretsOf(destination.device));
    this.transport = asIfIn(
      env,
      () =>
        new SshTransport(destination.device, {
          typed,
          dialsOnce: true,
          isThorough: visitor.request.isThorough,
          prompt: visitor.prompt,
          onProgress: (progress) => {
            for (const each of this.#visitors) each.tell({ type: 'progress', progress });
          },
        }),
    );
    this.calls = new GrpcCalls(destination.device.id, () => this.transport.open());
  }

  /** The entry, with the keys that were pinned at this login. */
  get device(): Device {
    const shown = [...this.transport.dialler.shownKeys];
    return shown.reduce((device, [hop, key]) => withPin(device, hop, key), this.destination.device);
  }

  get isUp(): boolean {
    return this.#session?.ended.aborted === false;
  }

  /** Whether the server has refused it one more session, as sshd does past MaxSessions. */
  get isFull(): boolean {
    return this.isUp && this.#session?.isFull === true;
  }

  /** A link that is down is kept for what was typed, so that a reboot does not ask for it again. */
  get isSpent(): boolean {
    if (this.#visitors.size > 0) return false;
    const knowsSecrets = [...this.typed.values()].some(({ password, keys }) => password || keys.size > 0);
    // By the date, which also counts the time that this machine slept.
    return Math.abs(Date.now() - this.#idleSince) >= this.#holdMs || !(this.isUp || knowsSecrets);
  }

  get state(): HeldLinkState {
    const { device, route } = this.destination;
    const commands = this.#visitors.size;
    return {
      device: device.id,
      address: `${route.board.user}@${placeOf(route.board)}`,
      state: this.isUp ? (commands > 0 ? 'in use' : 'idle') : 'down',
      commands,
      endsInMs: commands > 0 ? null : Math.max(0, this.#idleSince + this.#holdMs - Date.now()),
      pid: process.pid,
    };
  }

  async logIn(visitor: Visitor): Promise<void> {
    const giveUp = (): void => this.transport.close();
    visitor.left.throwIfAborted();
    visitor.left.addEventListener('abort', giveUp);
    this.admit(visitor);
    try {
      this.#session = await this.transport.session();
    } finally {
      visitor.left.removeEventListener('abort', giveUp);
    }
  }

  /** Whether a new login would go the same way, and accept the host keys that this one was shown. */
  leadsTo(wanted: Destination): boolean {
    if (signatureOf(wanted) !== signatureOf(this.destination)) return false;
    return [...this.transport.dialler.shownKeys].every(([hop, key]) => {
      try {
        refuseRevoked(wanted.device, hop, key);
      } catch {
        return false;
      }
      return pinOf(wanted.device, hop)?.fingerprint === key.fingerprint;
    });
  }

  /** After a power cut or a sleep, a dead connection looks like an idle one. Only an answer tells them apart. */
  async answers(): Promise<boolean> {
    if (this.#isRetired) return false;
    const began = performance.now();
    if (!(await this.#session?.answersWithin(patienceMs() / 10 + ROUND_TRIPS * this.#roundTripMs)))
      return false;
    this.#roundTripMs = performance.now() - began;
    return true;
  }

  admit(visitor: Visitor): void {
    if (visitor.left.aborted || this.#visitors.has(visitor)) return;
    this.#visitors.add(visitor);
    visitor.left.addEventListener('abort', () => this.release(visitor));
  }

  release(visitor: Visitor): void {
    if (!this.#visitors.delete(visitor)) return;
    this.#idleSince = Date.now();
    this.#holdMs = visitor.request.holdMs;
    if (this.#isRetired) this.retire();
  }

  /** Closes it as soon as no command uses it. */
  retire(): void {
    this.#isRetired = true;
    if (this.#visitors.size === 0) this.transport.close();
  }
}
