// Whether verdicts on a slow board are the workload's own, and what the agent costs there.
import { readMeasurement } from '../../host/check/evidence/evidence.ts';
import { entriesOf } from '../../host/ledger/events.ts';
import { findRun } from '../../host/ledger/store.ts';
import { shellWord } from '../../shared/text.ts';
import { awaitCamera, CHECK, outcomeOf, writeCheck, type Finding } from './camera.ts';
import type { Machine } from './machine.ts';

export interface Size {
  runs: number;
  seconds: number;
}

const MOST_CPU_PERCENT = 18;
const WATCHED_S = 15;

/** Percent of a core for the agent and all that descends from it but the camera, and then for the camera. */
const METER = `import glob, time
def processes():
    for folder in glob.glob("/proc/[0-9]*"):
        try:
            fields = open(folder + "/stat").read().rsplit(")")[-1].split()
            yield int(folder[6:]), int(fields[1]), open(folder + "/cmdline").read(), sum(map(int, fields[11:15]))
        except OSError:
            pass
def ticks():
    found = sorted(processes())
    family = {pid for pid, _, command, _ in found if "\\0serve\\0" in command}
    for pid, parent, _, _ in found:
        if parent in family:
            family.add(pid)
    of = lambda is_camera: sum(used for pid, _, command, used in found if pid in family and ("camera.py" in command) == is_camera)
    return time.monotonic(), of(False), of(True)
before = ticks()
time.sleep(${WATCHED_S})
seconds, agent, camera = (new - old for new, old in zip(ticks(), before))
print(agent / seconds, camera / seconds)
`;

interface Tally {
  passed: number;
  failed: number;
  found: string;
}

function lagsOfLastRun({ user }: Machine): number[] {
  const { dir, entries } = findRun(user.workspace);
  return entriesOf(entries, 'measurement_judged')
    .flatMap((entry) => readMeasurement(dir, entry).timeline.of('workload', 'behind'))
    .flatMap(({ values }) => [...values]);
}

async function tally(
  machine: Machine,
  { runs, seconds }: Size,
  stallAt: (run: number) => number,
): Promise<Tally> {
  const verdicts: string[] = [];
  let behind = 0;
  for (let run = 0; run < runs; run++) {
    writeCheck(machine, `fps >= 30 within 2% for ${seconds}s`, stallAt(run));
    verdicts.push((await outcomeOf(machine, CHECK)).verdict);
    const lags = lagsOfLastRun(machine);
    if (lags.length > 0)
      console.error(`  by its own clock it fell ${Math.round(1000 * Math.max(...lags))} ms behind`);
    behind += Math.sign(lags.length);
  }
  const count = (wanted: string): number => verdicts.filter((verdict) => verdict === wanted).length;
  const [passed, failed] = [count('pass'), count('fail')];
  return {
    passed,
    failed,
    found: `${passed} PASS, ${failed} FAIL, ${runs - passed - failed} neither; ${behind} fell behind by their own clock`,
  };
}

export async function healthy(machine: Machine, size: Size): Promise<Finding[]> {
  const { passed, failed, found } = await tally(machine, size, () => 0);
  const holds = passed >= 0.9 * size.runs && failed === 0;
  return [{ what: 'a healthy 30 FPS loop', found, target: '9 in 10 PASS, no FAIL', holds }];
}

export async function stalling(machine: Machine, size: Size): Promise<Finding[]> {
  const stallAt = (run: number): number => Math.ceil((30 * size.seconds * (run + 0.5)) / size.runs);
  const { failed, found } = await tally(machine, size, stallAt);
  return [{ what: 'one stall of 250 ms', found, target: 'all FAIL', holds: failed === size.runs }];
}

export async function cost(machine: Machine): Promise<Finding[]> {
  writeCheck(machine, `fps.mean >= 30 within 2% for ${WATCHED_S + 12}s`);
  const checking = outcomeOf(machine, CHECK);
  await awaitCamera(machine);
  const [agent = NaN, camera = NaN] = (await machine.ssh(`python3 -c ${shellWord(METER)}`))
    .split(' ')
    .map(Number);
  const { verdict } = await checking;
  return [
    {
      what: 'the agent and its helpers',
      found: `${agent.toFixed(1)}% of a core; the camera ${camera.toFixed(1)}%`,
      target: `under ${MOST_CPU_PERCENT}%`,
      holds: verdict === 'pass' && agent > 0 && agent < MOST_CPU_PERCENT,
    },
  ];
}
