// Holds the shell to a confinement: by bubblewrap on Linux, and by seatbelt on macOS.
import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { currentWorkspace } from '../../../shared/paths.ts';
import { isWithin } from '../../policy/paths.ts';
import type { Confinement } from '../../policy/policy.ts';
import { findOnPath } from '../../workspace/shell/processes.ts';

export interface Walls {
  confinement: Exclude<Confinement, 'none'>;
  workspace: string;
  /** Always writable: compilers and test runners need somewhere for temporary files. */
  scratch: string;
  /** Not even readable. */
  hidden: string[];
}

/** What is written in these runs later, outside the sandbox. */
const KEPT_IN_WORKSPACE = ['.moss', '.git/hooks', '.git/config'];

function bubblewrap(program: string, { confinement, workspace, scratch, hidden }: Walls): string[] {
  const bind = (how: string, path: string): string[] => [how, path, path];
  // The services whose sockets are there, such as Docker and systemd, would write on the command's behalf.
  const services = ['/run'].filter((path) => existsSync(path) && !isWithin(workspace, path));
  const resolver = existsSync('/etc/resolv.conf') ? bind('--ro-bind', realpathSync('/etc/resolv.conf')) : [];
  const kept = KEPT_IN_WORKSPACE.map((name) => join(workspace, name)).filter((path) => existsSync(path));
  return [
    program,
    ...'--ro-bind / / --dev /dev --proc /proc --unshare-pid --unshare-ipc --die-with-parent --cap-drop ALL'.split(
      ' ',
    ),
    ...services.flatMap((path) => ['--tmpfs', path]),
    ...resolver,
    ...(confinement === 'workspace-write' ? [] : ['--unshare-net']),
    ...(confinement === 'read-only'
      ? []
      : [...bind('--bind', workspace), ...kept.flatMap((path) => bind('--ro-bind', path))]),
    ...hidden.flatMap((path) => ['--tmpfs', path]),
    ...bind('--bind', scratch),
    '--',
  ];
}

function seatbelt(program: string, { confinement, workspace, scratch, hidden }: Walls): string[] {
  const below = (path: string): string => `(subpath ${JSON.stringify(path)})`;
  const kept = KEPT_IN_WORKSPACE.map((name) => below(join(workspace, name))).join(' ');
  // The last rule that fits wins.
  const profile = [
    '(version 1) (allow default) (deny file-write*)',
    `(allow file-write* ${below(scratch)} ${below('/dev/fd')} (literal "/dev/null") (literal "/dev/stdout") (literal "/dev/stderr"))`,
    confinement === 'read-only'
      ? '(deny network*)'
      : `(allow file-write* ${below(workspace)}) (deny file-write* ${kept})`,
    ...(confinement === 'offline'
      ? ['(deny network-outbound) (allow network-outbound (remote ip "localhost:*"))']
      : []),
    ...hidden.map((path) => `(deny file-read* file-write* ${below(path)})`),
  ];
  return [program, '-p', profile.join('\n')];
}

function wrap(walls: Walls): string[] | undefined {
  const isMac = process.platform === 'darwin';
  const program = findOnPath(isMac ? 'sandbox-exec' : 'bwrap');
  const hidden = walls.hidden.filter((path) => existsSync(path) && !isWithin(walls.workspace, path));
  return program === undefined ? undefined : (isMac ? seatbelt : bubblewrap)(program, { ...walls, hidden });
}

let works: boolean | undefined;

/** Tried once, since an installed bubblewrap still fails where user namespaces are switched off. */
export function hasSandbox(): boolean {
  if (works === undefined) {
    const folder = currentWorkspace();
    const [program, ...args] =
      wrap({ confinement: 'read-only', workspace: folder, scratch: folder, hidden: [] }) ?? [];
    works =
      program !== undefined &&
      spawnSync(program, [...args, '/bin/sh', '-c', ':'], { stdio: 'ignore' }).status === 0;
  }
  return works;
}

/** How to run a command under this confinement. If there is no sandbox, policy has already asked or refused. */
export function sandboxed(walls: Walls): { wrapper: string[] | undefined; env: Record<string, string> } {
  const { scratch } = walls;
  return {
    wrapper: hasSandbox() ? wrap(walls) : undefined,
    env: {
      TMPDIR: scratch,
      XDG_CACHE_HOME: join(scratch, 'cache'),
      npm_config_cache: join(scratch, 'npm'),
      ROS_LOG_DIR: join(scratch, 'ros'),
      GIT_OPTIONAL_LOCKS: '0',
    },
  };
}
