// The Node project's own builds, downloaded by this machine: the board needs no internet.
import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { EnvHttpProxyAgent, fetch, type Response } from 'undici';
import { Exit, messageOf, MossError } from '../../../shared/error.ts';
import { type LinkOptions, patienceMs } from '../link/link.ts';
import type { Binary } from './binary.ts';
import { cachedBinary } from './cache.ts';

/** The last major version of Node with builds for 32-bit Arm. */
const LINE = 'v22';
const DEFAULT_MIRROR = 'https://nodejs.org/dist';
const DOWNLOAD_PATIENCE = 3;

type Get = (name: string) => Promise<Response>;

async function fetchArchive(
  get: Get,
  platform: string,
  folder: string,
  { onProgress }: LinkOptions,
): Promise<string> {
  const listed = new RegExp(`^([0-9a-f]{64}) [ *](node-${LINE}[\\d.]+-${platform}\\.tar\\.gz)$`, 'm');
  const [, published, name] = listed.exec(await (await get('SHASUMS256.txt')).text()) ?? [];
  if (name === undefined) throw new Error(`SHASUMS256.txt lists no build for ${platform}`);
  const response = await get(name);
  const totalBytes = Number(response.headers.get('content-length'));
  const hash = createHash('sha256');
  async function* counted(): AsyncGenerator<Uint8Array> {
    let doneBytes = 0;
    const chunks: AsyncIterable<Uint8Array> | [] = response.body ?? [];
    for await (const chunk of chunks) {
      hash.update(chunk);
      onProgress?.({
        kind: 'transfer',
        what: `Downloading ${name}`,
        doneBytes: (doneBytes += chunk.length),
        totalBytes,
      });
      yield chunk;
    }
  }
  await pipeline(counted, createWriteStream(join(folder, name)));
  if (hash.digest('hex') !== published) throw new Error(`${name} does not have its published SHA-256`);
  return join(folder, name);
}

async function download(platform: string, folder: string, options: LinkOptions): Promise<string> {
  const mirror = (process.env.MOSS_NODE_MIRROR || DEFAULT_MIRROR).replace(/\/+$/, '');
  const timeout = patienceMs() * DOWNLOAD_PATIENCE;
  const dispatcher = new EnvHttpProxyAgent({ headersTimeout: timeout, bodyTimeout: timeout });
  const get: Get = async (name) => {
    const response = await fetch(`${mirror}/latest-${LINE}.x/${name}`, {
      dispatcher,
      signal: options.signal,
    });
    if (!response.ok) throw new Error(`${name} gave HTTP ${response.status}`);
    return response;
  };
  try {
    return await fetchArchive(get, platform, folder, options);
  } catch (error) {
    options.signal?.throwIfAborted();
    const why = messageOf(error instanceof Error && error.cause instanceof Error ? error.cause : error);
    throw new MossError(Exit.device, `Cannot download Node for ${platform} from ${mirror}: ${why}.`, {
      next: 'Set MOSS_NODE_MIRROR to another mirror, or fetch the archive by other means and add the device with --runtime FILE.',
    });
  } finally {
    await dispatcher.destroy();
  }
}

export function officialBinary(platform: string, options: LinkOptions): Promise<Binary> {
  return cachedBinary(`${LINE}-${platform}`, (folder) => download(platform, folder, options));
}
