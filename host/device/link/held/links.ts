// The holder's links, one for each device: which of them a command gets, and when a new one is dialled.
import { isAbsolute } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Device } from '../../registry/device.ts';
import { foldId } from '../../registry/id.ts';
import type { TypedSecrets } from '../../ssh/login.ts';
import { patienceMs, Refusal } from '../link.ts';
import { LinkError } from '../transport.ts';
import { type Destination, destinationOf, HeldLink } from './link.ts';
import type { Visitor } from './visitor.ts';

function copyOf(typed: TypedSecrets = new Map()): TypedSecrets {
  return new Map([...typed].map(([login, { password, keys }]) => [login, { password, keys: new Map(keys) }]));
}

/** A relative path means a file in the command's folder, where the holder is not. */
function namesRelativePath({ device, route }: Destination): boolean {
  const paths = [...route.jumps, route.board].flatMap((hop) => [
    ...hop.keyFiles,
    ...hop.knownHostsFiles,
    hop.agentSocket,
  ]);
  return [...paths, device.runtime].some(
    (path) => path && path !== 'none' && !path.startsWith('~') && !isAbsolute(path),
  );
}

/** A login for this visitor alone to answer for. `earlier` supplies what was typed before. */
export async function dial(
  destination: Destination,
  visitor: Visitor,
  earlier?: HeldLink,
): Promise<HeldLink> {
  const env = { ...visitor.request.env };
  const { passwordEnv, passphraseEnv } = destination.device;
  for (const name of [passwordEnv, passphraseEnv])
    if (name !== undefined) env[name] = await visitor.ask({ kind: 'variable', text: name });
  const link = new HeldLink(destination, visitor, env, copyOf(earlier?.typed));
  try {
    await link.logIn(visitor);
    return link;
  } catch (error) {
    link.transport.close();
    link.release(visitor);
    const wasRemembered = [...(earlier?.typed.values() ?? [])].some(({ password }) => password !== undefined);
    if (!(error instanceof Refusal && wasRemembered)) throw error;
    // The board may have a new password. The old one must not be tried again, which could lock the account.
    earlier?.typed.clear();
    return dial(destination, visitor);
  }
}

export class Links {
  readonly #held = new Map<string, HeldLink>();
  readonly #dialling = new Map<string, Promise<unknown>>();

  get isEmpty(): boolean {
    return this.#held.size === 0;
  }

  all(device?: string): HeldLink[] {
    return [...this.#held].flatMap(([id, link]) =>
      device === undefined || foldId(device) === id ? link : [],
    );
  }

  /** A link that has just answered, with the visitor admitted. Undefined if the command must dial for itself. */
  async linkFor(device: Device, visitor: Visitor): Promise<HeldLink | undefined> {
    const id = foldId(device.id);
    const destination = destinationOf(device, visitor);
    if (namesRelativePath(destination)) return undefined;
    const held = this.#held.get(id);
    if (held && (visitor.request.isThorough || !held.leadsTo(destination))) this.drop(held);
    else if (held && (await this.#tryLink(held, visitor))) return held;

    const other = this.#dialling.get(id);
    // Another's login is worth a short wait, and no more: it may be waiting for a person who has gone away.
    if (other) await Promise.race([other, setTimeout(patienceMs() / 5, undefined, { ref: false })]);
    const latest = this.#held.get(id);
    if (latest && latest !== held && !visitor.request.isThorough) {
      // That login may have pinned the host's key since this entry was read.
      const pinned = { hostKey: latest.device.hostKey, jumpKeys: latest.device.jumpKeys, ...device };
      if (latest.leadsTo({ ...destination, device: pinned }) && (await this.#tryLink(latest, visitor)))
        return latest;
    }
    const dialling = this.#replace(id, destination, visitor, this.#held.get(id) === held ? held : undefined);
    const settled = dialling.catch(() => {});
    this.#dialling.set(id, settled);
    return dialling.finally(() => this.#dialling.get(id) === settled && this.#dialling.delete(id));
  }

  /** No other command gets it. Those that use it go on. */
  drop(link: HeldLink): void {
    const id = foldId(link.destination.device.id);
    if (this.#held.get(id) === link) this.#held.delete(id);
    link.retire();
  }

  dropSpent(): void {
    for (const link of this.#held.values()) if (link.isSpent) this.drop(link);
  }

  async #tryLink(link: HeldLink, visitor: Visitor): Promise<boolean> {
    link.admit(visitor);
    if (await link.answers()) return true;
    link.release(visitor);
    // It may only be slow, so a command that is using it keeps it.
    link.retire();
    return false;
  }

  async #replace(
    id: string,
    destination: Destination,
    visitor: Visitor,
    earlier: HeldLink | undefined,
  ): Promise<HeldLink | undefined> {
    try {
      const link = await dial(destination, visitor, earlier);
      this.#held.get(id)?.retire();
      this.#held.set(id, link);
      return link;
    } catch (error) {
      const { jumps, board } = destination.route;
      // A ProxyCommand may want to ask on the terminal, or to find a file in the command's folder.
      if (error instanceof LinkError && (jumps[0] ?? board).proxyCommand !== undefined) return undefined;
      throw error;
    }
  }
}
