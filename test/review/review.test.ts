import { chmodSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { splitDiff } from '../../host/goal/reviewer/reviewer.ts';
import { dismissFinding, findReview, statusOf } from '../../host/review/record.ts';
import { reviewChange } from '../../host/review/review.ts';
import { chatUser, NEVER, textAt } from '../support/chat.ts';
import { initRepository } from '../support/git.ts';
import { shell, write } from '../support/goal.ts';
import { crew, withScratchConfig } from '../support/lanes.ts';
import { call } from '../support/model.ts';
import { needs } from '../support/programs.ts';
import { writeFiles } from '../support/scratch.ts';

const finding = (severity) => ({ severity, file: 'a.c', line: 1, message: `A ${severity} matter.` });
const submit = (...severities) =>
  call('submit_review', { summary: 'Looked.', findings: severities.map(finding) });

function reviewed(steps, change: object = { 'a.c': 'new\n' }, options = {}) {
  const team = crew({ Review: steps }, { 'a.c': 'old\n' }, options);
  const git = initRepository(team.workspace);
  writeFiles(team.workspace, change);
  return {
    ...team,
    git,
    review: (scope = {}) => reviewChange(team.agent, { ...NEVER, ...scope }),
    stored: async (scope?) => (await findReview(team.workspace, scope)).review,
    shown: () => team.requests.Review.map(({ messages }) => messages[0].text).join('\n'),
  };
}

describe('a review', () => {
  withScratchConfig();
  before(function () {
    needs(this, 'git');
  });

  it('passes the check for its own diff alone, and only with nothing unresolved', async () => {
    const user = await chatUser([submit('suggestion', 'important'), submit(), submit('suggestion')], {
      'a.c': 'old\n',
    });
    initRepository(user.workspace);
    const check = async () => (await user.moss(['review', 'check'])).code;
    expect(await check()).to.equal(2);
    writeFiles(user.workspace, { 'a.c': 'new\n' });
    const failed = await user.moss(['review']);
    expect(failed.stdout).to.match(/important {2}a\.c:1\n.*suggestion.*FAIL \(authority: model\)/s);
    const unrecorded = await user.json(['review'], { env: { MOSS_SHELL_ID: 'a' } });
    expect([failed.code, unrecorded.value.gates[0].kind, await check()]).to.deep.equal([1, 'unrecorded', 1]);
    writeFiles(user.workspace, { 'a.c': 'mended\n' });
    expect([(await user.moss(['review'])).code, await check()]).to.deep.equal([0, 0]);
    writeFiles(user.workspace, { '新 文件.c': 'untracked\n' });
    expect(await check()).to.equal(2);
  });

  it('keeps a finding through a second review of the same diff, until a person dismisses it', async () => {
    const user = await chatUser([submit('critical'), submit(), submit('critical')], { 'a.c': 'old\n' });
    initRepository(user.workspace);
    writeFiles(user.workspace, { 'a.c': 'new\n' });
    const review = async (...args) => (await user.moss(['review', ...args])).code;
    expect([await review(), await review(), await review('check')]).to.deep.equal([1, 1, 1]);
    const dismiss = ['review', 'dismiss', '1', '--reason', 'It is meant so.'];
    expect((await user.moss(dismiss, { env: { MOSS_SHELL_ID: 'a' } })).code).to.equal(2);
    expect((await user.moss(dismiss)).stdout).to.include('1 dismissed finding');
    expect([await review('check'), await review()]).to.deep.equal([0, 0]);
  });

  it('is no pass when the only finding of a review that broke off is dismissed', async () => {
    const long = 'a line of code\n'.repeat(10_000);
    const { review, workspace } = reviewed([submit('critical'), 'Too long.'], { 'a.c': long });
    await review();
    expect(statusOf(await dismissFinding(workspace, {}, '1', 'Wrong.'))).to.equal('unreviewed');
  });

  it('is shown what git was told to overlook, and leaves the repository as it was', async () => {
    const { git, workspace, review, shown } = reviewed([submit()], {
      'a.c': 'overlooked\n',
      '.gitattributes': 'hidden.c -diff\n',
      'hidden.c': 'by attribute\n',
      'nul.c': 'by one byte /* \0 */\n',
      '新.c': 'untracked\n',
      'model.bin': Buffer.from([0, 255, 0, 1]),
    });
    git('update-index', '--assume-unchanged', 'a.c');
    const state = () => [git('count-objects'), readFileSync(join(workspace, '.git/index'), 'hex')];
    const before = state();
    const { record } = await review();
    for (const text of ['+overlooked', '+by attribute', '+by one byte', '+untracked', '新.c'])
      expect(shown()).to.include(text);
    expect([record.gates[0].reason, state()]).to.deep.equal([
      'Not text, so named but not read: model.bin.',
      before,
    ]);
  });

  it('holds for the commit of the same change, and not for another mode or staged content', async () => {
    const { git, workspace, review, stored } = reviewed([submit()]);
    await review();
    git('add', 'a.c');
    chmodSync(join(workspace, 'a.c'), 0o755);
    expect([await stored(), (await stored({ staged: true })).files]).to.deep.equal([undefined, ['a.c']]);
    git('commit', '-m', 'Change');
    expect((await stored({ commit: 'HEAD' })).files).to.deep.equal(['a.c']);
    expect([await stored({ commit: 'HEAD~' }), await stored({ base: 'HEAD~' })]).to.deep.equal([
      undefined,
      undefined,
    ]);
  });

  it('is no pass when the reviewer only talks, and the reviewer cannot write', async () => {
    const { workspace, review, stored } = reviewed([write('x', ''), shell('touch x'), 'LGTM. PASS.']);
    expect((await review()).record).to.include({ verdict: 'inconclusive', exitCode: 9 });
    expect([await stored(), textAt(workspace, 'x')]).to.deep.equal([undefined, undefined]);
  });

  it('needs every part of a long diff to be reviewed', async () => {
    const long = Array.from({ length: 9000 }, (_, line) => `line ${line} of it\n`).join('');
    const { review, stored, shown, scripts } = reviewed([submit(), 'Too long.'], { 'a.c': long });
    expect([(await review()).record.verdict, await stored()]).to.deep.equal(['inconclusive', undefined]);
    expect(shown()).to.include('+line 0 of it').and.include('+line 8999 of it');
    scripts.Review.push(submit(), submit('critical'));
    expect((await review()).record.verdict).to.equal('fail');
  });

  it('is no pass when the diff changes under it', async () => {
    const team = reviewed([() => (writeFiles(team.workspace, { 'a.c': 'later\n' }), submit())]);
    expect([(await team.review()).record.verdict, await team.stored()]).to.deep.equal([
      'inconclusive',
      undefined,
    ]);
  });

  it('sends no file that the rules keep from the model', async () => {
    const { review, shown } = reviewed([], { '.env': 'TOKEN=1' }, { deny: ['read_file(./.env)'] });
    expect([(await review().catch((error) => error)).exitCode, shown()]).to.deep.equal([2, '']);
  });

  it('does not count once its record is edited', async () => {
    const { review, stored } = reviewed([submit('critical')]);
    await review();
    expect((await stored()).findings).to.have.length(1);
    const folder = join(process.env.MOSS_CONFIG_DIR, 'reviews');
    for (const name of readdirSync(folder))
      writeFileSync(join(folder, name), textAt(folder, name).replace('"critical"', '"suggestion"'));
    expect(await stored()).to.equal(undefined);
  });

  it('cuts a diff into parts that fit, and loses none of it', () => {
    const file = fc
      .array(fc.string({ unit: 'binary', size: 'medium' }))
      .map((lines) => `diff --git a/x b/x\n${lines.map((line) => `+${line}\n`).join('')}`);
    fc.assert(
      fc.property(fc.array(file, { minLength: 1 }), fc.integer({ min: 100, max: 900 }), (files, longest) => {
        const parts = splitDiff(files.join(''), longest);
        expect(Math.max(...parts.map(({ length }) => length))).to.be.at.most(longest);
        expect(parts.join('').replaceAll('diff --git a/x b/x (continued)\n', '')).to.equal(files.join(''));
      }),
    );
  });
});
