import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scanBuild } from '../../host/device/deploy/build.ts';
import { converse } from '../../host/device/deploy/upload.ts';
import { newJobId } from '../../host/device/jobs/jobs.ts';
import { startMeasurement } from '../../host/device/jobs/measure.ts';
import { redialling } from '../../host/device/jobs/redial.ts';
import { Services } from '../../shared/service-wire.ts';
import { collect } from './board.ts';
import { isAlive } from './processes.ts';
import { scratch } from './scratch.ts';
import { waitFor } from './wait.ts';

/** Says in its data folder which version runs under which process id, and prints a figure 20 times a second. */
export const SERVE =
  'echo $(cat version) $$ > "$MOSS_DATA_DIR/next"; mv "$MOSS_DATA_DIR/next" "$MOSS_DATA_DIR/serving"; ' +
  'while :; do echo "MOSS metric level=$(cat version)"; sleep 0.05; done';

/** One app on a board, shipped by the board's own calls. */
export function shippedApp(board, app = 'cam') {
  const home = join(board.folder, 'apps', app);
  const serving = () => {
    const file = join(home, 'data/serving');
    const [version, pid] = existsSync(file) ? readFileSync(file, 'utf8').trim().split(' ') : [];
    return { version, pid: Number(pid) };
  };

  /** Stages a release and starts its job. */
  async function begin(version: string, { measurement, target, files, ...spec }: any = {}) {
    const [id, build] = [newJobId(), await scanBuild(scratch({ version, ...files }))];
    async function prepare() {
      const request = { id, app, digest: build.digest, run: `run-${version}`, ...target };
      const { outcome } = await converse(board, Services.Stage, request, build, {});
      const plan = { awaits: ['WORKLOAD'], startupMs: 30_000, durationMs: 150, ...measurement };
      const cwd = outcome.synced!.path;
      return { command: SERVE, cwd, ...spec, measurement: { ...plan, shipment: { app, id } } };
    }
    await startMeasurement(board, { id, holder: 'a test', prepare });
    // As moss asks: the first call after an agent's death may still meet its connection.
    const ask = (method) => (): Promise<any> =>
      redialling(() => board.call(method, { app, id }), { patienceMs: 30_000 });
    return {
      id,
      inquire: ask(Services.Inquire),
      confirm: ask(Services.Confirm),
      revert: ask(Services.Revert),
    };
  }

  async function measure(version: string, options?) {
    const shipment = await begin(version, options);
    return { ...shipment, ...(await collect(board, shipment.id)) };
  }

  return {
    home,
    begin,
    measure,
    async ship(version: string, options?) {
      const measured = await measure(version, options);
      return { ...measured, outcome: await measured.confirm() };
    },
    status: async () => (await board.call(Services.List, {})).services.find(({ name }) => name === app),
    /** Waits for that version to run, under another process id than `not`, and gives the id. */
    runs: (version: string, not?: number): Promise<number> =>
      waitFor(`version ${version} to run`, () => {
        const { version: found, pid } = serving();
        return found === version && pid !== not && isAlive(pid) && pid;
      }),
    supervisor: (): number =>
      JSON.parse(readFileSync(join(home, 'service/status.json'), 'utf8')).supervisor.pid,
    async log(request = {}) {
      let text = '';
      for await (const { data } of board.stream(Services.ReadLog, { app, ...request })) text += data;
      return text;
    },
  };
}
