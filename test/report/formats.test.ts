import { execFileSync } from 'node:child_process';
import { expect } from 'chai';
import { toCsv } from '../../host/report/csv.ts';
import { toHtml } from '../../host/report/html.ts';
import { toJunit } from '../../host/report/junit.ts';
import { toMarkdown } from '../../host/report/markdown.ts';
import { criterionSparkline, sparkline } from '../../host/view/sparkline.ts';
import { every, observe, sensors, trosLine } from '../support/logs.ts';
import { needs } from '../support/programs.ts';
import { measured, reportOn } from './reports.ts';

const HOLD = 'fps >= 30 within 5% for 10s';
const HOSTILE =
  '</pre><script>alert(1)</script>"><img src=x> ]]> ``` [a](http://b.test) | \x1b[2J\0\ud800\uffff';
const text = (writer, ...reports) => [...writer(reports)].join('');
const dipping = [
  ...every(30, 1, 6, 'MOSS frame latency=9'),
  ...every(10, 6, 7, 'MOSS frame latency=80'),
  ...every(30, 7, 12, 'MOSS frame latency=9'),
];
const board = sensors(12, { temp: () => 61, cpu: () => 30 });

function hostileReport() {
  const one = measured(HOLD, [[0, HOSTILE]], {});
  const step = { type: 'user_message', from: 'user', text: HOSTILE, at: 0 };
  const more = {
    device: HOSTILE,
    conditions: [['Command', HOSTILE]],
    logTail: [{ timeMs: 0, text: HOSTILE }],
    captures: [{ name: `${HOSTILE}.png`, size: 1, read: () => Buffer.from('x') }],
  };
  return reportOn([{ ...one, ...more }], { goal: HOSTILE, reason: HOSTILE, acceptanceCommand: HOSTILE }, [
    step,
  ]);
}

