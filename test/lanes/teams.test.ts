import { expect } from 'chai';
import { runChain, runManager } from '../../host/lanes/patterns.ts';
import { NEVER } from '../support/chat.ts';
import { shell, write } from '../support/goal.ts';
import { rejection } from '../support/in-process-model.ts';
import { HANG, ledCrew, withScratchConfig } from '../support/lanes.ts';
import { call } from '../support/model.ts';
import { waitFor } from '../support/wait.ts';

const team = (...members) => call('team_create', { members });
const member = (name, more = {}) => ({ name, task: `${name}.`, ...more });

describe('a team', () => {
  withScratchConfig();

  it('follows its dependencies, and a failure blocks only those that wait for it', async () => {
    const crew = ledCrew({
      Lead: [
        team(
          member('Second', { after: ['first'], accept: 'test -f a -a -f b' }),
          member('First'),
          member('Liar', { accept: 'test -f never', role: 'explore' }),
          member('Next', { after: ['Liar'] }),
          member('Last', { after: ['Next'] }),
        ),
        call('team_wait'),
        call('team_status'),
      ],
      First: [write('a', ''), 'I wrote a.'],
      Second: [write('b', '')],
      Liar: [],
    });
    await crew.chat();
    expect(crew.ends()).to.eql({
      First: 'reported',
      Second: 'verified',
      Liar: 'failed',
      Next: 'blocked',
      Last: 'blocked',
    });
    expect(crew.told('Second')[0]).to.include('> I wrote a.');
    expect(crew.told('Lead').filter((text) => text.includes('Lane First'))).to.have.length(1);
    expect(crew.results('Lead')[2]).to.match(/Second {2}full {2}verified {2}2 turns {2}220 tokens, \$0.5000/);
  });

  it('is checked whole before any of it starts', async () => {
    const bad = {
      'wait for each other: a → b → a': [
        member('ok'),
        member('a', { after: ['b'] }),
        member('b', { after: ['a'] }),
      ],
      'Did you mean "build"': [member('build'), member('a', { after: ['biuld'] })],
      'Two members are called': [member('a'), member('A')],
      'At most 16': Array.from({ length: 17 }, (_, n) => member(`m${n}`)),
      'no role "boss"': [member('ok'), member('a', { role: 'boss' })],
      'cannot name a lane': [member('parent')],
      'could never fail': [member('a', { accept: '# soon' })],
      denies: [member('a', { accept: 'curl example.com' })],
      'needs a member': [],
    };
    const crew = ledCrew(
      { Lead: Object.values(bad).map((members) => team(...members)) },
      {},
      { deny: ['exec(curl *)'] },
    );
    await crew.chat();
    for (const [index, complaint] of Object.keys(bad).entries())
      expect(crew.results('Lead')[index]).to.include(complaint);
    expect(crew.ends()).to.eql({});
  });

  it('gives a member its next task, with its unmerged files and its acceptance', async () => {
    const crew = ledCrew({
      Lead: [
        team(member('Half', { accept: 'test -f a -a -f b', max_turns: 1 })),
        call('team_wait'),
        call('team_assign', { name: 'half', task: 'Rest.', max_turns: 5 }),
      ],
      Half: [write('a', '')],
      Rest: [write('b', '')],
    });
    await crew.chat();
    expect(crew.told('Rest')[0]).to.include('Lane Half: stopped.');
    expect([crew.ends(), crew.read('a'), crew.read('b')]).to.eql([{ Half: 'verified' }, '', '']);
  });

  it('cancels a member, and merges nothing of it', async () => {
    // A message that came sooner would be read with that request, and team_wait would wait for another.
    const complain = () =>
      waitFor('the second request', () => crew.requests.Lead.length > 1).then(() =>
        call('team_message', { to: 'parent', text: 'Stuck.' }),
      );
    const crew = ledCrew({
      Lead: [
        team(member('Slow'), member('Next', { after: ['Slow'] })),
        call('team_wait'),
        call('team_cancel', { names: ['slow'] }),
      ],
      Slow: [write('a', ''), complain, HANG],
    });
    await crew.chat();
    expect([crew.ends(), crew.read('a')]).to.eql([{ Slow: 'cancelled', Next: 'blocked' }, undefined]);
  });

  it('runs as a chain for a program', async () => {
    const crew = ledCrew({ Draft: [write('a', 'draft')], Polish: [shell('echo ed >> a')] });
    const { record, lanes } = await runChain(
      crew.agent,
      [member('Draft'), member('Polish', { accept: 'grep -q drafted a' })],
      NEVER,
    );
    expect(lanes.map(({ end }) => end!.state)).to.eql(['reported', 'verified']);
    expect([record.status, record.usage.inputTokens, crew.read('a')]).to.eql([
      'unverified',
      400,
      'drafted\n',
    ]);
    expect((await rejection(runChain(crew.agent, [], NEVER))).message).to.include('needs a member');
  });

  it('gives a record where the manager answers in prose, or its request fails', async () => {
    const work = { task: 'Two files.', workers: [{ name: 'a' }] };
    const prose = await runManager(ledCrew({ Share: ['I would ask a.'] }).agent, work, NEVER);
    expect(prose).to.deep.include({ summary: 'I would ask a.', lanes: [] });
    expect(prose.record).to.include({ status: 'incomplete', verdict: null, exitCode: 9 });
    const { record } = await runManager(ledCrew({ Share: [new Error('down')] }).agent, work, NEVER);
    expect(record).to.include({ status: 'incomplete', reason: 'The manager gave out no work. down' });
  });

  it('runs under a manager, who cannot change what judges a worker', async () => {
    const assign = (...assignments) => call('assign_work', { assignments });
    const crew = ledCrew({
      Share: [
        assign({ name: 'b', task: 'Idle.', accept: 'true' }),
        assign({ name: 'a', task: 'Write.' }, { name: 'b', task: 'Idle.' }),
      ],
      Write: [write('a', '')],
      Idle: [],
      Sum: ['Half of it.'],
    });
    const workers = [
      { name: 'a', accept: 'test -f a' },
      { name: 'b', accept: 'test -f b', budget: { maxRepairs: 0 } },
    ];
    const { record, summary } = await runManager(crew.agent, { task: 'Two files.', workers }, NEVER);
    expect([record.verdict, record.reason, summary]).to.eql(['fail', 'a verified, b failed.', 'Half of it.']);
    expect(crew.told('Sum')[0]).to.include('Lane b: failed.');
  });
});
