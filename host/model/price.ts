import type { Usage } from '../../shared/message.ts';
import type { Connection } from '../config/connection.ts';
import type { Price } from '../config/schema.ts';

/** As a provider counted them. What it did not say is null. */
export interface Tokens {
  /** The whole prompt, with what was read from and written to the cache. */
  input: number | null;
  output: number | null;
  cacheRead: number | null;
  cacheWrite?: number;
}

/** Two providers may sell one model at two prices. */
export function priceOf({ provider, model }: Connection, prices: Map<string, Price>): Price | undefined {
  return prices.get(`${provider}/${model}`) ?? prices.get(model);
}

function costOf({ input, output, cacheRead, cacheWrite = 0 }: Tokens, price: Price): number | null {
  if (input === null || output === null) return null;
  const read = cacheRead ?? 0;
  const perMillion =
    Math.max(0, input - read - cacheWrite) * price.input +
    read * (price.cacheRead ?? price.input) +
    cacheWrite * (price.cacheWrite ?? price.input) +
    output * price.output;
  return perMillion / 1e6;
}

export function usageOf(tokens: Tokens | undefined, price: Price | undefined): Usage {
  return {
    inputTokens: tokens?.input ?? null,
    outputTokens: tokens?.output ?? null,
    cacheReadTokens: tokens?.cacheRead ?? null,
    costUsd: tokens && price ? costOf(tokens, price) : null,
  };
}
