// Connects to a device through its jump hosts, as often as it is asked to.
import type { Client } from 'ssh2';
import { messageOf } from '../../../shared/error.ts';
import type { Device } from '../device.ts';
import type { LinkOptions } from '../link.ts';
import { type Connection, handshake, KEY_TYPES, TooManyTries } from './handshake.ts';
import type { HostKey } from './known-hosts.ts';
import { Login } from './login.ts';
import { type HostKeyGuard, pinningGuard, placeOf } from './pins.ts';
import { type Hop, routeTo } from './route.ts';
import { Session } from './session.ts';

interface Stop {
  hop: Hop;
  login: Login;
}

/** The host showed a key of one type, and the expected one may be of another. */
class WrongType extends Error {}

export class Dialler {
  readonly #device: Device;
  readonly #options: LinkOptions;
  readonly #guard: HostKeyGuard;
  readonly #jumps: Stop[];
  readonly #board: Stop;

  constructor(
    device: Device,
    options: LinkOptions,
    { guard = pinningGuard(device, options), usesKeysOnly = false } = {},
  ) {
    this.#device = device;
    this.#options = options;
    this.#guard = guard;
    const { jumps, board } = routeTo(device);
    this.#jumps = jumps.map((hop) => ({ hop, login: new Login(device, hop) }));
    this.#board = { hop: board, login: new Login(device, board, usesKeysOnly) };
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
    const expected = this.#guard.expected(hop);
    const isExpected = (type: string): number => Number(expected.some((key) => key.type === type));
    const keyTypes = KEY_TYPES.toSorted((a, b) => isExpected(b) - isExpected(a));
    const untyped = expected.find((key) => key.type === undefined);
    const passedOver: HostKey[] = [];
    const admit = async (shown: HostKey): Promise<void> => {
      if (untyped && shown.fingerprint !== untyped.fingerprint && passedOver.push(shown) < keyTypes.length) {
        throw new WrongType();
      }
      await this.#guard.admit(hop, shown);
      if (hop.isBoard)
        this.#options.onProgress?.({ kind: 'stage', stage: 'reach', detail: this.#describe(shown) });
    };
    for (;;) {
      const left = keyTypes.filter((type) => !passedOver.some((key) => key.type === type));
      try {
        return await handshake({
          ...this.#options,
          device: this.#device,
          hop,
          via,
          keyTypes: left,
          admit,
          login,
        });
      } catch (error) {
        if (error instanceof WrongType) continue;
        if (
          error instanceof TooManyTries &&
          login &&
          !login.skipsKeys &&
          !login.sentPassword &&
          this.#options.prompt
        ) {
          login.skipsKeys = true;
          continue;
        }
        // The host has no key of any other type, so the guard gets to refuse the first that it showed.
        if (passedOver[0] && /no matching host key/i.test(messageOf(error)))
          await this.#guard.admit(hop, passedOver[0]);
        throw error;
      }
    }
  }

  #describe(key: HostKey): string {
    const places = [...this.#jumps, this.#board].map(({ hop }) => placeOf(hop)).toReversed();
    return `${places.join(' through ')}, host key ${key.fingerprint}`;
  }
}
