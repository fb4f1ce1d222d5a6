// Workloads and short cuts for tests of checks.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { entriesOf } from '../../host/ledger/events.ts';
import { findRun } from '../../host/ledger/store.ts';
import { newUser } from './moss.ts';
import { waitFor } from './wait.ts';

/** Prints numbered frames on a fixed grid, so that a busy machine delays frames but loses none. */
export function ticker(fps = 30, each = '') {
  return `
    const start = performance.now();
    let n = 0;
    (function tick() {
      console.log('MOSS frame latency=5 n=' + ++n);
      ${each}
      setTimeout(tick, start + (n * 1000) / ${fps} - performance.now());
    })();`;
}

/** A user whose workspace holds check.yaml, which deploys app/ and runs its main.js unless it says otherwise. */
export function userWith(check, app: object = {}, variables = {}) {
  const files = Object.entries({ 'main.js': ticker(), ...app }).map(([name, text]) => [`app/${name}`, text]);
  const written = { deploy: 'app', run: 'node main.js', ...check };
  return newUser({ ...Object.fromEntries(files), 'check.yaml': JSON.stringify(written) }, variables);
}

export const LOCALLY = ['check', 'check.yaml', '--device', 'local'];

/** The folder of the latest run's last measurement. */
export function evidenceOf(user) {
  const { dir, entries } = findRun(user.workspace);
  const folder = join(dir, entriesOf(entries, 'measurement_judged').at(-1).folder);
  const text = (name) => readFileSync(join(folder, name), 'utf8');
  const samples = (metric) =>
    text('samples.jsonl')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .filter((column) => column.metric === metric)
      .flatMap(({ values }) => values);
  const names = readdirSync(folder, { recursive: true });
  return { dir, folder, text, samples, names, measurement: JSON.parse(text('measurement.json')) };
}

/** Waits for a started `moss` to say something on stderr. */
export function told(started, words) {
  const hasSaid = () => {
    if (started.output.stderr.includes(words)) return true;
    if (started.child.exitCode !== null) throw new Error(`It ended: ${JSON.stringify(started.output)}`);
    return false;
  };
  // Tests that start together may each have to install an agent first.
  return waitFor(`"${words}"`, hasSaid, 90_000);
}

/** Tests that mostly wait for a clock, and share nothing: all start together, and each reports on its own. */
export function together(tests: Record<string, () => Promise<void>>) {
  let outcomes;
  for (const [index, title] of Object.keys(tests).entries()) {
    it(title, async function () {
      // With --grep, only the test that was asked for runs.
      if (process.argv.some((arg) => /^(-g|-f|--f?grep)/.test(arg))) return tests[title]();
      this.timeout(180_000);
      outcomes ??= Promise.allSettled(Object.values(tests).map((test) => test()));
      const { status, reason } = (await outcomes)[index];
      if (status === 'rejected') throw reason;
    });
  }
}
