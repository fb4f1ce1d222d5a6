import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect } from 'chai';
import { Reports } from '../../../board-agent/profile/reports.ts';
import { nameAddresses, shortName } from '../../../board-agent/profile/symbols.ts';
import { Tally } from '../../../board-agent/profile/tally.ts';
import { summarise } from '../../../host/check/profile/profile.ts';
import { describeProfile } from '../../../host/check/profile/text.ts';
import { profileSection } from '../../../host/report/flame.ts';
import { needs } from '../../support/programs.ts';
import { scratch } from '../../support/scratch.ts';

const INTERVAL = { startMs: 1000, endMs: 11_000 };

/** Each thread is a function of the time, which gives its stack as `file:function`, the outermost first. */
function profiled(threads: Record<string, (ms: number) => object>, worst = []) {
  const tally = new Tally();
  for (const [name, at] of Object.entries(threads)) {
    const thread = tally.thread(name, {
      process: name === 'bash' ? name : 'python3',
      name,
      isMain: name === 'main' || name === 'bash',
      sampler: 'python',
    });
    for (let ms = 0; ms < 12_000; ms += 10) {
      const { stack, cpu = 0, wakes = cpu }: any = at(ms);
      const places = stack.map((text) =>
        tally.place({ function: text.split(':')[1], file: text.split(':')[0], line: 3 }),
      );
      tally.add(thread, places.toReversed(), { endMs: ms + 10, wallMs: 10, cpuMs: 10 * cpu, wakes });
    }
  }
  const profile = tally.profile((place: any) => [place], []);
  return summarise('b', profile, { interval: INTERVAL, worst, endMs: 12_000 }, (file) => file);
}

const sharesOf = ({ summary }) =>
  Object.fromEntries(summary.functions.map((row) => [row.function, row.share]));
const busy = (...stack) => ({ stack, cpu: 1 });
const polling = (name, everyMs) => (ms) => ({ stack: [`app.py:${name}`], wakes: Number(ms % everyMs === 0) });

