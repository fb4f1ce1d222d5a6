// A new version on every board, by `moss ship` and by a playbook. Both take one board first, and then the rest at once.
import { join } from 'node:path';
import { scratch, writeFiles } from '../../test/support/scratch.ts';
import { USER } from '../../test/support/sshd.ts';
import { moss } from '../speed/lab.ts';
import { type Comparison, inTurns, type Place, timed } from '../speed/timing.ts';
import { type Fleet, INTERVAL_MS, passVersion, startFleet } from './fleet.ts';

/** One for the canary, and one for the rest. */
const INTERVALS = 2;

/** It does less than a shipment: it keeps no release to go back to, no evidence, and nothing starts the app again. */
const PLAYBOOK = `
- hosts: all
  gather_facts: false
  serial: [1, 100%]
  any_errors_fatal: true
  tasks:
    - copy: { src: app/, dest: '{{ home }}/cam/' }
    - shell:
        chdir: '{{ home }}/cam'
        cmd: |
          [ -e pid ] && kill $(cat pid)
          nohup bash serve.sh > log 2>&1 < /dev/null &
          echo $! > pid
    - shell:
        chdir: '{{ home }}/cam'
        cmd: |
          sleep ${INTERVAL_MS / 1000}
          awk -F= '{ n++ } $2 >= 10 { bad = 1 } END { exit bad || !n }' log
`;

/** Ansible at its quickest: one login for each board, pipelining, no facts and no search for Python. */
function ansibleFor({ user, boards }: Fleet): Place {
  const files = scratch({ known_hosts: `lab ${boards[0]?.hostKey.public}\n` });
  const lines = boards.map(
    ({ id, directPort, home }) =>
      `${id} ansible_port=${directPort} home=${home} ansible_remote_tmp=${home}/tmp\n`,
  );
  const settings = {
    HostName: '127.0.0.1',
    User: USER,
    IdentityFile: boards[0]?.key.path,
    HostKeyAlias: 'lab',
    UserKnownHostsFile: join(files, 'known_hosts'),
    BatchMode: 'yes',
    ControlMaster: 'auto',
    ControlPersist: '60s',
    ControlPath: join(files, '%p'),
  };
  writeFiles(files, {
    config: Object.entries(settings)
      .map((pair) => `${pair.join(' ')}\n`)
      .join(''),
  });
  writeFiles(user.workspace, { hosts: lines.join(''), 'ship.yml': PLAYBOOK });
  const env = {
    ...user.env,
    ANSIBLE_SSH_ARGS: `-F ${join(files, 'config')}`,
    ANSIBLE_PIPELINING: '1',
    ANSIBLE_PYTHON_INTERPRETER: '/usr/bin/python3',
    ANSIBLE_HOME: scratch(),
  };
  return { workspace: user.workspace, env };
}

export async function besideAnsible(size: number, rounds: number): Promise<Comparison> {
  const fleet = await startFleet(size);
  const ansible = ansibleFor(fleet);
  const net = async (place: Place, command: string[]): Promise<number> =>
    (await timed(place, command)) - INTERVALS * INTERVAL_MS;
  let version = 0;
  try {
    const times = await inTurns(
      rounds,
      async () => {
        await passVersion(fleet, `v${++version}`);
        return net(fleet.user, moss('ship', '--all'));
      },
      () => net(ansible, ['ansible-playbook', '-i', 'hosts', '-f', String(size), 'ship.yml']),
    );
    return { work: `ship, ${size} boards`, peerName: 'ansible-playbook', unit: 'ms', target: 0.5, ...times };
  } finally {
    await fleet.stop();
  }
}
