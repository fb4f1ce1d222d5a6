// A workload that numbers its frames. Where the right verdict is FAIL just one frame is slow, so that losing
// that one sample would give a false PASS.
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { runIds } from '../../host/ledger/store.ts';
import { writeFiles } from '../../test/support/scratch.ts';
import { GATE_SCRIPT } from './gate.ts';
import { ledgerProblems, sampleProblems, storedMeasurements } from './oracles.ts';
import type { Plan } from './plan.ts';
import { textOf } from './rig.ts';
import { payloadOf, type Answer, type Setting, type Work } from './work.ts';

const FRAME_MS = 20;
const INTERVAL_MS = 2000;
/** Of a workload that runs to its end. A timed one has printed as many when half of its interval is over. */
const FRAMES = 50;

const isTimed = (plan: Plan): boolean => plan.toss('timed');

/** The frames keep to a grid, so a busy machine delays some and leaves none out of the interval. */
function workloadOf(plan: Plan): string {
  return `${GATE_SCRIPT}
. ./settings
echo started >> "$HOME/gate/starts"
cp model.bin result.bin
began=\${EPOCHREALTIME/./}
for ((n = 1; ${isTimed(plan) ? '' : `n <= ${FRAMES}`}; n++)); do
  echo "MOSS frame n=$n latency=$((n == SLOW_FRAME ? 99 : 5))"
  printf '%1000s\\n' "a long line, so that the log soon needs another block of the disk"
  ((n == GATE_FRAME)) && ${isTimed(plan) ? 'at' : 'held'} run
  ((\${EPOCHREALTIME/./} - began > n * ${FRAME_MS * 1000})) || nap ${FRAME_MS / 1000}
done
exit 0
`;
}

/** A goal stops at the slow frame, so there the gate comes first. */
export function settingsOf(plan: Plan, truth: Plan['truth'], hasGate = true): string {
  const gateFrame = plan.draw('gate', 1, isTimed(plan) ? FRAMES / 2 : FRAMES - 1);
  const slowFrame = plan.draw('slow', plan.work === 'goal' ? gateFrame + 1 : 1, FRAMES);
  return `GATE_FRAME=${hasGate ? gateFrame : 0}\nSLOW_FRAME=${truth === 'fail' ? slowFrame : 0}\n`;
}

export function writeCheck({ rig, plan, workspace }: Setting, settings: string): void {
  const check = {
    deploy: 'app',
    build: 'bash build.sh',
    run: 'bash run.sh',
    maxGap: '1m',
    expect: `latency.max < 40ms${isTimed(plan) ? ` for ${INTERVAL_MS}ms` : ''}`,
    capture: plan.moment === 'collect' ? ['result.bin'] : [],
  };
  writeFiles(rig.outside(workspace), {
    'check.yaml': JSON.stringify(check),
    'app/build.sh': `${GATE_SCRIPT}\nheld build\ncp model.bin engine.bin\n`,
    'app/run.sh': workloadOf(plan),
    'app/model.bin': payloadOf(plan, 'model'),
    'app/settings': settings,
  });
}

/** A link that was once up is dialled again. */
export function ridesOut({ fault, moment }: Plan): boolean {
  return fault.startsWith('link') && moment !== 'login' && moment !== 'install';
}

export async function runProblems({ rig, plan, workspace }: Setting, { code }: Answer): Promise<string[]> {
  const folder = rig.outside(workspace);
  const problems = await ledgerProblems(folder, code);
  for (const { verdict, columns, ending } of storedMeasurements(folder)) {
    const isWhole = verdict !== 'inconclusive' && (ending.kind === 'exited' || ending.kind === 'completed');
    problems.push(...sampleProblems(columns, isWhole ? FRAMES : 0));
  }
  const last = storedMeasurements(folder).at(-1);
  if (plan.moment === 'collect' && last && (code === 0 || code === 1)) {
    const path = join(last.folder, 'captured/result.bin');
    const isKept = existsSync(path) && readFileSync(path).equals(payloadOf(plan, 'model'));
    if (!isKept && !last.notes.join().includes('result.bin was not kept')) {
      problems.push('The captured file is missing or changed.');
    }
  }
  return problems;
}

/** A verdict must be of the model that the host has. */
function modelProblems({ rig, plan }: Setting, { code }: Answer): string[] {
  if (code !== 0 && code !== 1) return [];
  const checks = rig.outside(join(rig.board.folder, 'checks'));
  const models = readdirSync(checks)
    .map((key) => join(checks, key, 'files/model.bin'))
    .filter((path) => existsSync(path));
  const isRight =
    models.length === 1 && models.every((path) => readFileSync(path).equals(payloadOf(plan, 'model')));
  return isRight ? [] : ["The board's model is not the host's."];
}

/** Leaves a basis in the check's folder, and no run. */
async function checkOlderModel({ rig, plan, workspace, moss }: Setting): Promise<void> {
  const check = { deploy: 'app', run: 'echo MOSS frame latency=1', expect: 'latency.max < 2ms' };
  const files = { 'check.yaml': JSON.stringify(check), 'app/model.bin': payloadOf(plan, 'older') };
  writeFiles(rig.outside(workspace), files);
  const { code, stdout, stderr } = await moss(['check', 'check.yaml']).done;
  if (code !== 0) throw new Error(`The older model was not checked: ${stderr}${stdout}`);
  rmSync(rig.outside(join(workspace, '.moss')), { recursive: true });
}

export async function prepareCheck(setting: Setting): Promise<Work> {
  const { rig, plan, gate, workspace, moss } = setting;
  const start: Work['start'] = () => moss(['check', 'check.yaml']);
  if (plan.moment === 'delta') await checkOlderModel(setting);
  writeCheck(setting, settingsOf(plan, plan.truth));
  const outlivesFault = /^link |^host killed/.test(plan.fault);
  return {
    start,
    recover({ code, stdout, stderr }) {
      const wasKilled = code === null && runIds(rig.outside(workspace)).length > 0;
      return wasKilled || (stdout + stderr).includes('moss task resume') ? moss(['task', 'resume']) : start();
    },
    mustSurvive: ridesOut(plan),
    async inspect(answer) {
      const starts = textOf(gate.path('starts')).split('\n').length - 1;
      const twice = outlivesFault && starts > 1 ? [`The workload was run ${starts} times.`] : [];
      return [...twice, ...modelProblems(setting, answer), ...(await runProblems(setting, answer))];
    },
  };
}
