import { formatDuration, LONGEST_TIMER_MS } from '../../shared/duration.ts';
import { plural } from '../../shared/text.ts';
import type { Budget } from '../ledger/events/goal.ts';
import type { RunRecord } from '../ledger/record.ts';

export const TIME_IS_UP = { reason: 'limit', text: 'The time is up.' } as const;

export function timeLeftMs({ maxDurationMs = Infinity }: Budget, { durationMs }: RunRecord): number {
  return Math.ceil(Math.max(0, maxDurationMs - durationMs));
}

export function timeUpSignal(budget: Budget, record: RunRecord): AbortSignal {
  return AbortSignal.timeout(Math.min(timeLeftMs(budget, record), LONGEST_TIMER_MS));
}

export interface Exhaustion {
  reason: string;
  /** The flag, with a larger value, that lets a resumed run go on. */
  raise: string | undefined;
}

/** A limit that is not given keeps its earlier value. */
export function withLimits(budget: Budget, { maxAttempts, ...limits }: Partial<Budget> = {}): Budget {
  return {
    ...budget,
    ...Object.fromEntries(Object.entries(limits).filter(([, value]) => value !== undefined)),
    ...(maxAttempts !== undefined && { maxRepairs: maxAttempts - 1 }),
  };
}

/** Why the model may make no further request. A budget whose use is unknown counts as spent. */
export function exhaustion(budget: Budget, { turns, usage, durationMs }: RunRecord): Exhaustion | undefined {
  const { maxTurns, maxTokens, maxCostUsd, maxDurationMs } = budget;
  const spent = (what: string, raise: string): Exhaustion => ({
    reason: `The budget of ${what} is spent.`,
    raise,
  });
  if (maxTurns !== undefined && turns >= maxTurns) {
    return spent(plural(maxTurns, 'turn'), `--max-turns ${2 * maxTurns}`);
  }
  if (maxDurationMs !== undefined && durationMs >= maxDurationMs) {
    return spent(formatDuration(maxDurationMs), `--max-duration ${Math.ceil((2 * durationMs) / 60_000)}m`);
  }
  if (maxTokens !== undefined) {
    if (usage.inputTokens === null || usage.outputTokens === null) {
      return {
        reason: 'The provider reports no usage, so the token budget cannot be kept.',
        raise: undefined,
      };
    }
    const tokens = usage.inputTokens + usage.outputTokens;
    if (tokens >= maxTokens) return spent(plural(maxTokens, 'token'), `--max-tokens ${2 * tokens}`);
  }
  if (maxCostUsd === undefined) return undefined;
  if (usage.costUsd === null) {
    return {
      reason: 'The cost is unknown, so its budget cannot be kept: set pricing.models.',
      raise: undefined,
    };
  }
  return usage.costUsd >= maxCostUsd ? spent(`$${maxCostUsd}`, `--max-cost ${2 * maxCostUsd}`) : undefined;
}
