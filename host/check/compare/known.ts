// Whether a check can give a metric, or reads a variable, so that a misspelt one costs no time on the board.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Check } from '../../../shared/check/check.ts';
import { VARIABLE } from '../../../shared/check/schema.ts';
import { refuse } from '../../../shared/error.ts';
import { FPS } from '../../../shared/parsers/format.ts';
import { BOARD_METRICS } from '../../../shared/parsers/metrics.ts';
import { formatOf, ownMetrics } from '../../../shared/parsers/parser.ts';
import { didYouMean, nearest } from '../../../shared/spelling.ts';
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

/** A program names its own metrics and variables, so the name is in its command or in one of its files. */
function isSpeltOut(spelt: RegExp, check: Check, workspace: string): boolean {
  if (spelt.test(JSON.stringify(check).replaceAll('\\', ''))) return true;
  for (const path of [check.hostBuild ? check.dir : [], check.deploy ?? check.dir].flat()) {
    for (const file of filesAt(path, workspace)) {
      if (statSync(file).size <= LARGEST_SEARCHED_BYTES && spelt.test(readFileSync(file, 'utf8')))
        return true;
    }
  }
  return false;
}

/** A library may read any variable, so only one that looks like a slip for one of `env:` is refused. */
export function refuseMisspelt(check: Check, names: string[], workspace: string): void {
  for (const name of names.filter((one) => VARIABLE.test(one) && !Object.hasOwn(check.env, one))) {
    const meant = nearest(name, Object.keys(check.env));
    // Any one letter is a slip away from any other.
    if (meant === undefined || (name.length < 3 && meant.toLowerCase() !== name.toLowerCase())) continue;
    if (isSpeltOut(new RegExp(`\\b${name}\\b`), check, workspace)) continue;
    refuse(
      `Neither the check nor its files name the variable ${name}. Did you mean "${meant}"?`,
      `If the workload does read ${name}, add it to "env:".`,
    );
  }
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
  const spelt = new RegExp(`${metric}["']?\\s*[=:]|["']${metric}["']`, 'iu');
  if (known.has(metric) || (offered.includes('any') && isSpeltOut(spelt, check, workspace)))
    return validateRules({
      ...rules,
      criteria: [...rules.criteria, { ...criterion, text: objective.metric }],
    });
  refuse(
    `The check gives no metric "${metric}".${didYouMean(metric, [...known])}`,
    `If the workload does print it, add a criterion such as "${metric}.count > 0".`,
  );
}
