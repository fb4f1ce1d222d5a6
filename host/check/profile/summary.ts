// What a profile comes to: the functions that took the time, and those that took more of the worst window.
import { plural } from '../../../shared/text.ts';
import type { ProfileSummary } from '../../ledger/events/check.ts';
import type { ProfiledFunction } from '../../ledger/record.ts';
import { chargedFrame, groupBy, largest, type Stack, totalOf } from './stacks.ts';

const MOST_FUNCTIONS = 20;
const LEAST_SHARE = 0.005;
const MOST_RISEN = 3;
/** A smaller rise, or one of fewer samples, may be chance. */
const LEAST_RISE = 0.15;
const LEAST_RISE_MS = 40;
const MOST_IDLE_NAMED = 4;

const rounded = (share: number): number => Math.round(share * 1000) / 1000;

/** The library function that the charged frame called. */
function calleeOf(stack: Stack): string | undefined {
  const { frames } = stack;
  const charged = chargedFrame(stack);
  const leaf = frames.at(-1);
  if (!charged || leaf === charged) return undefined;
  // For a native wait, the call into the system says more than the first of C++'s wrappers around it.
  return (leaf?.file === '' ? leaf : frames[frames.lastIndexOf(charged) + 1])?.function;
}

function byFunction(stacks: Stack[]): Stack[][] {
  return groupBy(stacks, (stack) => {
    const frame = chargedFrame(stack);
    return [stack.thread.process, frame?.function, frame?.file].join('\0');
  });
}

function rowOf(device: string, stacks: Stack[], share: number): ProfiledFunction {
  const hottest = largest(stacks, (stack) => chargedFrame(stack)?.line);
  const [first] = largest(hottest, calleeOf);
  const { function: name = '', file = '', line = 0 } = (first && chargedFrame(first)) ?? {};
  return {
    device,
    process: first?.thread.process ?? '',
    function: name,
    file,
    line: line || null,
    share: rounded(share),
    calls: (first && calleeOf(first)) ?? null,
    // V8 does not tell a call that blocks from one that computes.
    onCpu: first?.thread.sampler === 'node' ? null : rounded(totalOf(stacks, 'cpuMs') / totalOf(stacks)),
  };
}

export function topFunctions(device: string, stacks: Stack[]): ProfiledFunction[] {
  const totalMs = totalOf(stacks);
  return byFunction(stacks)
    .map((group) => rowOf(device, group, totalOf(group) / totalMs))
    .filter(({ share }) => share >= LEAST_SHARE)
    .toSorted((a, b) => b.share - a.share)
    .slice(0, MOST_FUNCTIONS);
}

/** Nothing if the window, or the rest, holds too few samples to compare. */
export function risenFunctions(
  device: string,
  stacks: Stack[],
): NonNullable<ProfileSummary['worst']>['risen'] | undefined {
  const worstMs = totalOf(stacks, 'worstMs');
  const restMs = totalOf(stacks) - worstMs;
  if (Math.min(worstMs, restMs) < LEAST_RISE_MS) return undefined;
  return byFunction(stacks)
    .map((group) => {
      const inWorst = group.map((stack) => ({ ...stack, wallMs: stack.worstMs }));
      const elsewhere = rounded(Math.max(0, totalOf(group) - totalOf(inWorst)) / restMs);
      return { ...rowOf(device, inWorst, totalOf(inWorst) / worstMs), onCpu: null, elsewhere };
    })
    .filter(({ share, elsewhere }) => share - elsewhere >= Math.max(LEAST_RISE, LEAST_RISE_MS / worstMs))
    .toSorted((a, b) => b.share - b.elsewhere - (a.share - a.elsewhere))
    .slice(0, MOST_RISEN);
}

export function describeIdle(idle: Stack[][]): string[] {
  const places = idle.flatMap((thread) => {
    const [usual] = largest(thread, (stack) => chargedFrame(stack)?.function);
    const frame = usual && chargedFrame(usual);
    return frame?.isOwn ? frame.function : [];
  });
  if (places.length === 0) return [];
  const names = [...new Set(places)];
  const named =
    names.slice(0, MOST_IDLE_NAMED).join(', ') + (names.length > MOST_IDLE_NAMED ? ' and others' : '');
  return [`Left out as idle: ${plural(places.length, 'thread')}, in ${named}.`];
}
