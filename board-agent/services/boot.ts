// Has the board start an app's supervisor at boot, by the best means that it has, and says so where it has none.
import { execFile, spawn } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../shared/error.ts';
import { USUAL_MODE, writeWholeAsync } from '../../shared/write.ts';
import { takeLock } from '../lock.ts';
import { currentAccount, logoutPolicy } from '../logind.ts';
import { findProgram } from '../programs.ts';
import { flush, readStored, writeStored } from '../releases/stored.ts';
import { lasting } from './definition.ts';
import { servicePath } from './place.ts';
import { bootCommand, cronLine, execStart, scriptPath, startScript, unitName, unitText } from './unit.ts';

const COMMAND_MS = 60_000;

/** A made-up system for tests. Its programs are those in its own bin/, so that no real one is ever run. */
const STAND_IN = process.env.MOSS_SYSTEM_ROOT;
const ROOT = STAND_IN ?? '/';

type Manager = 'systemd' | 'systemd-user';

export interface Arrangement {
  /** Who runs the supervisor. */
  by: Manager | 'moss';
  /** The unit that is installed. A user's counts only while the user lingers. */
  unit?: Manager;
  hasCronLine?: boolean;
  /** Why the service does not start at boot, and what to type. Empty if it does. */
  advice: string;
}

async function run(name: string, args: string[], input = ''): Promise<string> {
  const program = STAND_IN ? join(STAND_IN, 'bin', name) : (findProgram(name) ?? name);
  const env = { XDG_RUNTIME_DIR: `/run/user/${currentAccount().uid}`, ...process.env, LC_ALL: 'C' };
  const running = promisify(execFile)(program, args, { env, timeout: COMMAND_MS });
  running.child.stdin?.on('error', () => {}).end(input);
  return (await running).stdout;
}

const systemctl = (manager: Manager, ...args: string[]): Promise<string> =>
  run('systemctl', [...(manager === 'systemd' ? [] : ['--user']), '--no-ask-password', ...args]);

const lastLineOf = (error: unknown): string => messageOf(error).trim().split('\n').at(-1) ?? '';
const ownManager = (): Manager => (currentAccount().uid === 0 ? 'systemd' : 'systemd-user');
const lingers = (): boolean => existsSync(join(ROOT, 'var/lib/systemd/linger', currentAccount().name));

function unitPath(home: string, manager: Manager): string {
  const folder =
    manager === 'systemd' ? join(ROOT, 'etc/systemd/system') : join(homedir(), '.config/systemd/user');
  return join(folder, unitName(home));
}

/** A board that shares its machine with others, or lives in a borrowed home, is a test's. */
function ownsMachine(): boolean {
  if (STAND_IN) return true;
  try {
    return process.env.MOSS_LOCK_DIR === undefined && userInfo().homedir === homedir();
  } catch {
    return false;
  }
}

/** Whether it had to be written. */
async function put(path: string, content: Buffer | string): Promise<boolean> {
  if (existsSync(path) && readFileSync(path).equals(Buffer.from(content))) return false;
  mkdirSync(dirname(path), { recursive: true });
  await writeWholeAsync(path, content, { mode: USUAL_MODE & 0o644, flush: true });
  await flush(dirname(path));
  return true;
}

/** Other programs wrote the link or the crontab, and a power cut must not undo that. */
const syncDisks = (): Promise<unknown> => run('sync', []).catch(() => {});

async function installUnit(home: string, manager: Manager): Promise<void> {
  const [path, name] = [unitPath(home, manager), unitName(home)];
  const target = manager === 'systemd' ? 'multi-user.target' : 'default.target';
  const isNew = await put(path, unitText(home, manager));
  if (!isNew && existsSync(join(dirname(path), `${target}.wants`, name))) return;
  // It reloads the manager as well.
  await systemctl(manager, 'enable', name);
  await syncDisks();
}

