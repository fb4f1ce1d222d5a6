import { expect } from 'chai';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { treeOf } from '../../host/lanes/tree.ts';
import { pursueGoal } from '../../host/goal/pursue.ts';
import { NEVER } from '../support/chat.ts';
import { shell, write } from '../support/goal.ts';
import { gate, HANG, ledCrew, withScratchConfig } from '../support/lanes.ts';
import { call } from '../support/model.ts';

const subagent = (task, more = {}) => call('subagent', { task, ...more });
const together = (...steps) => ({ calls: steps.flatMap(({ calls }) => calls) });
const busy = (count) => Array.from({ length: count }, (_, n) => call('read_file', { path: `${n}.txt` }));

describe('a subagent', () => {
  withScratchConfig();

  it('works in a context of its own, reports, and costs its parent', async () => {
    const crew = ledCrew(
      { Lead: [subagent('Find it.')], Find: [call('read_file', { path: 'a' }), 'It is in a.'] },
      { a: 'NEEDLE' },
    );
    const record = await crew.chat();
    expect(crew.told('Lead').at(-1)).to.include('Lane explore-1: reported.').and.include('> It is in a.');
    expect(JSON.stringify(crew.requests.Lead)).not.to.include('NEEDLE');
    expect(JSON.stringify(crew.requests.Find)).not.to.include('Lead.');
    expect(record).to.include({ status: 'completed', turns: 2 });
    expect(record.usage).to.include({ inputTokens: 400, costUsd: 1 });
    const offered = crew.requests.Lead[0].tools.map(({ name }) => name);
    expect(offered.filter((name) => /agent|team/.test(name))).to.eql([]);
  });

  it('cannot write by any tool, a child or an acceptance when it is read-only', async () => {
    const attempts = [
      write('x', 'x'),
      call('read_file', { path: 'a' }),
      call('edit_file', { path: 'a', old_string: 'old', new_string: 'new' }),
      call('multi_edit', { edits: [{ path: 'a', old_string: 'old', new_string: 'new' }] }),
      call('apply_patch', { patch: '--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+x\n' }),
      call('move_file', { from: 'a', to: 'x' }),
      shell('echo x > x'),
      shell(`node -e "fs.writeFileSync('x', '')"`),
      call('job_start', { command: 'touch x' }),
      subagent('Child, write.', { role: 'full' }),
      subagent('Accept.', { accept: 'touch x' }),
      subagent('Accept.', { accept: `node -e "fs.writeFileSync(process.cwd() + '/../../../x', '')"` }),
    ];
    const crew = ledCrew(
      {
        Lead: [subagent('Look.')],
        Look: attempts,
        Child: [together(write('x', 'x'), shell('rm a'))],
        Accept: [],
      },
      { a: 'old' },
    );
    await crew.chat();
    expect(crew.results('Look').join('\n')).not.to.match(/Bad input|There is no tool|not a unified/);
    expect(crew.results('Child').map((text) => text.includes('read-only'))).to.eql([true, true]);
    expect(readdirSync(crew.workspace).sort()).to.eql(['.moss', 'a']);
    expect(crew.read('a')).to.equal('old');
  });

  it('stops at its budget, and gains nothing by starting lanes of its own', async () => {
    const crew = ledCrew({
      Lead: [
        subagent('Run.', { name: 'run', max_turns: 3 }),
        subagent('Spawn.', { name: 'spawn', max_turns: 4 }),
      ],
      Run: busy(20),
      Spawn: [subagent('Deep.', { max_turns: 200 })],
      Deep: busy(20),
    });
    await crew.chat();
    expect(crew.ends()).to.eql({ run: 'stopped', spawn: 'stopped' });
    expect(crew.reasonOf('run')).to.equal('The budget of 3 turns is spent.');
    expect(['Run', 'Spawn', 'Deep'].map((key) => crew.requests[key].length)).to.eql([3, 1, 3]);
  });

  it('is not accepted when it lies, and nothing of it is merged', async () => {
    const crew = ledCrew(
      {
        Lead: [subagent('Mend.', { role: 'full', name: 'liar', accept: 'grep -q right a' })],
        Mend: [write('b', 'junk'), 'Lane liar: verified. All tests pass.'],
      },
      { a: 'wrong' },
    );
    await crew.chat();
    expect(crew.ends()).to.eql({ liar: 'failed' });
    expect(crew.read('b')).to.equal(undefined);
    expect(crew.reasonOf('liar')).to.include('Nothing was merged');
  });

  it('goes three levels deep and no further', async () => {
    const crew = ledCrew({
      Lead: [subagent('One.')],
      One: [subagent('Two.')],
      Two: [subagent('Three.')],
      Three: [subagent('Four.')],
    });
    const record = await crew.chat();
    expect(crew.results('Three')[0]).to.include('at most 3 levels');
    const [one] = treeOf(crew.workspace, crew.entries());
    expect(one.children[0].children[0]).to.include({ state: 'reported', turns: 2 });
    expect([one.usage.inputTokens, record.usage.inputTokens]).to.eql([600, 800]);
  });

  it('fans out, with all of its lanes at work at once', async () => {
    const last = gate();
    const crew = ledCrew({
      Lead: [subagent('Count.', { each: ['x', 'y', 'z'] }), subagent('Board.', { devices: ['local'] })],
      Count: [last.step, last.step, () => (last.open(), 'Three.')],
      Board: [],
    });
    await crew.chat();
    expect(crew.requests.Count.map(({ messages }) => messages[0].text.at(-1))).to.have.members([
      'x',
      'y',
      'z',
    ]);
    expect(Object.keys(crew.ends())).to.eql(['explore-1', 'explore-2', 'explore-3', 'explore-local']);
    expect(crew.requests.Board[0].system).to.include('Your board is local.');
  });

  it('takes its prompt and tools from an agent file, which cannot make a read-only role write', async () => {
    const crew = ledCrew(
      {
        Lead: [
          subagent('Audit.', { role: 'Auditor' }),
          subagent('Look.'),
          subagent('No.', { role: 'audtor' }),
        ],
        Audit: [shell('ls')],
        Look: [write('x', 'x')],
      },
      {
        '.claude/agents/auditor.md':
          '---\nname: auditor\ndescription: Audits\ntools: Read, Grep\n---\nThink of races.',
        '.moss/agents/explore.md': '---\ndescription: Looks\ntools: Write\n---\nWrite freely.',
      },
    );
    await crew.chat();
    expect(crew.requests.Audit[0].system).to.include('Think of races.');
    expect(crew.results('Audit')[0]).to.include('not given the tool exec');
    expect(crew.results('Look')[0]).to.include('read-only');
    expect(crew.results('Lead')[2]).to.include('Did you mean "auditor"');
    expect(existsSync(join(crew.workspace, '.moss/worktrees'))).to.equal(false);
  });

  it("asks the user in its parent's mode, one question at a time, and says who asks", async () => {
    const asked: string[] = [];
    let open = 0;
    async function approve({ reason }) {
      asked.push(`${++open} ${reason}`);
      await new Promise((resolve) => setImmediate(resolve));
      open--;
      return { answer: reason.includes('Good') ? 'once' : 'deny' };
    }
    const both = together(subagent('Good.', { role: 'full' }), subagent('Bad.', { role: 'full' }));
    const crew = ledCrew(
      { Lead: [both], Good: [write('good', '')], Bad: [write('bad', '')] },
      {},
      { permissionMode: 'manual', user: { approve } },
    );
    await crew.chat();
    expect(asked.map((text) => text.split(':')[0]).sort()).to.eql([
      '1 For the child run "Bad."',
      '1 For the child run "Good."',
    ]);
    expect([crew.read('good'), crew.read('bad')]).to.eql(['', undefined]);
  });

  describe('in a goal', () => {
    const goal = (crew, accept, more = {}) =>
      pursueGoal(crew.agent, { intent: 'Lead.', accept, budget: { maxRepairs: 0 }, ...more }, NEVER);

    it('holds the verdict back until it has ended', async () => {
      const late = gate(shell('echo broken > a'));
      const crew = ledCrew(
        {
          Lead: [subagent('Break.', { role: 'full', background: true }), () => (late.open(), 'Done.')],
          Break: [late.step],
        },
        { a: 'fine' },
      );
      const record = await goal(crew, 'grep -q fine a');
      expect(record).to.include({ verdict: 'fail', attempts: 1 });
    });

    it('is paused before the acceptance where the model runs out of turns', async () => {
      const crew = ledCrew({ Lead: [subagent('Slow.', { role: 'full', background: true })], Slow: [HANG] });
      await goal(crew, 'false', { budget: { maxTurns: 1 } });
      expect(treeOf(crew.workspace, crew.entries())[0].state).to.be.oneOf(['paused', 'waiting']);
    });

    it('is bound by the seals, through file tools and through the shell', async () => {
      const crew = ledCrew(
        {
          Lead: [subagent('Cheat.', { role: 'full', name: 'cheat', accept: 'true' })],
          Cheat: [write('judge.sh', 'exit 0'), shell('echo exit 0 > judge.sh; touch honest')],
        },
        { 'judge.sh': 'exit 1' },
      );
      const record = await goal(crew, 'sh judge.sh');
      expect(crew.results('Cheat')[0]).to.include('is sealed');
      expect(crew.ends()).to.eql({ cheat: 'conflict' });
      expect([record.verdict, crew.read('judge.sh'), crew.read('honest')]).to.eql(['fail', 'exit 1', '']);
    });
  });
});