describe('a profile', () => {
  it("covers the measured interval, and charges a library's time to its caller", () => {
    const main = (ms) =>
      ms < 1000
        ? busy('app.py:load')
        : ms % 40
          ? busy('app.py:parse', '/usr/lib/python3.11/json.py:loads')
          : busy('app.py:draw');
    const found = profiled({ main, beat: polling('beat', 100) });
    expect(sharesOf(found)).to.deep.equal({ parse: 0.75, draw: 0.25 });
    expect(describeProfile(found.summary))
      .to.include('75% parse → loads (app.py:3)')
      .and.include('1 thread, in beat');
  });

  it('counts a thread that only waits, once the main thread waits for others', () => {
    const main = (ms) =>
      ms % 50 ? { stack: ['app.py:next', '/usr/lib/python3.11/queue.py:Queue.get'] } : busy('app.py:draw');
    const found = profiled({ main, camera: polling('grab', 50), beat: polling('beat', 1000) });
    expect(sharesOf(found)).to.deep.equal({ grab: 0.5, next: 0.4, draw: 0.1 });
  });

  it('shows where a workload hangs', () => {
    const found = profiled({ main: () => ({ stack: ['app.py:connect'] }), beat: polling('beat', 1000) });
    expect(sharesOf(found)).to.deep.equal({ connect: 1 });
  });

  it('says what differed in the worst window, and invents nothing where all was the same', () => {
    const worst = [{ startMs: 5000, endMs: 6000 }];
    const stalling = profiled(
      { main: (ms) => busy(ms >= 5200 && ms < 5800 ? 'app.py:save' : 'app.py:draw') },
      worst,
    );
    expect(describeProfile(stalling.summary)).to.include(
      'from 4s to 5s, save (app.py:3) took 60% of the time, against 0%',
    );
    const steady = profiled({ main: (ms) => busy(ms % 20 ? 'app.py:save' : 'app.py:draw') }, worst);
    expect(steady.summary.worst.risen).to.deep.equal([]);
  });

  it('keeps a name as text, in the folded stacks and in the page', () => {
    const { summary, folded } = profiled({ main: () => busy('程序.py:<script>a;b\n"') });
    expect(folded).to.equal('python3;<script>a b " (程序.py:3) 10000000\n');
    expect(profileSection({ ...summary, readFolded: () => folded }).source).not.to.include('<script>');
  });

  it('stays small through a day of ever new stacks, and loses no time', () => {
    const tally = new Tally();
    const thread = tally.thread('1', { process: 'a', name: '', isMain: true, sampler: 'native' });
    for (let count = 1; count <= 86_400; count++) {
      const places = [tally.place({ function: `f${count}`, file: '', line: 0 })];
      tally.add(thread, places, { endMs: count * 1000, wallMs: 1000, cpuMs: 0, wakes: 1 });
    }
    const cells = tally.profile((place: any) => [place], []).stacks.flatMap(({ wallMs }) => wallMs);
    expect(cells.length).to.be.at.most(100_000);
    expect(cells.reduce((total, ms) => total + ms)).to.be.closeTo(86_400_000, 1);
  });

  it('reads on past a broken line, and past figures that are no numbers', () => {
    const tally = new Tally();
    const reports = new Reports(tally, 0);
    reports.push(
      '["process",7,"python","a"]\n["fra\nnull\n["frame",7,0,"f","a.py",2]\n["sample",7,7,"",1e300,1e300,0,0,[0]]\n',
    );
    reports.push('["sample",7,7,"",100,"x",0,0,[0]]\n["sample",7,7,"",100,');
    reports.push('10,5,1,[0]]\n');
    expect(tally.profile((place: any) => [place], []).stacks.map(({ wallMs }) => wallMs)).to.deep.equal([
      [10],
    ]);
  });

  it('gives a hidden function of a stripped library no name, rather than that of its neighbour', async function () {
    needs(this, 'cc', 'addr2line');
    const cwd = scratch({ 'a.c': 'int shown(void) { return 1; }\nstatic int hidden(void) { return 2; }' });
    const sh = (command) => execFileSync('sh', ['-c', command], { cwd, encoding: 'utf8' });
    const symbols = sh('cc -shared a.c -o whole.so && strip whole.so -o bare.so && nm whole.so');
    const places = ['whole.so', 'bare.so'].flatMap((file) =>
      ['shown', 'hidden'].map((name) => ({
        module: join(cwd, file),
        offset: Number(`0x${new RegExp(`(\\w+) . ${name}`).exec(symbols)[1]}`) + 1,
      })),
    );
    const framesOf = await nameAddresses(places, cwd);
    const names = places.map((place) => framesOf(place)[0].function);
    expect(names).to.deep.equal(['shown', 'hidden', 'shown', '(bare.so)']);
  });

  it('leaves out a shell that waits for its children, and an event loop beside a busy thread', () => {
    const waiting = (call) => (ms) => ({
      stack: ['/usr/bin/a:loop', `:${call}`],
      wakes: Number(ms % 50 === 0),
    });
    const encode = () => busy('/usr/lib/libjpeg.so:encode');
    for (const call of ['waitpid', 'poll'])
      expect(sharesOf(profiled({ main: waiting(call), encode })), call).to.deep.equal({ encode: 1 });
    const seldom = (ms) => (ms % 100 ? { stack: ['/usr/lib/a.so:next', ':pthread_cond_wait'] } : encode());
    expect(sharesOf(profiled({ main: waiting('poll'), seldom })).poll).to.be.above(0.8);
    const bash = (ms) => waiting(ms % 200 < 100 ? 'waitpid' : 'read')(ms);
    const brief = (ms) => (ms % 20 ? encode() : waiting('read')(ms));
    expect(sharesOf(profiled({ bash, main: brief }))).to.deep.equal({ encode: 0.5, read: 0.5 });
  });

  it("shortens C++'s names", () => {
    const names = {
      'void ns::Grid<std::pair<int, int> >::at<3>(int (*)(char)) const [clone .isra.0]': 'ns::Grid<>::at<>',
      '(anonymous namespace)::Pose::operator<(Pose const&) const': 'Pose::operator<',
      'main::{lambda(int)#1}::operator()(int) const': 'main::(lambda)',
      'operator new(unsigned long)': 'operator new',
    };
    expect(Object.keys(names).map(shortName)).to.deep.equal(Object.values(names));
  });
});
