// Where the holder of links listens. Whoever can connect to it is logged in to the boards, so it is in a folder
// that only the user can enter.
import { mkdirSync, readdirSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { isPrivate, LONGEST_SOCKET_PATH, shortHash } from '../../../../shared/agent-folder.ts';
import { configDir } from '../../../config/folder.ts';
import { thisBinary } from './binary.ts';

export interface Place {
  binary: string;
  socket: string;
  /** All of the holder's environment. It has no secret of moss's. */
  env: NodeJS.ProcessEnv;
}

/** What a holder reads for itself. A command with other values gets another holder. */
const SETTINGS =
  /^(HOME|XDG_CACHE_HOME|MOSS_SSH_TIMEOUT|MOSS_NODE_MIRROR|NODE_EXTRA_CA_CERTS|(HTTPS?|NO)_PROXY)$/i;
const SUFFIX = '.sock';

let agentStamp: string | undefined;

/** A home may be shared by several machines, and a socket works only on the one that made it. */
function prefix(): string {
  return `${shortHash(hostname()).slice(0, 6)}-`;
}

/** The second is for a config folder whose path is too long for a socket, or that cannot be written. */
function folders(): string[] {
  // Windows has no private folder for a pipe: any user may take a pipe's name first.
  const uid = process.getuid?.();
  if (uid === undefined) return [];
  return [join(configDir(), 'links'), `/tmp/moss-${uid}-links-${shortHash(configDir())}`];
}

function makePrivate(folder: string): boolean {
  if (isPrivate(folder)) return true;
  try {
    mkdirSync(folder, { mode: 0o700 });
  } catch {
    // It may be another command's, made just now, or another user's.
  }
  return isPrivate(folder);
}

/** Undefined where no link can be held. */
export function findPlace(): Place | undefined {
  const binary = thisBinary();
  if (!binary || !statSync(configDir(), { throwIfNoEntry: false })) return undefined;
  if (agentStamp === undefined) {
    const agent = statSync(join(dirname(binary.path), 'agent.cjs'), { throwIfNoEntry: false });
    agentStamp = `${agent?.size} ${agent?.ctimeMs}`;
  }
  const settings = Object.keys(process.env)
    .filter((name) => SETTINGS.test(name))
    .toSorted()
    .map((name) => [name, process.env[name]]);
  const name = prefix() + shortHash(JSON.stringify([binary.build, agentStamp, settings])) + SUFFIX;
  const folder = folders().find(
    (each) => Buffer.byteLength(join(each, name)) <= LONGEST_SOCKET_PATH && makePrivate(each),
  );
  if (folder === undefined) return undefined;
  // The holder has V8 flags of its own, so it would refuse the commands' code cache, and overwrite it.
  const own = { PATH: process.env.PATH, MOSS_CODE_CACHE: 'off', MOSS_CONFIG_DIR: configDir() };
  const env = { ...Object.fromEntries(settings), ...own };
  return { binary: binary.path, socket: join(folder, name), env };
}

/** The sockets of all of this user's holders, of whatever version of moss. */
export function allSockets(): string[] {
  return folders()
    .filter(isPrivate)
    .flatMap((folder) =>
      readdirSync(folder)
        .filter((name) => name.startsWith(prefix()) && name.endsWith(SUFFIX))
        .map((name) => join(folder, name)),
    );
}
