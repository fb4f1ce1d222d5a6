import { execFile } from 'node:child_process';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'chai';
import { describeDevice, succeeding } from '../../../host/app/device/add.ts';
import { afterHang } from '../../../host/check/hangs.ts';
import { together, told, userWith } from '../../support/checks.ts';
import { needs } from '../../support/programs.ts';
import { waitFor } from '../../support/wait.ts';
import { startLabBoard } from './lab.ts';

const HELD =
  'touch ~/started; until [ -e ~/go ]; do sleep 0.05; done; echo MOSS frame latency=5; touch ~/ended';

describe('a board that needs a restart', () => {
  const boards = [];
  before(function () {
    needs(this, 'sshd');
  });
  after(() => Promise.all(boards.map((board) => board.stop())));

  async function lab(power = {}) {
    const board = await startLabBoard();
    boards.push(board);
    const [ada, bo] = ['ada', 'bo'].map((MOSS_PERSON) =>
      userWith({ run: HELD, expect: ['latency.max < 10ms'] }, {}, { MOSS_PERSON }),
    );
    for (const user of [ada, bo]) board.addTo(user, 'board', { power: { ...board.power, ...power } });
    const mark = (name) => writeFileSync(join(board.home, name), '');
    const marked = (name) => waitFor(name, () => existsSync(join(board.home, name)), 60_000);
    return { board, ada, bo, mark, marked };
  }

  together({
    async 'reboots after a measurement, keeps the reservation, and says what to type without sudo'() {
      const { board, ada, bo, mark, marked } = await lab();
      const found = await ada.moss(['device', 'exec', 'board', '--', 'command -v reboot sudo systemctl id']);
      expect(
        found.stdout
          .trim()
          .split('\n')
          .filter((path) => path.startsWith(board.bin)),
      ).to.have.length(4);
      const REBOOT = ['device', 'reboot', 'board'];
      const checking = ada.start(['check', 'check.yaml']);
      await marked('started');
      const rebooting = bo.start(REBOOT);
      await told(rebooting, 'waiting for the measurement of ada');
      mark('go');
      const denied = await rebooting.done;
      expect([(await checking.done).code, denied.code]).to.eql([0, 10]);
      expect(denied.stderr).to.include(`NOPASSWD: ${board.bin}/reboot' | sudo tee /etc/sudoers.d/`);

      mark('may-sudo');
      await ada.moss(['device', 'reserve', 'board']);
      const refused = await bo.moss(REBOOT);
      expect([refused.code, board.bootId()]).to.eql([2, 'first']);
      const { value } = await bo.json([...REBOOT, '--force']);
      expect(value.bootId).to.equal(board.bootId()).and.not.equal('first');
      const after = await ada.json(['device', 'reserve']);
      expect(after.value.devices[0].reservation.leftMs).to.be.within(3_400_000, 3_600_000);
      expect(after.stderr).to.include('bo rebooted the board during your reservation');
    },

    async 'switches with the given commands, and knows of a reservation on a board that is off'() {
      const { board, ada, bo } = await lab();
      const power = (user, ...words) => user.moss(['device', 'power', 'board', ...words]);
      await ada.moss(['device', 'reserve', 'board']);
      expect((await power(bo, 'off')).stderr).to.include('reserved by ada');
      expect((await power(ada, 'off')).stdout).to.include('switched off');
      expect((await power(bo, 'cycle')).stderr).to.include('As last seen, board is reserved by ada');
      expect((await power(ada, 'on')).stdout).to.include('is up');
      expect(board.switched).to.eql(['off', 'on']);

      await Promise.all([
        power(ada, 'set', '--cycle', 'true'),
        power(bo, 'set', '--on', 'pwd; sleep 60', '--command-timeout', '1s'),
      ]);
      const [wrongPlug, slow, local] = await Promise.all([
        power(ada, 'cycle', '--timeout', '1ms'),
        power(bo, 'on'),
        ada.moss(['device', 'power', 'local', 'off']),
      ]);
      expect(wrongPlug.stderr).to.include('did not restart');
      expect(slow.stderr).to.include('had not ended after 1s').and.not.include(bo.workspace);
      expect(local.stderr).to.include('is this machine');
    },

    async 'lets no measurement start while its power is being switched'() {
      const { board, ada, bo, mark, marked } = await lab();
      const off = `cd ${board.home}; touch switching; until [ -e switched ]; do sleep 0.05; done`;
      board.addTo(bo, 'board', { power: { off } });
      const switching = bo.start(['device', 'power', 'board', 'off', '--no-wait']);
      await marked('switching');
      mark('go');
      const checking = ada.start(['check', 'check.yaml']);
      try {
        await told(checking, 'bo (restart)');
      } finally {
        mark('switched');
      }
      expect([(await switching.done).code, (await checking.done).code]).to.eql([0, 0]);
    },

    async 'lets no measurement start while it shuts down'() {
      const { board, ada, bo, mark, marked } = await lab();
      writeFileSync(join(board.bin, 'reboot'), '#!/bin/sh\ntouch ~/asked');
      for (const name of ['may-sudo', 'go']) mark(name);
      const rebooting = bo.start(['device', 'reboot', 'board']);
      await Promise.all([marked('asked'), told(rebooting, 'to come up')]);
      const checking = ada.start(['check', 'check.yaml']);
      await told(checking, 'bo (restart)').finally(() =>
        promisify(execFile)('bash', ['-c', board.power.cycle]),
      );
      const [rebooted, checked] = await Promise.all([rebooting.done, checking.done]);
      expect([rebooted.code, checked.code], rebooted.all + checked.all).to.eql([0, 0]);
    },

    async 'is cycled once by a check, and the build that ran does not pass'() {
      const { board, ada, mark, marked } = await lab({ cycleAfterMs: 500 });
      const checking = ada.json(['check', 'check.yaml']);
      await marked('started');
      board.cable.stall();
      mark('go');
      await marked('ended');
      board.cable.unplug();
      const { value, code } = await checking;
      expect([code, value.verdict, board.switched]).to.eql([9, 'inconclusive', ['cycle']]);
      expect(value.reason).to.include('power-cycle command was run').and.include('may have hung it');

      board.addTo(ada, 'board', { power: { ...board.power, cycle: undefined, cycleAfterMs: 500 } });
      board.cable.unplug();
      const [next, verified] = await Promise.all([
        ada.json(['check', 'check.yaml']),
        ada.moss(['runs', 'verify', value.runId]),
      ]);
      expect([verified.code, board.switched]).to.eql([0, ['cycle', 'off', 'on']]);
      expect(next.value.verdict).to.equal('pass');
      expect(next.value.reason).to.include(
        'before anything was started on it, so after 500ms its power-cycle',
      );
      expect(next.value.gates.map(({ kind }) => kind)).to.eql(['power_cycled']);
    },

    async 'is not cycled once somebody else has reserved it, also in mid-measurement'() {
      const { board, ada, bo, marked } = await lab({ cycleAfterMs: 500 });
      const checking = ada.json(['check', 'check.yaml']);
      await marked('started');
      expect((await bo.moss(['device', 'reserve', 'board'])).stderr).to.include('runs to its end: ada');
      await waitFor('it to be seen', () =>
        existsSync(join(ada.env.MOSS_CONFIG_DIR, 'reservations/board.json')),
      );
      board.cable.unplug();
      expect((await checking).value.reason).to.include('not power-cycled. board is reserved by bo');
      expect(board.switched).to.eql([]);
      await ada.moss(['device', 'remove', 'board']);
      expect(readdirSync(join(ada.env.MOSS_CONFIG_DIR, 'reservations'))).to.eql([]);
    },
  });

  it('keeps its power commands while its address stays, and refuses ones that cannot work', () => {
    const old = describeDevice('b', 'host', { powerOn: 'up', powerOff: 'down', powerCycleAfter: 9 });
    const added = (address, flags = {}) => succeeding(old, describeDevice('b', address, flags)).power;
    expect(added('host', { powerOn: 'other' })).to.eql({ on: 'other', off: 'down', cycleAfterMs: 9 });
    expect([added('host'), added('elsewhere')]).to.eql([old.power, undefined]);
    expect(() => added('host', { powerOn: 'a\nb' })).to.throw('one line');
    expect(() => added('elsewhere', { powerOn: 'up', powerCycleAfter: 9 })).to.throw('cannot be cycled');
  });

  it('takes the pass from every round of the build that ran last, and from no other', () => {
    const builds = [
      ['a', '1'],
      ['a', '1'],
      ['a', '2'],
      ['b', '1'],
      ['a', '1'],
    ];
    const entries: any[] = builds.flatMap(([digest, RES], round) => [
      { type: 'round_started', round, check: { env: { RES } } },
      { type: 'measurement_prepared', round, device: 'board', digest },
    ]);
    entries.push({ type: 'power_cycled', round: 2, device: 'board', suspect: 1, reason: 'It hung.' });
    const passed = { device: 'board', verdict: 'pass', reason: '' } as const;
    expect(builds.map((_, round) => afterHang(entries, { round }, passed).verdict === 'pass')).to.eql([
      false,
      false,
      true,
      true,
      false,
    ]);
  });
});
