// What a server says of its own models.
import * as z from 'zod';
import { harmless } from '../../shared/text.ts';
import type { Connection } from '../config/connection.ts';
import { headersFor } from './exchange.ts';
import { postFor } from './proxy.ts';

export interface OfferedModel {
  id: string;
  /** In tokens, where the server tells. */
  contextWindow: number | undefined;
}

const PATIENCE_MS = 4000;

const size = z.int().positive().optional().catch(undefined);

/** Each server has its own name for the size. llama.cpp's `n_ctx_train` is not what it was started with. */
const offeredSchema = z
  .object({
    id: z.string().min(1),
    context_length: size,
    context_window: size,
    max_model_len: size,
    max_input_tokens: size,
    meta: z.object({ n_ctx: size }).optional().catch(undefined),
  })
  .transform(({ id, meta, ...sizes }): OfferedModel => ({
    // Gemini lists `models/NAME`.
    id: id.replace(/^models\/(?=gem)/, ''),
    contextWindow: meta?.n_ctx ?? Object.values(sizes).find(Boolean),
  }));

const listSchema = z.union([
  z.object({ data: z.array(z.unknown()) }).transform(({ data }) => data),
  z.array(z.unknown()),
]);
const loadedSchema = z.object({ models: z.array(z.object({ name: z.string(), context_length: size })) });

/** Undefined for any failure: many servers have no such page, and all that reads one can do without. */
async function page(connection: Connection, url: string, signal?: AbortSignal): Promise<unknown> {
  const get = await postFor(connection.baseUrl);
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), PATIENCE_MS);
  try {
    const response = await get(url, {
      method: 'GET',
      redirect: 'manual',
      headers: headersFor(connection),
      signal: AbortSignal.any([patience.signal, ...(signal ? [signal] : [])]),
    });
    return await response.json();
  } catch {
    signal?.throwIfAborted();
    return undefined;
  } finally {
    clearTimeout(timer);
  }
}

const rootOf = ({ baseUrl }: Connection): string => baseUrl.replace(/\/v1$/, '');

/** Empty where the server keeps no list, or does not answer. */
export async function listModels(connection: Connection, signal?: AbortSignal): Promise<OfferedModel[]> {
  const url =
    connection.wire === 'messages'
      ? `${rootOf(connection)}/v1/models?limit=1000`
      : `${connection.baseUrl}/models`;
  const list = listSchema.safeParse(await page(connection, url, signal)).data ?? [];
  return list
    .flatMap((item) => offeredSchema.safeParse(item).data ?? [])
    .filter(({ id }) => id === harmless(id) && !id.includes('\n'));
}

/** Ollama settles a model's context when it loads the model, and tells it only while that is loaded. */
export async function ollamaWindow(
  connection: Connection,
  signal?: AbortSignal,
): Promise<number | undefined> {
  const loaded = loadedSchema.safeParse(await page(connection, `${rootOf(connection)}/api/ps`, signal)).data;
  const names = [connection.model, `${connection.model}:latest`].map((name) => name.toLowerCase());
  return loaded?.models.find(({ name }) => names.includes(name.toLowerCase()))?.context_length;
}
