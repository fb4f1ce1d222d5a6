// Finds the running process that a check attaches to. Nothing here can signal it.
import { execFile } from 'node:child_process';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../../shared/error.ts';
import type { Measurement__Output } from '../../../shared/generated/moss/board/v1/Measurement.ts';
import { shellWord } from '../../../shared/text.ts';
import { allPids, HAS_PROC, namesIn, type ProcessStat, statOf } from '../../proc.ts';
import { readApp } from '../../releases/app.ts';
import { familyOf as serviceFamily } from '../../services/place.ts';
import { runningRelease } from '../../services/report.ts';
import { Family } from '../family.ts';
import type { Measured } from '../measurement.ts';
import type { JobStore } from '../store.ts';

export type Wanted = NonNullable<Measurement__Output['attach']>;

export interface Target {
  /** Follows the words "the process". */
  name: string;
  main: ProcessStat;
  family: Measured['family'];
  /** Where its output goes, or why it cannot be read. A `log:` takes the place of this. */
  output: { spool: string } | { command: string } | { service: string } | { lack: string };
}

const ASK_MS = 10_000;

function familyOf(find: Family['members']): Target['family'] {
  const family: Target['family'] & { lastSeen: number[] } = {
    lastSeen: [],
    members(look: 'quick' | 'thorough'): ProcessStat[] {
      const members = find(look);
      family.lastSeen = members.map(({ pid }) => pid);
      return members;
    },
  };
  return family;
}

function descendantsOf({ pid, startTicks }: ProcessStat): Target['family'] {
  return familyOf(() => {
    const stats = allPids()
      .flatMap((one) => (one === process.pid ? [] : (statOf(one) ?? [])))
      .filter(({ isDead }) => !isDead);
    const members = stats.filter((stat) => stat.pid === pid && stat.startTicks === startTicks);
    for (const member of members) members.push(...stats.filter(({ parent }) => parent === member.pid));
    return members;
  });
}

function byPid(pid: number): Target {
  const main = statOf(pid);
  if (!main || main.isDead) throw new Error(`There is no process ${pid} to attach to.`);
  const output = { lack: 'Only a file can give its output.' };
  return { name: `${pid} (${main.name})`, main, family: descendantsOf(main), output };
}

async function byUnit(unit: string, env: NodeJS.ProcessEnv): Promise<Target> {
  const ask = async (program: string, ...args: string[]): Promise<string> =>
    (await promisify(execFile)(program, args, { env, timeout: ASK_MS })).stdout;
  const shown = await ask('systemctl', 'show', '--property=MainPID,LoadState,ActiveState', '--', unit).catch(
    (error: unknown) => {
      throw new Error(`systemd cannot be asked about ${unit}: ${messageOf(error).trim().split('\n').at(-1)}`);
    },
  );
  const property = (name: string): string => new RegExp(`^${name}=(.*)`, 'm').exec(shown)?.[1] ?? '';
  if (property('LoadState') === 'not-found') throw new Error(`There is no unit ${unit} to attach to.`);
  const main = statOf(Number(property('MainPID')));
  if (!main || main.isDead)
    throw new Error(
      `The unit ${unit} has no running process to attach to: it is ${property('ActiveState')}.`,
    );
  // To a user who may not read it, the journal looks empty, and no forbidden line would ever be seen.
  const isReadable =
    (await ask('journalctl', '--quiet', '--lines=1', `--unit=${unit}`).catch(() => '')) !== '';
  const output = isReadable
    ? { command: `journalctl --quiet --follow --lines=0 --all --output=cat --unit=${shellWord(unit)}` }
    : { lack: 'Its journal shows this user nothing; joining the group systemd-journal mends that.' };
  return { name: `of the unit ${unit}`, main, family: descendantsOf(main), output };
}

const oldestOf = (family: Target['family']): ProcessStat | undefined =>
  family.members('thorough').toSorted((a, b) => a.startTicks - b.startTicks || a.pid - b.pid)[0];

const notRunning = (app: string): Error =>
  new Error(`The app ${app} is not running, so there is nothing to attach to.`);

/** An app that was deployed without a name has its folder's name, and a hash of where that folder is. */
function appNamed(wanted: string, names: string[]): string {
  const [app, ...others] = names.includes(wanted)
    ? [wanted]
    : names.filter((name) => name.replace(/-[\da-f]{8}$/, '') === wanted);
  if (app !== undefined && others.length === 0) return app;
  const problem = app ? `Several apps are called ${wanted}.` : `There is no app ${wanted} to attach to.`;
  throw new Error(`${problem} The board has ${names.join(', ') || 'none'}.`);
}

function byService(home: string): Target {
  const [app, release, family] = [basename(home), runningRelease(home), serviceFamily(home)];
  const main = oldestOf(family);
  if (!main || release === undefined) throw notRunning(app);
  return { name: `of the app ${app} (release ${release})`, main, family, output: { service: home } };
}

function byApp(wanted: string, store: JobStore): Target {
  const apps = join(store.agentFolder, 'apps');
  const app = appNamed(wanted, namesIn(apps));
  const { started, service } = readApp(join(apps, app));
  if (service) return byService(join(apps, app));
  const { jobId = '', tokens = [] } = started ?? {};
  // By its tokens only: weeks later, the start command's process id may belong to another program.
  const families = tokens.map((token) => new Family({ pid: NaN, startTicks: 0, token, pipes: [] }));
  const family = familyOf((look) => families.flatMap((one) => one.members(look)));
  const main = oldestOf(family);
  if (!main) throw notRunning(app);
  const isKept = store.has(jobId);
  // A deploy without a start command leaves an older release running, so the job's own folder says which it is.
  const release = isKept ? /^\d+(?=-)/.exec(basename(store.header(jobId).cwd))?.[0] : undefined;
  const output =
    isKept && !store.end(jobId)
      ? { spool: store.folderOf(jobId) }
      : { lack: 'Its start command has ended, and moss keeps no output from the background.' };
  return { name: `of the app ${app}${release ? ` (release ${release})` : ''}`, main, family, output };
}

/** Throws a sentence for the user. */
export async function findTarget(
  { app, unit, pid }: Wanted,
  store: JobStore,
  env: NodeJS.ProcessEnv,
): Promise<Target> {
  if (!HAS_PROC) throw new Error('Attaching needs Linux.');
  if (app) return byApp(app, store);
  return unit ? byUnit(unit, env) : byPid(pid);
}
