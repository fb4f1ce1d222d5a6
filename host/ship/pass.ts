// What a stored run has proved that could be shipped: one build, under one check.
import type { Check } from '../../shared/check/check.ts';
import { Exit, MossError } from '../../shared/error.ts';
import { shellWord } from '../../shared/text.ts';
import { rulesOf } from '../check/definition/check.ts';
import { durationOf, isLate } from '../check/definition/criteria.ts';
import { planResultIn } from '../check/plan/outcome.ts';
import { resultOf, type RoundResult } from '../check/round.ts';
import { entriesOf, lastEntry } from '../ledger/events.ts';
import type { Round } from '../ledger/events/check.ts';
import type { Shipment } from '../ledger/events/ship.ts';
import type { StoredRun } from '../ledger/store.ts';

export interface Pass extends Pick<Shipment, 'digest' | 'unjudged'> {
  round: Round;
}

/** The command that measures the workspace by this check now. */
export const checkAgain = ({ file }: Check): string =>
  file === undefined ? 'moss check, with the same flags' : `moss check ${shellWord(file)}`;

const refusal = (message: string, next: string): MossError => new MossError(Exit.usage, message, { next });

/** The round that the verdict rests on: a sweep's best variant, and a goal's last acceptance. */
function decidingRound(run: StoredRun): RoundResult | undefined {
  const { entries, record } = run;
  const planned = planResultIn(run);
  if (planned) return planned.shown;
  if (record.kind !== 'check' && !lastEntry(entries, 'goal_set')?.criteria.length) return undefined;
  const judged = entries.slice(
    0,
    entries.findLastIndex(({ type }) => type === 'attempt_judged'),
  );
  const round = entriesOf(judged, 'round_started').findLast(
    ({ definedBy, step }) => definedBy === 'user' && !step,
  );
  return round && resultOf(judged, round);
}

function refusalOfRun({ id, record }: StoredRun): MossError | undefined {
  const { kind, verdict, status, parentId, authority, variants, shard } = record;
  if (kind !== 'check' && kind !== 'task' && kind !== 'loop')
    return refusal(
      `Run ${id} is not a check or a goal, but of the kind "${kind}".`,
      'moss check FILE, and then moss ship',
    );
  if (shard)
    return refusal(
      `Run ${id} is only a part of a check: shard ${shard.index}/${shard.count}.`,
      'moss runs merge FOLDER..., and then moss ship',
    );
  if (verdict !== 'pass' || status !== 'completed') {
    const state =
      verdict === null ? `has no verdict: it is ${status}` : `did not pass: it is ${verdict.toUpperCase()}`;
    return refusal(`Run ${id} ${state}.`, record.next ?? `moss runs show ${id}`);
  }
  if (parentId !== null)
    return refusal(`Run ${id} is only a part of run ${parentId}.`, 'moss check FILE, and then moss ship');
  if (authority === 'model')
    return refusal(
      `In run ${id} a model chose what counts as a pass.`,
      'moss check FILE, and then moss ship',
    );
  const passing = variants.filter((variant) => variant.verdict === 'pass');
  if (passing.length < 2 || passing.some(({ best }) => best)) return undefined;
  return refusal(
    `${passing.length} variants passed in run ${id}, and nothing says which is the best.`,
    'Check the one that you want with --set, or sweep with --maximize or --minimize.',
  );
}

/** Criteria on a score need a workload that has stopped, and those on the baseline a second build. */
function unjudgedIn({ round, boards }: RoundResult): string[] {
  const rows = boards.flatMap(({ criteria }) => criteria);
  const { criteria } = rulesOf(round.check);
  const isScore = (text: string): boolean =>
    rows.some(({ criterion, source }) => criterion === text && isLate(source));
  return criteria.filter(({ text, isBaseline }) => isBaseline || isScore(text)).map(({ text }) => text);
}

/** Gives, and does not throw, the reason why a run cannot be shipped. */
export function passIn(run: StoredRun): Pass | MossError {
  const refused = refusalOfRun(run);
  if (refused) return refused;
  const result = decidingRound(run);
  if (result?.verdict !== 'pass') {
    return refusal(
      `Run ${run.id} passed without a check, so it names no build, and nothing could judge the service.`,
      'moss check FILE, and then moss ship',
    );
  }
  const { round, digest, boards } = result;
  if (run.record.shards && round.origin === undefined)
    return refusal(
      `Run ${run.id} was merged from others' shards, and their check is not that of a file in this workspace.`,
      'Merge them in the checkout that holds the check file, with any swept or --set names in its "env:".',
    );
  if (round.check.attach)
    return refusal(
      `Run ${run.id} measured what was running already, so it names no build.`,
      'Use a check with "deploy" and "run".',
    );
  if (digest === null)
    return refusal(
      `The check of run ${run.id} deploys nothing, so it names no build.`,
      'Add "deploy" to it, and check again.',
    );
  if (boards.some(({ evidence }) => evidence?.digest !== digest))
    return refusal(`The boards of run ${run.id} did not measure one build.`, checkAgain(round.check));
  if (durationOf(rulesOf(round.check)) === undefined) {
    return refusal(
      `In run ${run.id} the workload ran to its end, and a service must run on.`,
      'For a service, add "duration: 10s" and check again. To put the files on a board: moss device deploy',
    );
  }
  const unjudged = unjudgedIn(result);
  if (unjudged.length === round.check.expect.length) {
    return refusal(
      `No criterion of run ${run.id} can be judged on a live service: each needs a score or a baseline.`,
      'Add one on a rate, a time or the board, such as "fps >= 30", and check again.',
    );
  }
  return { round, digest, unjudged };
}

export const isShippable = (run: StoredRun): boolean => !(passIn(run) instanceof MossError);
