import { expect } from 'chai';
import { newUser } from '../support/moss.ts';
import { writeFiles } from '../support/scratch.ts';
import { Run } from '../../host/ledger/run.ts';

describe('the registry of live runs', () => {
  it('lists a background run that an earlier moss registered, whatever else that left', async () => {
    const user = newUser();
    const run = Run.start(user.workspace, { kind: 'task', goal: 'hold 30 FPS' });
    const entry = { version: 1, runId: run.id, workspace: run.workspace, pid: process.pid };
    writeFiles(user.env.MOSS_CONFIG_DIR, {
      [`detached/${run.id}.json`]: JSON.stringify(entry),
      'detached/20260101-000000-gone.json': JSON.stringify({ ...entry, runId: '20260101-000000-gone' }),
      'detached/20260101-000000-half.json': '{"vers',
      [`peers/${run.id}`]: run.workspace,
    });
    const listed = async () => ({
      daemon: (await user.json(['daemon'])).value.runs.map(({ runId, pid }) => ({ runId, pid })),
      peers: (await user.json(['peers'])).value.peers.map(({ runId }) => runId),
    });
    const live = await listed().finally(() => run.close());
    expect(live).to.eql({ daemon: [{ runId: run.id, pid: process.pid }], peers: [run.id] });
    expect(await listed()).to.eql({ daemon: [{ runId: run.id, pid: null }], peers: [] });
  });
});
