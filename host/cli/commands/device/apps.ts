import type { Command } from 'commander';
import { formatDuration } from '../../../../shared/duration.ts';
import { describeError, Exit } from '../../../../shared/error.ts';
import { type App, listApps } from '../../../app/device/apps.ts';
import { FLEET_TIMEOUT_MS } from '../../../app/device/fleet.ts';
import { type Cell, formatTable } from '../../../view/table.ts';
import { addFleetFlags, type FleetFlags, fleetOf } from '../../boards/fleet-flags.ts';
import { deviceContext } from '../../boards/link.ts';
import { showError } from '../../boards/several.ts';
import { note, print, printJson } from '../../print.ts';

const HEADER = ['DEVICE', 'APP', 'RELEASE', 'BUILD', 'STATE', 'FOR', 'RESTARTS', 'AT BOOT'];
/** A shorter one may be the time between two lines. */
const LEAST_SILENCE_MS = 10_000;
const STYLES = { running: 'green', stopped: 'yellow', failed: 'red' } as const;

const inSeconds = (ms: number): string => formatDuration(Math.max(1, Math.round(ms / 1000)) * 1000);

function rowOf(app: App): Cell[] {
  const { device, name, release, digest, state, since, restarts, onTrial, startsAtBoot } = app;
  return [
    device,
    name,
    `${release ?? '?'}${onTrial ? ' (on trial)' : ''}`,
    digest?.slice(0, 12) ?? '',
    { text: state, style: STYLES[state] },
    since === null ? '' : inSeconds(Date.now() - since),
    String(restarts),
    startsAtBoot ? 'yes' : 'no',
  ];
}

function remarksOn(apps: App[]): string[] {
  const troubles = apps
    .filter(({ state, detail }) => state !== 'running' && detail !== '')
    .map(({ device, name, detail }) => `${name} on ${device}: ${detail}`);
  const changed = apps.flatMap(({ device, name, changes }) =>
    changes ? `${name} on ${device}: ${changes}` : [],
  );
  const silent = apps.flatMap(({ device, name, silentMs }) =>
    silentMs !== null && silentMs >= LEAST_SILENCE_MS
      ? `${name} on ${device} has printed nothing for ${inSeconds(silentMs)}.`
      : [],
  );
  const advice = [...new Set(apps.flatMap(({ bootAdvice }) => bootAdvice ?? []))].map((text) => {
    const boards = new Set(apps.filter(({ bootAdvice }) => bootAdvice === text).map(({ device }) => device));
    return `${[...boards].join(', ')}: ${text}`;
  });
  const failed = apps.find(({ state }) => state === 'failed');
  const next =
    failed &&
    `Next: moss device logs ${failed.device} ${failed.name}, and then: moss device restart ${failed.device} ${failed.name}`;
  return [...troubles, ...silent, ...changed, ...advice, ...(next ? [next] : [])];
}

async function run(device: string | undefined, flags: FleetFlags & { json?: boolean }): Promise<void> {
  const results = await listApps({ ...fleetOf(flags), device }, deviceContext());
  const apps = results.flatMap((result) => (result.ok ? result.data : []));
  const failures = results.filter((result) => !result.ok);
  process.exitCode = failures.length > 0 ? Exit.device : Exit.ok;
  if (flags.json) {
    const errors = failures.map(({ id, error }) => ({ device: id, error: describeError(error) }));
    return printJson({ apps, ...(errors.length > 0 && { errors }) });
  }
  const answered = results.filter(({ ok }) => ok).map(({ id }) => id);
  if (apps.length > 0) print(formatTable(HEADER, apps.map(rowOf)));
  else if (answered.length > 0) print(`Nothing is shipped or deployed on ${answered.join(', ')}.`);
  for (const remark of remarksOn(apps)) note(remark);
  for (const { id, error } of failures) showError(id, error);
}

export function define(command: Command): void {
  command
    .description('Show which release of each app runs where, for how long, and how often it restarted.')
    .argument('[id]', 'the device, or local (default: every registered board)');
  addFleetFlags(command, formatDuration(FLEET_TIMEOUT_MS))
    .option('--json', 'print one JSON value')
    .action(run);
}
