import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { asOf, NO_RECORD, taken } from '../../../board-agent/sharing/record.ts';
import { Sharing } from '../../../shared/sharing.ts';
import { Agent } from '../../../shared/wire.ts';
import { localBoard, shutDown } from '../../support/board.ts';
import { together, told, userWith } from '../../support/checks.ts';
import { newUser } from '../../support/moss.ts';
import { needs } from '../../support/programs.ts';
import { scratch } from '../../support/scratch.ts';
import { startSshd } from '../../support/sshd.ts';

const HOUR = 3_600_000;
const visitor = (name, dateMs = 0) => ({ name, key: name, dateMs, utcOffsetMinutes: 0 });

describe('a reservation', () => {
  it('lasts for as long as the board was seen to run, over any boots', () => {
    const step = fc.record({ isBoot: fc.boolean(), ms: fc.integer({ min: 0, max: HOUR / 3 }) });
    fc.assert(
      fc.property(fc.array(step), (steps) => {
        const wish = { forMs: HOUR, note: '', breaks: '' };
        let record = taken(asOf(NO_RECORD, { bootId: '', uptimeMs: HOUR }), visitor('ada'), wish);
        let leftMs = HOUR;
        for (const [index, { isBoot, ms }] of steps.entries()) {
          const bootId = isBoot ? String(index) : record.bootId;
          record = asOf(record, { bootId, uptimeMs: isBoot ? ms : record.uptimeMs + ms });
          leftMs = Math.max(0, leftMs - ms);
          expect(record.reservation?.leftMs ?? 0).to.equal(leftMs);
        }
      }),
    );
  });

  it("goes to one of many who race from two logins, whatever their hosts' dates", async () => {
    const env = { MOSS_LOCK_DIR: scratch() };
    const logins = [localBoard({ env }), localBoard({ env })];
    const take = (index, forMs = HOUR) =>
      logins[index % 2].call(Sharing.Take, { by: visitor(`p${index}`, index * 1e12), forMs });
    try {
      await Promise.all(logins.map((board) => board.call(Agent.Ping, {})));
      const answers = await Promise.all([0, 1, 2, 3, 4, 5].map((index) => take(index)));
      const [winner, ...others] = new Set(answers.map(({ reservation }) => reservation.name));
      expect(others).to.eql([]);
      expect((await take(Number(winner[1]), 1)).reservation.leftMs).to.be.above(HOUR / 2);

      // As at a boot that empties /var/tmp, and a power cut that damages one login's copy.
      const own = logins[Number(winner[1]) % 2];
      await Promise.all(logins.map(shutDown));
      rmSync(join(env.MOSS_LOCK_DIR, '.moss-reservations'), { recursive: true });
      writeFileSync(join(logins.find((board) => board !== own).folder, 'reservation.json'), '{"vers');
      logins.push(localBoard({ env, home: own.home }));
      expect((await logins[2].call(Sharing.Look, {})).reservation.name).to.equal(winner);

      await logins[2].call(Sharing.Take, { by: visitor('bo'), forMs: 300, breaks: winner });
      const holders = [];
      for await (const { reservation } of logins[2].stream(Sharing.Follow, {})) {
        holders.push(reservation?.name);
        if (!reservation) break;
      }
      expect(holders).not.to.include(winner);
    } finally {
      await Promise.all(logins.map((board) => board.close()));
    }
  });

  it("is not hidden by another login's longer record from before a boot that emptied /var/tmp", async () => {
    const env = { MOSS_LOCK_DIR: scratch() };
    const [old, fresh] = [localBoard({ env }), localBoard({ env })];
    try {
      await Promise.all([
        old.call(Agent.Ping, {}),
        fresh.call(Sharing.Take, { by: visitor('bo'), forMs: HOUR }),
      ]);
      const earlier = { ...NO_RECORD, serial: 500, bootId: 'an earlier boot' };
      writeFileSync(join(old.folder, 'reservation.json'), JSON.stringify(earlier));
      const refused = await old.call(Sharing.Take, { by: visitor('ada'), forMs: HOUR });
      expect(refused.reservation.name).to.equal('bo');
      await fresh.call(Sharing.Release, { by: visitor('bo') });
      expect((await old.call(Sharing.Look, {})).reservation).to.equal(null);
    } finally {
      await Promise.all([old.close(), fresh.close()]);
    }
  });
});

