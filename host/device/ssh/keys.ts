// The keys that a login may offer, from files and from the ssh-agent, behind the one interface that ssh2 asks.
import { callbackify, promisify } from 'node:util';
import ssh2, { type BaseAgent, type ParsedKey, type SignCallback, type SigningRequestOptions } from 'ssh2';
import { messageOf } from '../../../shared/error.ts';
import { type KeyFile, readKeyFile } from './key-file.ts';
import type { Hop } from './route.ts';

export interface Identity {
  /** A file's path, or `ssh-agent`. */
  source: string;
  publicKey: ParsedKey;
  sign(data: Buffer, options: SigningRequestOptions): Promise<Buffer>;
}

export interface KeySearch {
  unlock(file: KeyFile): Promise<ParsedKey>;
  /** Told why a key cannot be used, which matters only if the login fails. */
  onProblem(text: string): void;
}

function isSameKey(a: ParsedKey, b: ParsedKey | undefined): boolean {
  return b !== undefined && a.getPublicSSH().equals(b.getPublicSSH());
}

async function agentIdentities(socket: string): Promise<Identity[]> {
  const agent = new ssh2.OpenSSHAgent(socket);
  const keys = (await promisify(agent.getIdentities.bind(agent))()) ?? [];
  return keys
    .filter((key) => 'getPublicSSH' in key)
    .map((publicKey) => ({
      source: 'ssh-agent',
      publicKey,
      sign: (data, options) =>
        new Promise((resolve, reject) => {
          agent.sign(publicKey, data, options, (error, signed) => (signed ? resolve(signed) : reject(error)));
        }),
    }));
}

async function fileIdentity(file: KeyFile, search: KeySearch): Promise<Identity> {
  return {
    source: file.path,
    publicKey: file.publicKey ?? (await search.unlock(file)),
    sign: async (data, { hash }) => (await search.unlock(file)).sign(data, hash),
  };
}

/** Named files first, then the agent's keys, then the usual files. The agent signs for any key that it holds. */
export async function findIdentities(hop: Hop, search: KeySearch): Promise<Identity[]> {
  let held: Identity[] = [];
  try {
    if (hop.agentSocket !== undefined) held = await agentIdentities(hop.agentSocket);
  } catch (error) {
    if (process.platform !== 'win32') search.onProblem(`ssh-agent: ${messageOf(error)}`);
  }
  const filed: Identity[] = [];
  for (const path of hop.keyFiles) {
    try {
      const file = readKeyFile(path);
      if (!file && hop.hasNamedKeys) search.onProblem(`${path} does not exist.`);
      if (!file) continue;
      const inAgent = held.find(({ publicKey }) => isSameKey(publicKey, file.publicKey));
      filed.push(inAgent ?? (await fileIdentity(file, search)));
    } catch (error) {
      search.onProblem(messageOf(error));
    }
  }
  if (hop.usesFilesOnly) return filed;
  return [...new Set(hop.hasNamedKeys ? [...filed, ...held] : [...held, ...filed])];
}

/** ssh2 asks an agent for a signature only once the board has said that it would take the key. */
export function asAgent(identity: Identity): BaseAgent {
  return new (class extends ssh2.BaseAgent<ParsedKey> {
    getIdentities(done: (error: null, keys: ParsedKey[]) => void): void {
      done(null, [identity.publicKey]);
    }

    sign(
      _key: ParsedKey,
      data: Buffer,
      options: SigningRequestOptions | SignCallback,
      done?: SignCallback,
    ): void {
      if (typeof options === 'function') callbackify(() => identity.sign(data, {}))(options);
      else if (done) callbackify(() => identity.sign(data, options))(done);
    }
  })();
}
