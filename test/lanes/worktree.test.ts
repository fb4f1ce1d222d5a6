import { expect } from 'chai';
import fc from 'fast-check';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { rewind } from '../../host/app/sessions/rewind.ts';
import { rewindSession } from '../../host/app/chat/rewind.ts';
import { mergeWorktree } from '../../host/goal/child/merge.ts';
import { changesInWorktree, openWorktree, worktreeOf } from '../../host/goal/child/worktree.ts';
import { pruneRuns } from '../../host/app/runs/prune.ts';
import { textAt } from '../support/chat.ts';
import { shell, write } from '../support/goal.ts';
import { gate, ledCrew, withScratchConfig } from '../support/lanes.ts';
import { call } from '../support/model.ts';
import { needs } from '../support/programs.ts';
import { scratch } from '../support/scratch.ts';

const writer = (more = {}) => call('subagent', { task: 'Work.', role: 'full', name: 'w', ...more });
const git = (cwd, ...args) =>
  execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
    cwd,
    encoding: 'utf8',
  });
const LINES = 'one\ntwo\nthree\nfour\nfive\n';

function commitAll(folder) {
  git(folder, 'init', '-q');
  git(folder, 'add', '-A');
  git(folder, 'commit', '-qm', 'start');
}

describe("a writing lane's worktree", () => {
  withScratchConfig();
  before(function () {
    needs(this, 'git');
  });

  it('holds uncommitted work, merges three ways, leaves git as it was, and is rewound with its parent', async () => {
    const parentEdit = () => (writeFileSync(join(crew.workspace, 'a'), LINES.replace('one', 'ONE')), 'Done.');
    const edit = `sed s/five/FIVE/ a > t && mv t a && rm gone && echo x > '新 文件' && chmod +x tool`;
    const crew = ledCrew(
      {
        Lead: [writer({ accept: 'grep -q FIVE a' })],
        Work: [shell('git status --short'), call('grep', { pattern: 'draft' }), shell(edit), parentEdit],
      },
      { a: LINES, gone: 'x', tool: 'x' },
    );
    commitAll(crew.workspace);
    writeFileSync(join(crew.workspace, 'new'), 'draft');
    await crew.chat();
    expect(crew.results('Work')[0]).to.equal('?? new\n[exit 0]');
    expect(crew.results('Work')[1]).to.include('new');
    expect(crew.ends()).to.eql({ w: 'verified' });
    expect(['a', 'gone', '新 文件'].map(crew.read)).to.eql([
      'ONE\ntwo\nthree\nfour\nFIVE\n',
      undefined,
      'x\n',
    ]);
    expect(statSync(join(crew.workspace, 'tool')).mode & 0o100).to.equal(0o100);
    expect(git(crew.workspace, 'worktree', 'list').trim().split('\n')).to.have.length(1);
    expect(git(crew.workspace, 'diff', '--cached', '--name-only')).to.equal('');

    await rewindSession(crew.workspace, undefined, (run) => rewind(run));
    expect(['a', 'gone', '新 文件'].map(crew.read)).to.eql([LINES.replace('one', 'ONE'), 'x', undefined]);
  });

  it('loses neither side of a conflict, also when the run is pruned', async () => {
    const parentEdit = () => (writeFileSync(join(crew.workspace, 'a'), 'ours\n'), 'Done.');
    const crew = ledCrew(
      { Lead: [writer()], Work: [shell('echo theirs > a; echo b > b'), parentEdit] },
      { a: 'base\n' },
    );
    await crew.chat();
    expect(crew.ends()).to.eql({ w: 'conflict' });
    const [, marked, copy] = /lines; (.*) shows.* is in (.*)\.$/.exec(crew.reasonOf('w')!)!;
    expect([crew.read('a'), crew.read('b'), textAt(copy, 'a')]).to.eql(['ours\n', 'b\n', 'theirs\n']);
    expect(textAt('/', marked)).to.equal('<<<<<<< workspace\nours\n=======\ntheirs\n>>>>>>> lane\n');
    const kept: string[] = [];
    pruneRuns(crew.workspace, { kind: ['chat'], onKept: (folder) => kept.push(folder) });
    expect(kept.map((folder) => textAt(folder, 'worktree/a'))).to.eql(['theirs\n']);
    expect(readdirSync(join(crew.workspace, '.moss/worktrees'))).to.eql(['.gitignore']);
  });

  it("keeps a lane's git commands from a repository above the workspace", async () => {
    const top = scratch({ 'app/a': 'committed' });
    commitAll(top);
    writeFileSync(join(top, 'app/a'), 'edited');
    const worktree = worktreeOf(join(top, 'app'), 'x');
    await openWorktree(join(top, 'app'), worktree, () => true);
    expect(git(worktree, 'rev-parse', '--show-toplevel').trim()).to.equal(worktree);
    expect(textAt(worktree, 'a')).to.equal('edited');
  });

  it('gets no copy of a file that may not be read, and cannot reach the original', async () => {
    const crew = ledCrew(
      { Lead: [writer()], Work: [shell('ls'), shell('cat ../../../key')] },
      { key: 'HUSH', a: '' },
      { deny: ['read_file(./key)'] },
    );
    await crew.chat();
    expect(crew.results('Work')[0]).to.equal('a\n[exit 0]');
    expect(crew.results('Work')[1]).to.include('Refused');
    expect(crew.read('key')).to.equal('HUSH');
  });

  it("is not merged in the middle of the parent's check, so the check never vouches for it", async () => {
    const late = gate();
    const waitForLane =
      'until grep -qs run_ended .moss/runs/*/events.jsonl; do sleep 0.05; done; test ! -e broken';
    const crew = ledCrew(
      {
        Lead: [
          writer({ background: true }),
          async () => (await started, call('exec', { command: 'make test' })),
        ],
        Work: [write('broken', ''), () => (onStarted(), late.step())],
      },
      { Makefile: `test:\n\t${waitForLane}\n` },
    );
    let onStarted;
    const started = new Promise((resolve) => (onStarted = resolve));
    const record = await crew.chat({
      listener: (event) => event.type === 'tool_started' && event.name === 'exec' && late.open(),
    });
    expect(crew.entries().find((entry: any) => entry.ran)).to.deep.include({ isError: false });
    expect([crew.read('broken'), record.status]).to.eql(['', 'unverified']);
  });

  it('keeps every version of every file, whatever each side did, also when the merge is repeated', async () => {
    const versions = [
      undefined,
      LINES,
      LINES.replace('one', '1'),
      LINES.replace('one', 'I'),
      '\0binary',
      LINES.replaceAll('\n', '\r\n'),
    ];
    const version = fc.constantFrom(...versions);
    const cases = fc.sample(fc.tuple(version, version, version), { seed: 7, numRuns: 40 });
    const folder = scratch();
    const worktree = worktreeOf(folder, 'x');
    function lay(root, side) {
      mkdirSync(root, { recursive: true });
      for (const [index, one] of cases.entries()) {
        rmSync(join(root, `f${index}`), { force: true });
        if (one[side] !== undefined) writeFileSync(join(root, `f${index}`), one[side]);
      }
    }
    lay(folder, 0);
    await openWorktree(folder, worktree, () => true);
    lay(folder, 1);
    lay(worktree, 2);
    const merge = async () =>
      mergeWorktree({ folder, worktree }, await changesInWorktree(worktree, []), () => undefined);
    const first = await merge();
    expect(await merge()).to.eql(first);
    for (const [index, [base, ours, theirs]] of cases.entries()) {
      const name = `f${index}`;
      const isConflict = new Set([base, ours, theirs]).size === 3;
      expect(
        first.left.some(({ path }) => path === name),
        name,
      ).to.equal(isConflict);
      expect([textAt(folder, name), textAt(worktree, name)], name).to.eql([
        ours === base ? theirs : ours,
        theirs,
      ]);
    }
  });
});
