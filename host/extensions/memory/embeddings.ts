// Vectors from the provider's /embeddings. They are kept, so that each memory is sent once.
import { join } from 'node:path';
import * as z from 'zod';
import { maskSecrets } from '../../../shared/secrets.ts';
import { type Connection, connectionOf } from '../../config/connection.ts';
import { configDir } from '../../config/folder.ts';
import { sha256 } from '../../config/grants.ts';
import { parseJson, readJsonFile, writeJsonFile } from '../../config/json-file.ts';
import type { Settings } from '../../config/settings.ts';
import { headersFor } from '../../model/exchange.ts';
import { postFor } from '../../model/proxy.ts';
import type { Embed } from './store.ts';

/** The strictest providers take ten texts at once, of a few thousand tokens each. */
const BATCH = 10;
const LONGEST_TEXT = 2000;
const TIMEOUT_MS = 15_000;

const vector = z.array(z.number()).min(1);
const responseSchema = z.object({
  data: z.array(z.object({ index: z.int().default(0), embedding: vector })),
});

async function request(connection: Connection, input: string[], signal?: AbortSignal): Promise<number[][]> {
  const { baseUrl, model } = connection;
  const url = `${baseUrl}/embeddings`;
  const post = await postFor(baseUrl);
  const response = await post(url, {
    method: 'POST',
    redirect: 'manual',
    headers: headersFor(connection),
    body: JSON.stringify({ model, input, encoding_format: 'float' }),
    signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])]),
  });
  const { data } = responseSchema.safeParse(parseJson(await response.text())).data ?? {};
  if (data?.length !== input.length) throw new Error(`${url} gave no embeddings (HTTP ${response.status}).`);
  return data.toSorted((a, b) => a.index - b.index).map(({ embedding }) => embedding);
}

/** The setting names a profile, or a model at the endpoint that is in use. */
function connect({ inputs }: Settings, name: string): Connection {
  const isProfile = [inputs.user, inputs.workspace].some(({ profiles = {} }) => name in profiles);
  return isProfile
    ? connectionOf({ ...inputs, flags: { profile: name } })
    : { ...connectionOf(inputs), model: name };
}

/** Undefined unless `memory.embeddingModel` is set. The first text is the query, whose vector is not kept. */
export function embedderFor(settings: Settings): Embed | undefined {
  const { workspace, user } = settings.inputs;
  const name = workspace.memory?.embeddingModel ?? user.memory?.embeddingModel;
  if (name === undefined) return undefined;
  return async (texts, signal) => {
    const connection = connect(settings, name);
    const sent = texts.map((text) => Array.from(maskSecrets(text)).slice(0, LONGEST_TEXT).join(''));
    const pathOf = (text: string): string =>
      join(configDir(), 'cache/embeddings', `${sha256([connection.baseUrl, connection.model, text])}.json`);
    const vectors = new Map(sent.map((text) => [text, readJsonFile(pathOf(text), vector)]));
    const missing = [...vectors.keys()].filter((text) => !vectors.get(text));
    for (let at = 0; at < missing.length; at += BATCH) {
      const batch = missing.slice(at, at + BATCH);
      const answers = await request(connection, batch, signal);
      for (const [index, text] of batch.entries()) {
        vectors.set(text, answers[index]);
        if (sent.includes(text, 1)) writeJsonFile(pathOf(text), answers[index]);
      }
    }
    return sent.map((text) => vectors.get(text) ?? []);
  };
}
