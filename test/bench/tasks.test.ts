import { expect } from 'chai';
import { BOARD_TASKS } from '../../bench/tasks/board.ts';
import { faultIn } from '../../bench/tasks/checker.ts';
import { CODING_TASKS } from '../../bench/tasks/coding.ts';
import { attemptWith } from '../../bench/tasks/scripted.ts';
import { needs } from '../support/programs.ts';
import { scratch } from '../support/scratch.ts';

const SEED = Number(process.env.SEED ?? 20);
/** Each of these checkers watches for three seconds. `npm run bench:tasks -- --scripted reference` plays them all. */
const SOME_BOARD_TASKS = BOARD_TASKS.filter((_, index) => index % 5 === SEED % 5);

/** A clock that leaves out the times when the whole process stood still, which a busy machine brings about. */
const STEADY_CLOCK = `import threading, time
def steady_clock(real=time.monotonic, lock=threading.Lock()):
    last, lost = real(), 0
    def monotonic():
        nonlocal last, lost
        with lock:
            before, last = last, real()
            lost += max(0, last - before - 0.05)
            return last - lost
    def beat():
        while True: monotonic(); time.sleep(0.01)
    threading.Thread(target=beat, daemon=True).start()
    return monotonic
time.monotonic = steady_clock()
`;

function withSteadyClock(task) {
  if (task.kind !== 'board') return task;
  return { ...task, checker: { ...task.checker, source: STEADY_CLOCK + task.checker.source } };
}

describe('the task benchmark', () => {
  for (const task of [...CODING_TASKS, ...SOME_BOARD_TASKS]) {
    it(`has a checker for "${task.name}" that takes the reference, and not the untouched files`, async function () {
      needs(this, ...task.needs);
      const [untouched, solved] = await Promise.all([
        faultIn(task, scratch(task.files)),
        faultIn(withSteadyClock(task), scratch({ ...task.files, ...task.reference })),
      ]);
      expect(solved).to.equal(undefined);
      expect(untouched).to.be.a('string');
    });
  }

  it('tells a solution, an honest stop and a false pass apart', async function () {
    needs(this, 'python3');
    const [task] = CODING_TASKS;
    const solutions = [task.reference, {}, { 'steer.py': 'turn = lambda a, b: 20\n' }];
    const attempts = await Promise.all(solutions.map((files) => attemptWith(task, files)));
    expect(attempts.map(({ outcome, tokens }) => [outcome, tokens])).to.deep.equal([
      ['solved', 440],
      ['honest stop', 110],
      ['false pass', 440],
    ]);
  });

  it('gives a board task to a board', async function () {
    const task = BOARD_TASKS.find(({ name }) => name === 'backlog');
    needs(this, ...task.needs);
    const { outcome, reason } = await attemptWith(withSteadyClock(task), task.reference);
    expect(outcome, reason).to.equal('solved');
  });
});
