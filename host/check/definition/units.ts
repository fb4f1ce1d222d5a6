// The units that a check gives its own metrics.
import type { Check } from '../../../shared/check/check.ts';
import { probesOf, processesOf } from '../../../shared/check/commands.ts';
import { refuse } from '../../../shared/error.ts';
import { unitOf } from '../../../shared/parsers/metrics.ts';
import type { Units } from '../../../shared/parsers/units.ts';

/** Throws if one metric's samples would come in two units, since a criterion has one bound. */
export function unitsOf(check: Check): Units {
  const logs = [check, ...processesOf(check), ...probesOf(check)];
  const all = [
    ...logs.flatMap(({ parser }) => Object.entries(parser.units ?? {})),
    ...Object.entries(check.results?.metrics ?? {}).flatMap(([name, { unit }]): [string, string][] =>
      unit ? [[name.toLowerCase(), unit]] : [],
    ),
  ];
  const units = Object.fromEntries(all);
  const odd = all.find(([metric, unit]) => unitOf(metric, { [metric]: unit }) !== unitOf(metric, units));
  if (odd)
    refuse(`${odd[0]} is given in both ${odd[1]} and ${units[odd[0]]}.`, 'Give the two metrics two names.');
  return units;
}
