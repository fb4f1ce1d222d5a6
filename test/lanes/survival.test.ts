import { expect } from 'chai';
import { rewind } from '../../host/app/sessions/rewind.ts';
import { teamOf } from '../../host/lanes/lanes.ts';
import { treeOf } from '../../host/lanes/tree.ts';
import { judged } from '../../host/ledger/outcome.ts';
import { NEVER } from '../support/chat.ts';
import { write } from '../support/goal.ts';
import { rejection } from '../support/in-process-model.ts';
import { crewUser, gate, HANG, ledCrew, withScratchConfig } from '../support/lanes.ts';
import { call } from '../support/model.ts';
import { waitFor } from '../support/wait.ts';

const background = call('subagent', { task: 'Work.', role: 'full', name: 'w', background: true });

describe('lanes', () => {
  withScratchConfig();

  /** A conversation that has answered, and was interrupted while it waited for its lane. */
  async function interrupted(steps) {
    const crew = ledCrew({ Lead: [background, 'Started.'], Work: steps });
    const run = crew.open();
    const conversation = await crew.agent.converse({ run });
    const escape = new AbortController();
    run.listen(({ type }) => type === 'progress' && escape.abort());
    await rejection(conversation.send('Lead.', { signal: escape.signal }));
    return { ...crew, run, conversation, team: await teamOf(conversation) };
  }

  it('work on after Esc; a late merge takes an earlier verdict back, and is told at the next prompt', async () => {
    const late = gate(write('a', ''));
    const { run, conversation, team, read, told } = await interrupted([late.step]);
    run.append({ type: 'run_ended', ...judged('pass', 'Before.') });
    late.open();
    await team.wait(undefined, NEVER);
    expect([read('a'), run.record.status]).to.eql(['', 'unverified']);
    await conversation.send('And?', NEVER);
    expect(told('Lead').at(-1)).to.include('Lane w: reported.');
    await conversation.close();
  });

  it('stop when the prompt that began them is rewound', async () => {
    const { run, conversation, team, requests, workspace } = await interrupted([HANG]);
    await waitFor('the lane', () => requests.Work.length > 0);
    const before = [...run.entries];
    await rewind(run);
    await waitFor('the pause', () => treeOf(workspace, before)[0].state === 'paused');
    expect(team.lanes).to.eql([]);
    await conversation.close();
  });

  it('are restored with their mail after kill -9, and are paid for once', async () => {
    const members = [
      { name: 'one', task: 'One.' },
      { name: 'two', task: 'Two.', after: ['one'], accept: 'test -f a -a -f b' },
    ];
    const user = await crewUser({
      Lead: [
        call('team_create', { members }),
        call('team_message', { to: 'two', text: 'Mind the gap.' }),
        'Waiting.',
      ],
      One: [write('a', ''), { fault: 'hang' }],
      Two: [write('b', '')],
    });
    const first = user.start(['goal', 'Lead.', '--accept', 'test -f b', '--max-repairs', '0']);
    await waitFor(
      'the wait',
      () => user.requestsOf('One').length === 2 && first.output.stderr.includes('Waiting.'),
    );
    const [peer] = (await user.json(['peers'])).value.peers;
    expect(peer).to.include({ pid: first.child.pid, state: 'working', workspace: user.workspace });
    expect(peer.lanes.map(({ state }) => state)).to.eql(['running', 'waiting']);
    first.child.kill('SIGKILL');
    await first.done;
    expect((await user.json(['peers'])).value.peers).to.eql([]);

    const { value: record } = await user.json(['task', 'resume', peer.lanes[0].runId]);
    expect(record).to.include({ runId: peer.runId, verdict: 'pass', repairs: 0 });
    expect(user.requestsOf('One')).to.have.length(3);
    expect(JSON.stringify(user.requestsOf('Two').at(-1)).match(/Mind the gap/g)).to.have.length(1);
    expect(record.usage.inputTokens).to.equal(
      100 * (user.model.requests.length + user.model.review.requests.length - 1),
    );
  });

  it('have an observer only with --observe', async () => {
    const observed = () =>
      waitFor('the observer', () => user.requestsOf('You watch').length > 0).then(() => 'Done.');
    const user = await crewUser({
      Plain: [call('list_dir')],
      Lead: [call('list_dir'), observed],
      'You watch': ['ok'],
    });
    await user.ask('Plain.');
    expect(user.model.requests).to.have.length(2);
    expect((await user.ask('Lead.', '--observe')).code).to.equal(0);
  });
});