describe('a report', () => {
  describe('in HTML', () => {
    it('plots each kind of figure on one time axis, with the bounds and the worst window', () => {
      const page = text(toHtml, reportOn([measured([HOLD, 'temp < 85'], dipping, { board })]));
      const plots = page.match(/<svg.*?<\/svg>/gs)!;
      expect(plots.map((svg) => /aria-label="(.*?) over/.exec(svg)![1])).to.eql([
        'Frame rate',
        'Latency',
        'Load',
        'Temperature',
      ]);
      expect(new Set(plots.map((svg) => svg.match(/<text[^>]*middle">\w+/g)!.join())).size).to.equal(1);
      expect(plots.map((svg) => svg.includes('class="bound"'))).to.eql([true, false, false, true]);
      expect(plots[0]).to.contain('class="worst"');
      expect(page).to.not.match(/NaN|undefined|Infinity|<script|<link|https?:/);
    });

    it('keeps one spike among many samples, in a small page, and breaks the line at a silence', () => {
      const line = (index) => `MOSS metric q=${index === 7777 ? 100 : 1}`;
      const log = every(100, 0, 400, line).filter(([ms]) => ms < 200_000 || ms > 210_000);
      const page = text(toHtml, reportOn([measured('q < 500 for 399s', log)]));
      const path = /class="line c0" d="(.*?)"/.exec(page)![1];
      expect(new Set(path.match(/ [\d.]+/g)).size).to.equal(2);
      expect(path.match(/M/g)).to.have.length(2);
      expect(page.length).to.be.below(50_000);
    });

    it('embeds images, and only names other or oversized files', () => {
      const capture = (name, size) => ({ name, size, read: () => Buffer.from('abc') });
      const captures = [capture('a.JPG', 3), capture('b.html', 3), capture('c.png', 1e9)];
      const page = text(toHtml, reportOn([{ ...measured(HOLD, dipping), captures }]));
      expect(page.match(/src="[^"]*"/g)).to.eql(['src="data:image/jpeg;base64,YWJj"']);
      expect(page).to.contain('b.html').and.contain('c.png');
    });

    it('keeps outside text as text', () => {
      expect(text(toHtml, hostileReport()))
        .to.contain('&lt;script&gt;')
        .and.not.match(/<script|<img src=x|[\0\x1b]/);
    });
  });

  describe('in JUnit', () => {
    const READ = `import json, sys, xml.etree.ElementTree as E
root = E.fromstring(sys.stdin.buffer.read())
print(json.dumps([root.attrib, [case[0].tag for case in root.iter('testcase')]]))`;
    const parsed = (...reports) =>
      JSON.parse(
        execFileSync('python3', ['-c', READ], { input: text(toJunit, ...reports), encoding: 'utf8' }),
      );

    before(function () {
      needs(this, 'python3');
    });

    it('tells a failure from what could not be measured', () => {
      const [totals, cases] = parsed(
        reportOn([measured([HOLD, 'bpu < 90', 'temp < 85'], dipping, { board })]),
      );
      expect(cases).to.eql(['failure', 'error', 'system-out']);
      expect(totals).to.include({ tests: '3', failures: '1', errors: '1' });
    });

    it('is never green for a run that did not pass, and is well formed whatever was printed', () => {
      const good = [measured(HOLD, every(30, 0, 11))];
      const [, cases] = parsed(
        reportOn(good, { verdict: 'fail', status: 'verify_failed', exitCode: 1 }),
        reportOn(good, { verdict: null, status: 'interrupted', exitCode: 130 }),
        reportOn([], { kind: 'chat', verdict: null, status: 'completed', exitCode: 0 }),
        hostileReport(),
      );
      expect(cases).to.eql(['system-out', 'failure', 'system-out', 'error', 'skipped', 'error']);
    });
  });

  it('in Markdown has the table and the explanation, and keeps outside text as text', () => {
    expect(text(toMarkdown, reportOn([measured(HOLD, dipping, { board })])))
      .to.contain(`| rdk-01 | ${HOLD} | 10 fps | workload | FAIL |`)
      .and.contain('did worst from 5s to 6s');
    const outsideFences = text(toMarkdown, hostileReport()).replaceAll(/^(`{4,})text\n.*?\n\1$/gms, '');
    expect(outsideFences)
      .to.contain('\\<script>')
      .and.not.match(/(?<!\\)(<[/a-z]|\[a|``|:\/\/)|[\0\x1b]/);
  });

  it('in CSV has a row a sample, and no cell that a spreadsheet would run', () => {
    const log = [
      [1000, 'MOSS metric q=-1.5 series==cmd|"x",y'],
      [3000, 'MOSS metric q=2'],
    ];
    expect(text(toCsv, reportOn([measured('q < 5', log, { warmupMs: 1000 })])).split('\r\n')).to.eql([
      'run,device,measurement,time_ms,in_interval,source,metric,series,value',
      `run-1,rdk-01,1,1000,0,workload,q,"'=cmd|""x"",y",-1.5`,
      'run-1,rdk-01,1,3000,1,workload,q,,2',
      '',
    ]);
  });

  it('is made of any ending, with no hole in it', () => {
    for (const kind of ['exited', 'timeout', 'stopped', 'lost', 'no-sample']) {
      for (const atMs of [0, 1000, 1200, 9000]) {
        const one = measured([HOLD, 'temp < 85'], dipping, {
          board,
          ending: { kind, atMs, code: 1, reason: 'It rebooted.' },
        });
        expect(one.judgement.verdict).to.not.equal('pass');
        for (const writer of [toHtml, toMarkdown, toJunit, toCsv])
          expect(text(writer, reportOn([one]))).to.not.match(/NaN|undefined|Infinity/);
      }
    }
  });
});

describe('a sparkline', () => {
  it('stands on zero, and keeps a dip that shares its bar', () => {
    expect(sparkline([29.9, 30, 30.1])).to.equal('███');
    expect(sparkline([30, 30, 30, 0, 30, 30], 3)).to.equal('█▁█');
    expect(sparkline([])).to.equal('');
  });

  it('reaches up to the bound, so that a steady shortfall looks short', () => {
    const input = observe('fps >= 35 for 3s', every(10, 0, 4));
    expect(criterionSparkline(input.rules, input, input.rules.criteria[0], 4)).to.equal('▃▃▃▃');
  });

  it("shows a criterion's worst series, and leaves silence blank", () => {
    const line = (_, seconds) => trosLine('a', seconds === 2 ? 0 : 30);
    const input = observe(HOLD, [...every(1, 0, 4, line), ...every(1, 8, 11, line)], { parser: 'tros' });
    expect(criterionSparkline(input.rules, input, input.rules.criteria[0], 10)).to.equal('██▁█    ██');
  });
});
