// Loaded on demand, because undici takes a while to load.
import type { LookupAddress } from 'node:dns';
import type { LookupFunction } from 'node:net';
import { EnvHttpProxyAgent, fetch } from 'undici';
import { messageOf } from '../../../shared/error.ts';
import { VERSION } from '../../../shared/version.ts';

const TIME_LIMIT_MS = 30_000;
const LARGEST_BODY_BYTES = 5 * 1024 * 1024;

export interface Page {
  status: number;
  location: string | null;
  contentType: string;
  body: Buffer;
  isCut: boolean;
}

interface RequestOptions {
  signal: AbortSignal;
  headers?: Record<string, string>;
  /** Makes it a POST. */
  body?: string;
  /** Connects to these and no others, so that a name cannot lead elsewhere than was approved. */
  addresses?: LookupAddress[];
}

function pinnedTo(addresses: LookupAddress[]): LookupFunction {
  return (name, options, done) => {
    const [first] = addresses;
    if (!first) done(new Error(`${name} has no address.`), []);
    else if (options.all) done(null, addresses);
    else done(null, first.address, first.family);
  };
}

/** One request, by way of the proxy variables, that follows no redirect. */
export async function request(url: URL, { signal, headers, body, addresses }: RequestOptions): Promise<Page> {
  const dispatcher = new EnvHttpProxyAgent(addresses && { connect: { lookup: pinnedTo(addresses) } });
  const timeLimit = AbortSignal.timeout(TIME_LIMIT_MS);
  try {
    const response = await fetch(url, {
      method: body === undefined ? 'GET' : 'POST',
      headers: { 'user-agent': `moss/${VERSION}`, ...headers },
      body,
      redirect: 'manual',
      dispatcher,
      signal: AbortSignal.any([signal, timeLimit]),
    });
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > LARGEST_BODY_BYTES) break;
      chunks.push(chunk);
    }
    return {
      status: response.status,
      location: response.headers.get('location'),
      contentType: response.headers.get('content-type') ?? 'text/plain',
      body: Buffer.concat(chunks),
      isCut: size > LARGEST_BODY_BYTES,
    };
  } catch (error) {
    const why = timeLimit.aborted
      ? 'no answer in 30s'
      : messageOf((error instanceof Error && error.cause) || error);
    throw new Error(`Cannot fetch ${url.href}: ${why}`, { cause: error });
  } finally {
    await dispatcher.destroy();
  }
}
