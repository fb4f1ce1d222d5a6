import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { afterEnd } from '../../../board-agent/services/backoff.ts';
import { readLog, ServiceLog } from '../../../board-agent/services/log.ts';
import { cronLine, unitName, unitText } from '../../../board-agent/services/unit.ts';
import { localBoard } from '../../support/board.ts';
import { newUser } from '../../support/moss.ts';
import { isAlive } from '../../support/processes.ts';
import { needs } from '../../support/programs.ts';
import { scratch } from '../../support/scratch.ts';
import { shippedApp } from '../../support/services.ts';
import { startSshd } from '../../support/sshd.ts';
import { waitFor } from '../../support/wait.ts';
import { openDevice } from '../../../host/device/link/open.ts';

/** Stand-ins, in a root of their own. This systemctl starts a unit's ExecStart, and only notes the rest. */
function madeUpSystem(files: Record<string, string>) {
  const root = scratch({
    'bin/systemctl': `#!/bin/sh
      root=\${0%/bin/*}; echo "$*" >> "$root/calls"
      case "$*" in *' start '*) eval "setsid $(sed -n 's/^ExecStart=//p' $(find "$root" "$HOME" -name 'moss-app-*')) > /dev/null 2>&1 &";; esac`,
    'bin/loginctl':
      '#!/bin/sh\nmkdir -p "${0%/bin/*}/var/lib/systemd/linger"; touch "${0%/bin/*}/var/lib/systemd/linger/$3"',
    'bin/crontab':
      '#!/bin/sh\nif [ "$1" = -l ]; then cat "${0%/bin/*}/crontab"; else cat > "${0%/bin/*}/crontab"; fi',
    ...files,
  });
  for (const name of readdirSync(join(root, 'bin'))) chmodSync(join(root, 'bin', name), 0o755);
  return { root, read: (name) => readFileSync(join(root, name), 'utf8') };
}

/** As over SSH, where the host sends no environment. */
const asRemote = (transport) => Object.assign(Object.create(transport), { environment: undefined });

describe('starting a service at boot', () => {
  it('is left to systemd, outlasts `device stop`, and is undone by a purge, which keeps the data', async function () {
    needs(this, 'sshd');
    const system = madeUpSystem({ 'run/systemd/system/.keep': '' });
    const sshd = await startSshd({ env: { MOSS_SYSTEM_ROOT: system.root } });
    const user = newUser();
    for (const who of [user, undefined]) sshd.addTo(who, 'b');
    const board = Object.assign(await openDevice('b', {}), { folder: sshd.folder });
    try {
      const app = shippedApp(board);
      const { outcome } = await app.ship('1');
      expect(outcome.warnings).to.eql([]);
      expect(outcome.service.supervisor).to.match(/^systemd/);
      expect(system.read('calls')).to.match(/enable moss-app-cam\.service\n.* start moss-app-cam\.service/);
      const pid = await app.runs('1');
      await waitFor('a line in its log', async () => (await app.log()).includes('level=1'));
      await board.close();

      expect((await user.moss(['device', 'logs', 'b', 'cam', '--tail', '1'])).stdout).to.equal(
        'MOSS metric level=1\n',
      );
      expect((await user.moss(['device', 'stop', 'b'])).stdout).to.include('The service cam runs on');
      expect((await user.moss(['device', 'remove', 'b', '--purge'])).all).to.include(
        'cam  a shipped service',
      );
      expect(isAlive(pid)).to.equal(true);
      expect((await user.moss(['device', 'remove', 'b', '--purge', '--force'])).all).to.include(
        'Kept the data of cam',
      );
      expect(isAlive(pid)).to.equal(false);
      expect(execFileSync('find', [system.root, sshd.home, '-name', 'moss-app-*']).toString()).to.equal('');
      expect(readdirSync(sshd.folder)).to.eql(['kept']);
      expect(existsSync(join(sshd.folder, 'kept/cam/1/data/serving'))).to.equal(true);
    } finally {
      await board.close();
      await sshd.stop();
    }
  });

  it("takes one line in the user's crontab where there is only cron, and none on local", async () => {
    const own = '0 * * * * backup\n';
    const system = madeUpSystem({ 'run/crond.pid': '1', crontab: own });
    const env = { MOSS_SYSTEM_ROOT: system.root };
    const local = localBoard({ env });
    const remote = localBoard({ env, home: local.home, wrap: asRemote });
    try {
      expect((await shippedApp(local).ship('1')).outcome.service).to.include({ startsAtBoot: false });
      expect(system.read('crontab')).to.equal(own);
      const app = shippedApp(remote);
      for (const version of ['2', '3'])
        expect((await app.ship(version)).outcome.service).to.include({ startsAtBoot: true });
      expect(system.read('crontab')).to.equal(`${own}${cronLine(app.home)}\n`);
    } finally {
      await Promise.all([local.close(), remote.close()]);
    }
  });

  it('keeps a path a path, in a unit and in a crontab', () => {
    const home = '/srv/50% "$HOME"\nExecStartPre=x/apps/相机';
    expect(unitName(home)).to.match(/^moss-app-[\da-f]{8}\.service$/);
    expect(unitText(home, 'systemd').match(/^ExecStart.*/gm)).to.eql([
      String.raw`ExecStart=/bin/sh "/srv/50%% \"$$HOME\"\nExecStartPre=x/apps/` +
        '相机/service/start.sh" systemd',
    ]);
    expect(cronLine('/srv/50% x/apps/a')).to.equal(
      String.raw`@reboot /bin/sh '/srv/50\% x/apps/a/service/start.sh'`,
    );
  });
});

