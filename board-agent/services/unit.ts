// The texts that start a supervisor: a script, a systemd unit and a crontab line. A path in them stays a path.
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { AGENT_FOLDER, shortHash } from '../../shared/agent-folder.ts';
import { shellWord } from '../../shared/text.ts';
import { nodeCommand } from '../launch.ts';
import { agentFolderOf, servicePath } from './place.ts';

/** A supervisor exits with this once its service has failed. Neither that nor 0 has it started again. */
export const FAILED_STATUS = 78;

export const scriptPath = (home: string): string => servicePath(home, 'start.sh');

export function startScript(home: string): string {
  const { settings, node, flags } = nodeCommand();
  const words = [...flags, servicePath(home, 'agent.cjs'), 'supervise', '--dir', agentFolderOf(home)];
  const run = `"$node" ${words.map(shellWord).join(' ')} --by "\${1:-moss}" ${shellWord(basename(home))}`;
  return `# Written by moss. Starts the supervisor of a shipped service, unless it runs.
node=${shellWord(node)}
[ -x "$node" ] || node=node
export ${settings.join(' ')}
cd /
[ -z "$1" ] || exec ${run}
# Without systemd, this loop brings back a supervisor that was killed.
while [ -f ${shellWord(scriptPath(home))} ]; do
  ${run} </dev/null >/dev/null 2>&1
  case $? in 0 | ${FAILED_STATUS}) break ;; esac
  sleep 1
done
`;
}

/** The plain name where it is one that systemd takes, and that no other agent folder of this user can have. */
export function unitName(home: string): string {
  const name = basename(home);
  const plain = name.replaceAll(/[^\w.-]/g, '');
  const isOwn = plain === name && agentFolderOf(home) === join(homedir(), AGENT_FOLDER);
  return `moss-app-${isOwn ? name : `${plain}${plain && '-'}${shortHash(home).slice(0, 8)}`}.service`;
}

const quoted = (text: string): string =>
  `"${text.replaceAll(/["\\]/g, '\\$&').replaceAll('\n', '\\n').replaceAll('\r', '\\r').replaceAll('%', '%%')}"`;

export const execStart = (home: string, by: string): string =>
  `ExecStart=/bin/sh ${quoted(scriptPath(home)).replaceAll('$', '$$$$')} ${by}`;

export function unitText(home: string, by: 'systemd' | 'systemd-user'): string {
  const isSystem = by === 'systemd';
  // Without lingering, a login would start the service and the logout would end it.
  const needs = isSystem
    ? `After=network.target\nRequiresMountsFor=${quoted(home)}\n`
    : 'ConditionPathExists=/var/lib/systemd/linger/%u\n';
  return `# Written by moss, and written again at each shipment. Put changes in a drop-in: systemctl edit.
[Unit]
Description=${basename(home)}, shipped by moss
${needs}StartLimitIntervalSec=0

[Service]
${execStart(home, by)}
Restart=on-failure
RestartSec=1
RestartPreventExitStatus=${FAILED_STATUS}
# The supervisor stops the service with SIGINT and a grace period, and systemd kills what is left.
KillMode=mixed
TimeoutStopSec=120
OOMPolicy=continue

[Install]
WantedBy=${isSystem ? 'multi-user.target' : 'default.target'}
`;
}

export const bootCommand = (home: string): string => `/bin/sh ${shellWord(scriptPath(home))}`;

/** To cron, a bare % ends the command. */
export const cronLine = (home: string): string => `@reboot ${bootCommand(home).replaceAll('%', '\\%')}`;
