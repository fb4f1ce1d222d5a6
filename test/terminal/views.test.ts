import { expect } from 'chai';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { parseTyped } from '../../host/terminal/typed.ts';
import { parseGoal } from '../../host/terminal/commands/goal.ts';
import { settledLength } from '../../host/terminal/paragraphs.ts';
import { NO_PROGRESS } from '../../host/view/progress.ts';
import { chart } from '../../host/terminal/views/chart.ts';
import { diffView } from '../../host/terminal/views/diff.ts';
import { panelLines } from '../../host/terminal/views/goal.ts';
import { approvalView, callView, replyView, typedView } from '../../host/terminal/views/messages.ts';
import { resultWord } from '../../host/terminal/views/verdict.ts';

const uncoloured = (lines) =>
  [lines]
    .flat()
    .join('\n')
    .replaceAll(/\x1b\[\d+m/g, '');
const pieces = [
  '板',
  '子，',
  '🎥',
  '👩‍🔬',
  'word',
  ' ',
  '\n',
  '\t',
  '\r',
  '\x07',
  '\x1b[2J',
  '\x1b]0;x\x07',
  '\x9b',
  '**',
  '- ',
];
const text = fc.array(fc.constantFrom(...pieces), { maxLength: 40 }).map((parts) => parts.join(''));
const approval = (command) =>
  approvalView({ callId: '', tool: 'exec', actions: [command], reason: '', always: [] });

const board: any = {
  device: 'rdk-01',
  stage: 'measuring',
  detail: '',
  link: 'up',
  totalMs: 60_000,
  elapsedMs: 18_000,
  leftMs: 42_000,
  gauges: [
    { metric: 'fps', value: 12, unit: 'fps', recent: [30, 30, 12], low: 29.4 },
    { metric: 'latency', value: 20, unit: 'ms', recent: [21, 20], high: 40 },
  ],
  sensors: { temp: 61.4, bpu: 48 },
};
const progress: any = {
  ...NO_PROGRESS,
  title: '保持 30 FPS 🎥',
  phase: 'verifying',
  criteria: ['fps >= 30 within 2% for 60s'],
};

describe('what the terminal shows', () => {
  it('fits any width, and holds no control character from outside', () => {
    fc.assert(
      fc.property(text, fc.integer({ min: 24, max: 100 }), fc.boolean(), (said, width, isOpen) => {
        const outcome = { callId: '', name: 'exec', text: said, summary: said, isError: true };
        for (const block of [
          typedView(said),
          replyView(said),
          approval(said),
          callView({ name: 'exec', input: { said } }, outcome),
        ]) {
          for (const line of block(width, isOpen).map(uncoloured)) {
            expect(line).not.to.match(/[\0-\x1f\x7f-\x9f]/);
            expect(stringWidth(line)).to.be.at.most(width);
          }
        }
      }),
    );
  });

  it('hides no part of a command that awaits approval', () => {
    expect(uncoloured(approval('echo \x1b]0;; touch x\x07\rsafe')(80, false))).to.include(
      'echo ␛]0;; touch x␇␍safe',
    );
  });

  it('takes a removed line that begins with dashes for a line, not a file', () => {
    const diff = '--- q.sql\n+++ q.sql\n@@ -4,2 +4,2 @@\n--- old\n+++ new\n keep\n';
    expect(uncoloured(diffView(diff)(40, false))).to.equal(
      '  q.sql\n   4 - -- old\n   4 + ++ new\n   5   keep',
    );
  });

  it('keeps the panel within the screen, with its borders in line', () => {
    fc.assert(
      fc.property(fc.integer({ min: 24, max: 160 }), fc.integer({ min: 3, max: 40 }), (width, height) => {
        const lines = panelLines(progress, [board], width, height);
        expect(lines.length).to.be.within(3, height);
        expect(new Set(lines.map((line) => stringWidth(line)))).to.deep.equal(new Set([width]));
      }),
    );
  });

  it("shows a board's figures, bounds, sensors and time, and no figure while its link is lost", () => {
    for (const width of [80, 40]) {
      const shown = uncoloured(panelLines(progress, [board], width, 18));
      for (const part of [
        '12.0 ▼',
        'min 29.4',
        '20.0 ms',
        'max 40 ms',
        'temp 61',
        'bpu 48%',
        '42s left',
        'link up',
      ])
        expect(shown).to.include(part);
    }
    const lost = uncoloured(panelLines(progress, [{ ...board, link: 'lost' }], 80, 18));
    expect(lost).to.include('link lost').and.not.include('12.0');
    const fleet = [board, { ...board, device: 'rdk-02' }, { ...board, device: 'rdk-03', stage: 'done' }];
    expect(uncoloured(panelLines(progress, fleet, 80, 18)))
      .to.include('1 done, 2 running')
      .and.include('rdk-02');
  });

  it('loses no spike in a chart, however many samples share a column', () => {
    fc.assert(
      fc.property(fc.nat(999), (at) => {
        const recent = Array.from({ length: 1000 }, (_, index) => (index === at ? 100 : 1));
        const [top] = chart({ metric: 'latency', unit: 'ms', value: 1, recent }, 20, 3).lines;
        expect(uncoloured(top).trim()).not.to.equal('');
      }),
    );
  });

  it("says whose PASS it is where the acceptance was the model's", () => {
    expect(uncoloured(resultWord({ status: 'completed', verdict: 'pass', authority: 'model' }))).to.equal(
      'PASS (model)',
    );
  });

  it('settles a streamed reply only where later words cannot change it', () => {
    const settled = (reply) => reply.slice(0, settledLength(reply));
    expect(settled('One.\n\nTwo')).to.equal('One.\n\n');
    expect(settled('- item\n\n  more of it')).to.equal('');
    expect(settled('````md\n```\n\nstill code')).to.equal('');
    expect(settled('```\na\n\nb\n```\n\nAfter')).to.equal('```\na\n\nb\n```\n\n');
  });
});

describe('what the user types', () => {
  it('is a command only where it is no path', () => {
    const kind = (line) => parseTyped(line, (path) => path === '/tmp').kind;
    expect(['/etc/hosts is wrong', '/tmp is full', '/a.txt?', '// why', 'a /help'].map(kind)).to.have.members(
      Array(5).fill('prompt'),
    );
    expect(['/help', ' /Goal x\ny', '／help', '/typo'].map(kind)).to.have.members(Array(4).fill('command'));
  });

  it("is a goal's intent up to the first flag, apostrophes and all", () => {
    const { intent, flags } = parseGoal(
      `don't drop "late" frames --accept='grep -q "a b" x' --holdout “sh 隐藏.sh”`,
    );
    expect({ intent, ...flags }).to.deep.equal({
      intent: `don't drop "late" frames`,
      accept: 'grep -q "a b" x',
      holdout: 'sh 隐藏.sh',
      review: true,
    });
    expect(parseGoal('"in quotes" --check c.yaml').intent).to.equal('in quotes');
  });

  it('is refused where only a part of the acceptance would judge', () => {
    for (const line of ['x --accept node test.js', 'x --accept "node test.js', 'x --accept "true" && false'])
      expect(() => parseGoal(line)).to.throw('belongs to no flag');
    expect(() => parseGoal('x --acept true')).to.throw('--accept');
    expect(() => parseGoal('x --accept false --accept true')).to.throw();
  });
});
