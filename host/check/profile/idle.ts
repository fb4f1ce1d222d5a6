// In wall time, ten threads with nothing to do outweigh the one that is slow. This decides whose time counts.
import { chargedFrame, groupBy, largest, type Stack, totalOf } from './stacks.ts';

/** A thread rests if it uses less of a core than this, and spends all but this much of its time in one function. */
const RESTING_CPU = 0.03;
const RESTING_ELSEWHERE = 0.05;
/** One that wakes less often takes no part in the work. */
const LEAST_WAKES_PER_SECOND = 1.5;
/** A thread that waits for others this much of its time is held up by them. */
const HELD_UP = 0.2;
/** A thread that computes for this much of the interval sets the pace. */
const DRIVING = 0.8;

const PYTHON_HANDOVER = /(^|\/)(threading|queue|concurrent\/futures\/\w+|multiprocessing\/\w+)\.py$/;
const PYTHON_WAIT = /(^|\.)(wait|get|join|_wait_for_tstate_lock|_worker|_recv|poll|acquire|__enter__)$/;
const SHELL = /^(ba|da|a|z)?sh$/;
const NATIVE_HANDOVER = /^(pthread_cond_\w+|pthread_join|sem_\w*wait)$/;

/** It waits for another thread or process to hand something over. */
function isHandover({ frames }: Stack): boolean {
  const { file = '', function: name = '' } = frames.at(-1) ?? {};
  return NATIVE_HANDOVER.test(name) || (PYTHON_HANDOVER.test(file) && PYTHON_WAIT.test(name));
}

/** A wait is a call with no file. */
const isRunning = ({ frames, cpuMs }: Stack): boolean => cpuMs > 0 && frames.at(-1)?.file !== '';
const hasOwnCode = ({ frames }: Stack): boolean => frames.some(({ isOwn }) => isOwn);
const isMain = ([stack]: Stack[]): boolean => stack?.thread.isMain === true;
const wakesOften = (thread: Stack[]): boolean =>
  (1000 * totalOf(thread, 'wakes')) / totalOf(thread) >= LEAST_WAKES_PER_SECOND;

function isResting(thread: Stack[]): boolean {
  const wallMs = totalOf(thread);
  const usual = largest(thread, (stack) => chargedFrame(stack)?.function);
  return totalOf(thread, 'cpuMs') < RESTING_CPU * wallMs && totalOf(usual) > (1 - RESTING_ELSEWHERE) * wallMs;
}

/** Which of them is waited for cannot be seen. So they count as one thread, shared by how often each wakes. */
function asOne(threads: Stack[][], lengthMs: number): Stack[] {
  const wakes = totalOf(threads.flat(), 'wakes');
  return threads.flatMap((thread) => {
    const part = Math.min(1, ((lengthMs / totalOf(thread)) * totalOf(thread, 'wakes')) / wakes);
    return thread.map((stack) => {
      const { wallMs, cpuMs, worstMs } = stack;
      return { ...stack, wallMs: wallMs * part, cpuMs: cpuMs * part, worstMs: worstMs * part };
    });
  });
}

/** `idle` holds the threads that are left out altogether. */
export function withoutIdle(stacks: Stack[], lengthMs: number): { counted: Stack[]; idle: Stack[][] } {
  const threads = groupBy(stacks, ({ thread }) => thread);
  const isAllLibrary = !stacks.some(hasOwnCode);
  const hasProgram = stacks.some(({ thread }) => !SHELL.test(thread.process));
  function isWork(stack: Stack): boolean {
    const { thread, cpuMs, wallMs } = stack;
    // A shell waits for the programs that it starts, whose time is counted already.
    if (hasProgram && SHELL.test(thread.process)) return isRunning(stack);
    if (isHandover(stack)) return thread.isMain && (isAllLibrary || hasOwnCode(stack));
    // What an event loop awaits has no stack.
    if (thread.sampler === 'node' && thread.isMain) return true;
    // A launcher, or a library's own thread, counts only while it runs.
    return isAllLibrary || hasOwnCode(stack) || cpuMs > 0.1 * wallMs;
  }
  // With no code of the workload's own, a main thread that rests beside one that never does only looks on.
  const isDriven =
    isAllLibrary && threads.some((thread) => totalOf(thread.filter(isRunning)) > DRIVING * lengthMs);
  const active = threads.filter(
    (thread) => !isResting(thread) || (isMain(thread) && wakesOften(thread) && !isDriven),
  );
  const waking = threads.filter((thread) => !active.includes(thread) && wakesOften(thread));
  const work = active.flat().filter(isWork);
  const isHeldUp = active.some(
    (thread) =>
      isMain(thread) && totalOf(thread.filter(isHandover).filter(isWork)) > HELD_UP * totalOf(thread),
  );
  const feeders = waking
    .map((thread) => thread.filter(isWork))
    .filter((thread) => totalOf(thread, 'wakes') > 0);
  const found =
    isHeldUp || totalOf(work) < HELD_UP * lengthMs ? [...work, ...asOne(feeders, lengthMs)] : work;
  // If next to nothing moves, the workload hangs or sleeps, and where it does is the answer.
  const stuck =
    totalOf(found) < HELD_UP * lengthMs ? threads.filter((one) => isMain(one) && !active.includes(one)) : [];
  const counted = [...found, ...stuck.flat().filter(isWork)];
  const heard = new Set(counted.map(({ thread }) => thread));
  return { counted, idle: threads.filter(([stack]) => stack && !heard.has(stack.thread)) };
}
