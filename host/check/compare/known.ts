// Whether a check can give a metric at all, so that a misspelt one costs no time on the board.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Check } from '../../../shared/check/check.ts';
import { refuse } from '../../../shared/error.ts';
import { FPS } from '../../../shared/parsers/format.ts';
import { BOARD_METRICS } from '../../../shared/parsers/metrics.ts';
import { formatOf, ownMetrics } from '../../../shared/parsers/parser.ts';
import { didYouMean } from '../../../shared/spelling.ts';
import type { Objective } from '../../ledger/events/plan.ts';
import { walk } from '../../workspace/walk.ts';
import { rulesOf } from '../definition/check.ts';
import { validateRules } from '../definition/criteria.ts';
import { criterionFor } from './objective.ts';

const LARGEST_SEARCHED_BYTES = 8 * 2 ** 20;

function* filesAt(path: string, workspace: string): Generator<string> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return;
  if (stats.isFile()) return yield path;
  const choose = (_: string, { name }: { name: string }): 'leave' | undefined =>
    name === '.git' || name === '.moss' ? 'leave' : undefined;
  for (const found of walk(path, { workspace, choose })) {
    if (found.kind === 'file' && !found.isLeftOut) yield join(path, found.path);
  }
}

/** A program names its own metrics, so the name is in its command or in one of its files. */
function isSpeltOut(metric: string, check: Check, workspace: string): boolean {
  const spelt = new RegExp(`${metric}["']?\\s*[=:]|["']${metric}["']`, 'iu');
  if (spelt.test(JSON.stringify(check).replaceAll('\\', ''))) return true;
  for (const path of [check.hostBuild ? check.dir : [], check.deploy ?? check.dir].flat()) {
    for (const file of filesAt(path, workspace)) {
      if (statSync(file).size <= LARGEST_SEARCHED_BYTES && spelt.test(readFileSync(file, 'utf8')))
        return true;
    }
  }
  return false;
}

export function requireKnown(check: Check, objective: Objective, workspace: string): void {
  const criterion = criterionFor(objective);
  const { metric } = criterion;
  const rules = rulesOf(check);
  const parsers = [
    rules.parser,
    rules.probe ?? [],
    rules.parts?.map(({ parser }) => parser) ?? [],
    rules.after ? {} : [],
  ].flat();
  const offered = parsers.map((parser) => formatOf(parser).metrics);
  const known = new Set([
    ...rules.criteria.map((one) => one.metric),
    ...parsers.flatMap(ownMetrics),
    ...(rules.results ?? []),
    ...offered.flatMap((names) => (names === 'any' ? [FPS] : names)),
    ...BOARD_METRICS.keys(),
  ]);
  if (known.has(metric) || (offered.includes('any') && isSpeltOut(metric, check, workspace)))
    return validateRules({
      ...rules,
      criteria: [...rules.criteria, { ...criterion, text: objective.metric }],
    });
  refuse(
    `The check gives no metric "${metric}".${didYouMean(metric, [...known])}`,
    `If the workload does print it, add a criterion such as "${metric}.count > 0".`,
  );
}
