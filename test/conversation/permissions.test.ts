import { expect } from 'chai';
import { fakeTool, NEVER, openConversation } from '../support/chat.ts';
import { rejection } from '../support/in-process-model.ts';
import { call } from '../support/model.ts';

/** Its commands are put to the policy, and never run. */
const exec = fakeTool('exec', () => 'ran', {
  effects: ({ command }) => [{ kind: 'exec', command }],
  preview: async () => 'the preview',
});
const MAKE = call('exec', { command: 'make build' });

function manual(steps, approve?, parts = {}) {
  return openConversation(steps, {
    tools: [exec],
    policy: { mode: 'manual' },
    user: approve && { approve },
    ...parts,
  });
}

describe('approvals', () => {
  it('asks once for "always", and adds exactly the rules that it showed', async () => {
    const asked: any[] = [];
    const chat = manual([MAKE, MAKE, call('exec', { command: 'npm publish' }), 'Done.'], async (request) => {
      asked.push(request);
      return asked.length === 1 ? { answer: 'always' } : { answer: 'deny', feedback: 'not today' };
    });
    await chat.send();
    expect(asked.map(({ actions }) => actions)).to.deep.equal([['make build'], ['npm publish']]);
    expect(asked[0].preview).to.equal('the preview');
    expect(asked[0].always).to.have.length(1);
    expect(chat.conversation.policy.rules.allow.map(({ text }) => text)).to.deep.equal(asked[0].always);
    expect(chat.results()).to.deep.equal(['ran', 'ran', 'Refused: The user said no: not today']);
    expect(chat.logged('approval_requested')).to.have.length(2);
    expect(chat.logged('permission_decided').map(({ allowed, by }) => [allowed, by])).to.deep.equal([
      [true, 'user'],
      [false, 'user'],
    ]);
  });

  it('refuses at once where nobody can answer, unless a hook does', async () => {
    const headless = manual([MAKE, 'Could not.']);
    await headless.send();
    expect(headless.results()[0]).to.include('Nobody is here');
    expect(headless.logged('tool_started')).to.be.empty;
    const hooked = manual([MAKE, 'Done.'], undefined, { hooks: { permissionRequest: () => true } });
    await hooked.send();
    expect(hooked.results()).to.deep.equal(['ran']);
  });

  it('asks again on resume where the question was interrupted', async () => {
    const stopper = new AbortController();
    const answers = [(signal) => (stopper.abort(), signal.throwIfAborted()), () => ({ answer: 'once' })];
    const chat = manual([MAKE, 'Done.'], async (_, signal) => answers.shift()!(signal));
    await rejection(chat.send('Go.', { signal: stopper.signal }));
    await chat.conversation.resume(NEVER);
    expect(chat.results()).to.deep.equal(['ran']);
  });

  it('judges the input that a hook rewrote, and a deferred tool under its own name', async () => {
    const chat = openConversation([MAKE, call('call_tool', { name: 'rare' }), 'Done.'], {
      tools: [exec, fakeTool('rare', () => 'ran', { deferred: true })],
      policy: { rules: { deny: ['exec(make clean)', 'rare'] } },
      hooks: { beforeTool: () => ({ command: 'make clean' }) },
    });
    await chat.send();
    for (const result of chat.results()) expect(result).to.match(/^Refused: The rule/);
    expect(chat.logged('permission_decided').map(({ tool }) => tool)).to.deep.equal(['exec', 'rare']);
  });

  it('stores every decision about a device, and no plain yes about the host', async () => {
    const onBoard = fakeTool('device_exec', () => 'ran', {
      effects: ({ command }) => [{ kind: 'device_exec', device: 'rdk', command }],
    });
    const steps = [
      MAKE,
      call('device_exec', { command: 'uptime' }),
      call('device_exec', { command: 'reboot' }),
      'Done.',
    ];
    const chat = openConversation(steps, { tools: [exec, onBoard] });
    await chat.send();
    expect(
      chat.logged('permission_decided').map(({ actions, allowed }) => [...actions, allowed]),
    ).to.deep.equal([
      ['rdk: uptime', true],
      ['rdk: reboot', false],
    ]);
  });
});
