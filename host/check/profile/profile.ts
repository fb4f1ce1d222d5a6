// From a board's profile to what a run keeps of it.
import type { ProfileSummary } from '../../ledger/events/check.ts';
import { describeStretch } from '../judge/finding.ts';
import type { Judgement } from '../judge/judge.ts';
import { fold } from './folded.ts';
import { withoutIdle } from './idle.ts';
import { cleaned, type Profile, stacksIn } from './stacks.ts';
import { describeIdle, risenFunctions, topFunctions } from './summary.ts';

/** Of the measured interval; of the whole run, if the workload never got that far. */
export function summarise(
  device: string,
  profile: Profile,
  judgement: Pick<Judgement, 'interval' | 'worst'> & { endMs: number },
  pathOf: (file: string) => string,
): { summary: ProfileSummary; folded: string } {
  const { interval = { startMs: 0, endMs: judgement.endMs } } = judgement;
  const lengthMs = interval.endMs - interval.startMs;
  const worst = judgement.worst
    .map(({ startMs, endMs }) => ({
      startMs: Math.max(startMs, interval.startMs),
      endMs: Math.min(endMs, interval.endMs),
    }))
    .find(({ startMs, endMs }) => endMs - startMs < lengthMs);
  const { counted, idle } = withoutIdle(stacksIn(profile, { interval, worst }, pathOf), lengthMs);
  const functions = topFunctions(device, counted);
  const risen = worst && risenFunctions(device, counted);
  const lineless = new Set(
    functions
      .filter(({ file, line, share }) => line === null && share >= 0.1 && /^[^/<]/.test(file))
      .map(({ file }) => file),
  );
  const notes = [
    ...profile.gaps.map(cleaned),
    ...(functions.length === 0 && profile.gaps.length === 0
      ? ['No Python, Node, C or C++ code was seen to run.']
      : []),
    ...(judgement.interval || functions.length === 0
      ? []
      : ['The interval never began, so this is of the start-up.']),
    ...(lineless.size > 0 ? [`For lines, build ${[...lineless].join(', ')} with -g.`] : []),
    ...describeIdle(idle),
  ];
  return {
    summary: { functions, ...(risen && { worst: { when: describeStretch(worst, interval), risen } }), notes },
    folded: fold(counted),
  };
}
