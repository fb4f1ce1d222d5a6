import { expect } from 'chai';
import { write } from '../support/goal.ts';
import { crewUser, gate } from '../support/lanes.ts';
import { call } from '../support/model.ts';
import { needs } from '../support/programs.ts';
import { openTerminal } from '../support/tmux.ts';
import { waitFor } from '../support/wait.ts';

describe('lanes in the TUI', () => {
  let terminal;
  before(function () {
    needs(this, 'tmux');
  });
  afterEach(() => terminal?.close());

  it('outlive Esc, are drawn by /agents, and end at /stop', async () => {
    const late = gate(write('a', 'merged'));
    const members = [
      { name: 'quick', task: 'Quick.', accept: 'test -f a' },
      { name: 'slow', task: 'Slow.' },
    ];
    const user = await crewUser({
      Lead: [call('team_create', { members }), 'Started.'],
      Quick: [late.step],
      Slow: [call('subagent', { task: 'Deep.' })],
      Deep: [{ fault: 'hang' }],
    });
    terminal = await openTerminal(user, { columns: 80 });
    await terminal.idle();
    await terminal.enter('Lead.');
    await terminal.sees('Waiting for quick, slow');
    await terminal.press('Escape');
    await terminal.idle('Still at work: quick, slow');
    late.open();
    await terminal.sees(/quick · verified/);
    expect(user.read('a')).to.equal('merged');

    await waitFor('the inner lane', () => user.requestsOf('Deep').length > 0);
    await terminal.enter('/agents');
    await terminal.sees(
      /├─ quick +full +verified +2 turns +330 tokens/,
      /└─ slow +full +running/,
      / {3}└─ explore-1 +explore/,
    );
    await terminal.enter('/stop');
    await terminal.idle(/slow · cancelled/);
    await terminal.enter('/agents');
    await terminal.idle(/explore-1 +explore +cancelled/);
  });
});
