// Connects to a device through its jump hosts, as often as it is asked to.
import type { Client } from 'ssh2';
import { childEnvironment } from '../../../shared/secrets.ts';
import type { Device } from '../registry/device.ts';
import type { LinkOptions } from '../link/link.ts';
import { type Connection, type Handshake, handshake, KEY_TYPES, TooManyTries } from './handshake.ts';
import type { HostKey } from './known-hosts.ts';
import { Login } from './login.ts';
import { type HostKeyGuard, pinningGuard, placeOf } from './pins.ts';
import { type Hop, routeTo } from './route.ts';
import { Session } from './session.ts';

interface Stop {
  hop: Hop;
  login: Login;
}

/** A fingerprint does not say which of a host's keys it is, so this looks at each. It sends no credential. */
async function findKeyType(
  place: Omit<Handshake, 'keyTypes' | 'admit' | 'login'>,
  fingerprint: string,
): Promise<string | undefined> {
  const seen: HostKey[] = [];
  const admit = async (shown: HostKey): Promise<void> => void seen.push(shown);
  try {
    for (let keyTypes = KEY_TYPES; seen.length < KEY_TYPES.length;) {
      (await handshake({ ...place, keyTypes, admit, login: undefined })).socket.destroy();
      if (seen.at(-1)?.fingerprint === fingerprint) return seen.at(-1)?.type;
      keyTypes = keyTypes.filter((type) => type !== seen.at(-1)?.type);
    }
  } catch (error) {
    // Once it has shown a key, a host fails only because it has no other.
    if (seen.length === 0) throw error;
  }
  return undefined;
}

export interface DiallerOptions {
  guard?: HostKeyGuard;
  usesKeysOnly?: boolean;
}

/** It keeps to the environment and the ~/.ssh/config of the moment when it was made. */
export class Dialler {
  /** The key of each host that has been admitted. */
  readonly shownKeys = new Map<Hop, HostKey>();
  readonly #childEnvironment = childEnvironment();
  readonly #device: Device;
  readonly #options: LinkOptions;
  readonly #guard: HostKeyGuard;
  readonly #jumps: Stop[];
  readonly #board: Stop;

  constructor(
    device: Device,
    options: LinkOptions,
    { guard = pinningGuard(device, options), usesKeysOnly = false }: DiallerOptions = {},
  ) {
    this.#device = device;
    this.#options = options;
    this.#guard = guard;
    const { typed = new Map() } = options;
    const { jumps, board } = routeTo(device);
    this.#jumps = jumps.map((hop) => ({ hop, login: new Login(device, hop, typed) }));
    this.#board = { hop: board, login: new Login(device, board, typed, usesKeysOnly) };
  }

  get user(): string {
    return this.#board.hop.user;
  }

  /** Whether the last login to the board needed a password. */
  get usedPassword(): boolean {
    return this.#board.login.credential === 'a password';
  }

  async dial(): Promise<Session> {
    const session = new Session(this.#device.id, await this.#walk(true), this.#options.signal);
    const detail = `as ${this.user}, with ${this.#board.login.credential}`;
    this.#options.onProgress?.({ kind: 'stage', stage: 'log in', detail });
    return session;
  }

  /** Shows the board's host key to the guard, and sends the board no credential. */
  async knock(): Promise<void> {
    for (const { socket } of await this.#walk(false)) socket.destroy();
  }

  async #walk(logsIn: boolean): Promise<[board: Connection, ...jumps: Connection[]]> {
    const jumps: Connection[] = [];
    try {
      for (const { hop, login } of this.#jumps)
        jumps.unshift(await this.#reach(hop, jumps[0]?.client, login));
      const { hop, login } = this.#board;
      return [await this.#reach(hop, jumps[0]?.client, logsIn ? login : undefined), ...jumps];
    } catch (error) {
      for (const { socket } of jumps) socket.destroy();
      throw error;
    }
  }

  async #reach(hop: Hop, via: Client | undefined, login: Login | undefined): Promise<Connection> {
    const admit = async (shown: HostKey): Promise<void> => {
      await this.#guard.admit(hop, shown);
      this.shownKeys.set(hop, shown);
      if (hop.isBoard)
        this.#options.onProgress?.({ kind: 'stage', stage: 'reach', detail: this.#describe(shown) });
    };
    const place = { ...this.#options, device: this.#device, hop, via, env: this.#childEnvironment };
    const expected = await Promise.all(
      this.#guard.expected(hop).map(async ({ type, fingerprint }) => type ?? findKeyType(place, fingerprint)),
    );
    const keyTypes = KEY_TYPES.toSorted(
      (a, b) => Number(expected.includes(b)) - Number(expected.includes(a)),
    );
    try {
      return await handshake({ ...place, keyTypes, admit, login });
    } catch (error) {
      if (!(error instanceof TooManyTries && login && !login.sentPassword && this.#options.prompt))
        throw error;
      login.skipsKeys = true;
      return handshake({ ...place, keyTypes, admit, login });
    }
  }

  #describe(key: HostKey): string {
    const places = [...this.#jumps, this.#board].map(({ hop }) => placeOf(hop)).toReversed();
    return `${places.join(' through ')}, host key ${key.fingerprint}`;
  }
}