async function editCrontab(home: string, isWanted: boolean): Promise<void> {
  const release = await takeLock(`crontab ${homedir()}`);
  try {
    // After any other failure the user's lines are unknown, and writing would lose them.
    const text = await run('crontab', ['-l']).catch((error: unknown) => {
      if (/no crontab|can't open.*No such file/i.test(messageOf(error))) return '';
      throw error;
    });
    const lines = text === '' ? [] : text.replace(/\n$/, '').split('\n');
    if (lines.includes(cronLine(home)) === isWanted) return;
    const edited = isWanted ? [...lines, cronLine(home)] : lines.filter((line) => line !== cronLine(home));
    await run('crontab', ['-'], edited.map((line) => `${line}\n`).join(''));
    await syncDisks();
  } finally {
    release();
  }
}

const hasCron = (): boolean =>
  ['run/crond.pid', 'var/run/crond.pid'].some((file) => existsSync(join(ROOT, file)));

function byHand(home: string, why: string): Arrangement {
  const advice = `The service will not start at boot: ${why}. To have it start, add this to what the board runs at boot as ${currentAccount().name}, such as a crontab's @reboot line: ${bootCommand(home)} &`;
  return { by: 'moss', advice };
}

async function useSystemd(home: string): Promise<Arrangement> {
  const { name, uid } = currentAccount();
  const manager = ownManager();
  // Most systems let users ask this for themselves.
  if (uid !== 0 && !lingers())
    await run('loginctl', ['--no-ask-password', 'enable-linger', name]).catch(() => {});
  await installUnit(home, manager);
  if (uid === 0 || lingers()) return { by: manager, unit: manager, advice: '' };
  // The user's manager would take the service down with the last login.
  const also = logoutPolicy({ name, uid }, ROOT).killsProcesses ? ', and ends when the last login does' : '';
  const advice = `The service will not start at boot${also}: systemd runs nothing of ${name}'s without a login. To have it start, run on the board: sudo loginctl enable-linger ${name}`;
  return { by: 'moss', unit: manager, advice };
}

async function choose(home: string, isLocal: boolean): Promise<Arrangement> {
  if (isLocal) return byHand(home, 'moss installs nothing on the machine that it runs on');
  if (!ownsMachine()) return byHand(home, 'this board shares its machine, so moss installs nothing there');
  const best = existsSync(join(ROOT, 'run/systemd/system'))
    ? await useSystemd(home).catch((error: unknown) =>
        byHand(home, `systemd refused it (${lastLineOf(error)})`),
      )
    : byHand(home, 'the board runs neither systemd nor cron');
  if (!best.advice || !hasCron() || /[\r\n]/.test(home)) return best;
  return editCrontab(home, true).then(
    () => ({ ...best, hasCronLine: true, advice: '' }),
    (error: unknown) => (best.unit ? best : byHand(home, `crontab refused it (${lastLineOf(error)})`)),
  );
}

export function readArrangement(home: string): Arrangement | undefined {
  const stored = readStored<Arrangement>(servicePath(home, 'boot.json'));
  // The user may have typed what was advised, or taken it back.
  if (stored?.unit !== 'systemd-user' || stored.hasCronLine) return stored;
  if (lingers()) return { ...stored, advice: '' };
  const advice = `The service will not start at boot. To have it start, run on the board: sudo loginctl enable-linger ${currentAccount().name}`;
  return { ...stored, by: 'moss', advice: stored.advice || advice };
}

/** Safe to repeat, and it disturbs no service that runs. */
export async function arrange(home: string, isLocal: boolean): Promise<Arrangement> {
  mkdirSync(servicePath(home), { recursive: true, mode: 0o700 });
  await put(servicePath(home, 'agent.cjs'), readFileSync(__filename));
  await put(scriptPath(home), startScript(home));
  const [last, arrangement] = [readArrangement(home), await choose(home, isLocal)];
  // It would race the unit at boot.
  if (last?.hasCronLine && arrangement.by !== 'moss') await editCrontab(home, false).catch(() => {});
  // A service must start again on a full disk too.
  if (JSON.stringify(last) !== JSON.stringify({ version: 1, ...arrangement }))
    await writeStored(servicePath(home, 'boot.json'), arrangement);
  return arrangement;
}

/** Takes the unit and the crontab line away again. The service has been stopped. */
export async function disarrange(home: string): Promise<void> {
  const { hasCronLine } = readArrangement(home) ?? {};
  // By the file, since one that systemd refused to enable is there too.
  const unit = ownManager();
  if (
    ownsMachine() &&
    existsSync(unitPath(home, unit)) &&
    readFileSync(unitPath(home, unit), 'utf8').includes(execStart(home, unit))
  ) {
    await systemctl(unit, 'disable', '--now', unitName(home)).catch(() => {});
    rmSync(unitPath(home, unit), { force: true });
    await systemctl(unit, 'daemon-reload').catch(() => {});
    await systemctl(unit, 'reset-failed', unitName(home)).catch(() => {});
  }
  if (hasCronLine) await editCrontab(home, false);
  rmSync(servicePath(home, 'boot.json'), { force: true });
}

/** Does not wait for it. One that is started twice ends by itself. */
export async function startSupervisor(home: string): Promise<void> {
  const { by = 'moss' } = readArrangement(home) ?? {};
  // Where systemd will not, a service that runs is still better than none.
  const isStarted =
    by !== 'moss' &&
    (await systemctl(by, 'start', unitName(home)).then(
      () => true,
      () => false,
    ));
  if (isStarted) return;
  spawn('/bin/sh', [scriptPath(home)], {
    cwd: '/',
    env: lasting(process.env),
    detached: true,
    stdio: 'ignore',
  })
    .on('error', () => {})
    .unref();
}
