// The part of a check that can be asked of a service that goes on running.
import type { Check } from '../../shared/check/check.ts';
import { rulesOf } from '../check/definition/check.ts';
import { durationOf } from '../check/definition/criteria.ts';
import type { Shipment } from '../ledger/events/ship.ts';

/** The interval stays as long as it was, also where a criterion that is left out gave its length. */
export function liveCheck({ check, unjudged }: Pick<Shipment, 'check' | 'unjudged'>): Check {
  const {
    after: _after,
    results: _results,
    same: _same,
    sealed: _sealed,
    hostBuild: _hostBuild,
    ...live
  } = check;
  const expect = check.expect.filter((text) => !unjudged.includes(text));
  return { ...live, expect, durationMs: durationOf(rulesOf(check)) };
}

/** All that the check asks for, and a shipment does not look at. */
export function leftOut({ check, unjudged }: Pick<Shipment, 'check' | 'unjudged'>): string[] {
  return [
    ...unjudged,
    ...(['after', 'results', 'same'] as const).filter((key) => check[key]).map((key) => `${key}:`),
  ];
}
