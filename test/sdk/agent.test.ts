import { join } from 'node:path';
import { expect } from 'chai';
import { loadSettings } from '../../host/config/settings.ts';
import { Run } from '../../host/ledger/run.ts';
import { narrow } from '../../host/policy/policy.ts';
import { createAgent } from '../../host/app/agent/create.ts';
import { fakeTool, instantModel, NEVER, textAt } from '../support/chat.ts';
import { call } from '../support/model.ts';
import { scratch } from '../support/scratch.ts';

const write = (path) => call('write_file', { path, content: 'new' });

function agentWith(steps) {
  const model = instantModel(steps);
  const agent = createAgent(loadSettings(scratch({ sealed: 'old' })), { model });
  const converse = (spec) =>
    agent.converse({ run: Run.start(agent.workspace, { kind: 'task', goal: 'test' }), ...spec });
  const offered = () => model.requests.at(-1).tools.map(({ name }) => name);
  return { model, workspace: agent.workspace, converse, offered };
}

describe('conversations for goals and child runs', () => {
  it('take extra tools, prompt text and seals, and a child keeps the seals', async () => {
    const { model, workspace, converse, offered } = agentWith([
      write('sealed'),
      write('free'),
      'Done.',
      write('sealed'),
      'Done.',
    ]);
    const isSealed = (path) => path === join(workspace, 'sealed');
    const parent = await converse({
      tools: [fakeTool('task_blocked', () => '')],
      prompt: 'Hold 30 FPS.',
      isSealed,
    });
    await parent.send('Go.', NEVER);
    expect(model.requests[0].system).to.match(/Hold 30 FPS.$/);
    expect(offered()).to.include.members(['task_blocked', 'exec']);

    const child = await converse({ policy: narrow(parent.policy, { tools: ['read_file', 'write_file'] }) });
    await child.send('Go.', NEVER);
    expect(offered()).to.deep.equal(['read_file', 'write_file']);
    expect(model.requests.at(-1).messages.at(-1).text).to.include('is sealed');
    expect([textAt(workspace, 'sealed'), textAt(workspace, 'free')]).to.deep.equal(['old', 'new']);
  });

  it('offer device tools only where there is a device', async () => {
    const { converse, offered } = agentWith(['Hi.', 'Hi.']);
    await (await converse({})).send('Go.', NEVER);
    expect(offered()).to.not.include('device_exec');
    await (await converse({ device: 'local' })).send('Go.', NEVER);
    expect(offered()).to.include('device_exec');
  });
});