describe('a service that keeps ending', () => {
  it('waits twice as long each time, fails at the seventh end, and is forgiven after a steady minute', () => {
    const pauses = [0, 1, 2, 3, 4, 5, 6].map((retries) => afterEnd(retries, 1000).pauseMs);
    expect(pauses).to.eql([500, 1000, 2000, 4000, 8000, 16_000, undefined]);
    expect(afterEnd(6, 60_000)).to.eql({ retries: 1, pauseMs: 500 });
  });
});

describe("a service's log", () => {
  it('gives exactly the last lines that are asked for, wherever it was rotated', async () => {
    const home = scratch({ 'service/log': '' });
    const lines = fc.array(fc.constantFrom('a\n', '帧 b\n', '\n'), { maxLength: 8 });
    const property = fc.asyncProperty(lines, lines, fc.nat(20), async (older, newer, tail) => {
      writeFileSync(join(home, 'service/log.1'), older.join(''));
      writeFileSync(join(home, 'service/log'), `${newer.join('')}half a li`);
      let text = '';
      for await (const chunk of readLog(home, { tail })) text += chunk;
      expect(text).to.equal(tail === 0 ? '' : [...older, ...newer].slice(-tail).join(''));
    });
    await fc.assert(property, { numRuns: 50 });
  });

  it('stays bounded, keeps the last lines of a flood, and masks a secret that comes in two pieces', async () => {
    const home = scratch({ 'service/log.1': 'oldest\n' });
    writeFileSync(join(home, 'service/log'), 'older\n'.repeat(690_000));
    const log = new ServiceLog(home);
    const stream = log.open('cam', { hunter2hunter2: '[secret]' });
    for (let count = 0; count < 100; count++) stream.write(Buffer.from(`${'x'.repeat(999)}\n`.repeat(60)));
    for (const piece of ['key hunter2', 'hunter2 and no line end']) stream.write(Buffer.from(piece));
    stream.end();
    await log.flush();
    let text = '';
    for await (const chunk of readLog(home, {})) text += chunk;
    expect(text.length).to.be.below(5.2 * 2 ** 20);
    expect(text.startsWith('older\n')).to.equal(true);
    expect(text.match(/\[moss].*/)?.[0]).to.include('of output left out');
    expect(text.slice(-60)).to.match(/\[cam] key \[secret] and no line end\n$/);
  });
});