describe('moss device reserve', () => {
  const boards = [];
  before(function () {
    needs(this, 'sshd');
  });
  after(() => Promise.all(boards.map((board) => board.stop())));

  async function share(users, id = 'board') {
    const board = await startSshd();
    boards.push(board);
    for (const user of users) board.addTo(user, id, { labels: { model: 'x5' } });
    return board;
  }
  const person = (name) =>
    userWith({ run: 'echo MOSS frame latency=5', expect: ['latency.max < 10ms'] }, {}, { MOSS_PERSON: name });

  together({
    async 'has others wait, untouched and not in the way, until it is broken on the record'() {
      const [ada, bo] = [person('ada'), person('bo')];
      const board = await share([ada, bo]);
      const { value } = await ada.json(['device', 'reserve', 'board', '--for', '2h', '--note', '相机']);
      expect(value.reservation).to.include({ holder: 'ada', yours: true, note: '相机' });
      const waiting = [bo.start(['check', 'check.yaml']), bo.start(['device', 'deploy', 'board', 'app'])];
      for (const started of waiting) {
        await told(started, 'for the reservation of ada until');
        expect(started.output.stderr).to.match(/\d\d:\d\d \(相机\)/);
      }
      expect(
        ['checks', 'apps']
          .map((name) => join(board.folder, name))
          .filter(existsSync)
          .flatMap((path) => readdirSync(path)),
      ).to.eql([]);
      const [own, exec, refused, metrics] = await Promise.all([
        ada.moss(['check', 'check.yaml']),
        bo.moss(['device', 'exec', 'board', '--', 'true']),
        bo.moss(['device', 'release', 'board']),
        bo.moss(['device', 'fleet', 'metrics']),
      ]);
      expect([own.code, exec.code, refused.code], own.all).to.eql([0, 0, 2]);
      expect(exec.stderr).to.include('board is reserved by ada until');
      expect(metrics.stdout).to.match(/reserved_seconds\{device="board",holder="ada"\} 7\d{3}\n/);
      expect(waiting.map(({ child }) => child.exitCode)).to.eql([null, null]);

      expect((await bo.moss(['device', 'release', 'board', '--force'])).stdout).to.include('Broke');
      for (const { done } of waiting) expect((await done).code).to.equal(0);
      expect((await ada.moss(['check', 'check.yaml'])).all).to.include('bo broke your reservation at');
      const listed = await ada.json(['device', 'reserve']);
      expect(listed.stderr).to.equal('');
      expect(listed.value.devices[0].reservation).to.equal(null);
      expect(listed.value.devices[0].history[0]).to.include({ kind: 'broke', by: 'bo', holder: 'ada' });
    },

    async 'gives CI jobs of one runner a board each by label, and says who has them when none is left'() {
      const runner = newUser();
      await Promise.all([share([runner], 'a'), share([runner], 'b')]);
      const BY_LABEL = ['device', 'reserve', '--label', 'model=x5'];
      const job = (CI_JOB_ID, args = BY_LABEL) => runner.start(args, { env: { CI_JOB_ID } });
      const got = await Promise.all([job('1').done, job('2').done]);
      expect(got.map(({ stdout }) => stdout)).to.have.members(['a\n', 'b\n']);
      const patient = job('4', [...BY_LABEL, '--wait']);
      const [again, late] = await Promise.all([job('2').done, job('3').done, told(patient, 'Waiting')]);
      expect(again.stdout).to.equal(got[1].stdout);
      expect(late.code).to.equal(10);
      expect(late.stderr).to.include('is free').and.include('CI job 1 until').and.include('CI job 2 until');
      await job('1', ['device', 'release', got[0].stdout.trim()]).done;
      expect((await patient.done).stdout).to.equal(got[0].stdout);
    },

    async 'passes over a free board that cannot store a reservation'() {
      const user = newUser();
      const broken = await share([user], 'a');
      await share([user], 'b');
      await user.moss(['device', 'reserve']);
      mkdirSync(join(broken.folder, 'reservation.json'));
      writeFileSync(join(broken.home, '.moss-reservations'), '');
      const [any, named] = await Promise.all([
        user.moss(['device', 'reserve', '--label', 'model=x5']),
        user.moss(['device', 'reserve', 'a']),
      ]);
      expect(any, any.all).to.include({ code: 0, stdout: 'b\n' });
      expect(named).to.include({ code: 10 }).and.property('stderr').include('could not store');
    },
  });
});
