import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { findRun } from '../../host/ledger/store.ts';
import { chatUser } from '../support/chat.ts';
import { shell } from '../support/goal.ts';
import { call } from '../support/model.ts';
import { scratch } from '../support/scratch.ts';
import { treeOf } from '../support/tree.ts';

function link(user, path, target) {
  mkdirSync(dirname(join(user.workspace, path)), { recursive: true });
  symlinkSync(target, join(user.workspace, path));
}

describe("a link in a checkout's .moss", () => {
  const LINKS = {
    '.moss': '',
    '.moss/runs': '',
    '.moss/runs/.gitignore': 'mine',
    '.moss/checkpoints': '',
    '.moss/checkpoints/objects': '',
    '.moss/checkpoints/.gitignore': 'mine',
    '.moss/worktrees': '',
    '.moss/worktrees/.gitignore': 'mine',
  };
  for (const [path, target] of Object.entries(LINKS)) {
    it(`at ${path} leads no write or deletion outside`, async () => {
      const outside = scratch({ mine: 'kept', '.gitignore': 'kept', 'objects/mine': 'kept' });
      const before = treeOf(outside);
      const lane = call('call_tool', { name: 'subagent', input: { task: 'Look.', role: 'full' } });
      const user = await chatUser([shell('touch a'), lane], {}, { otherwise: 'Done.' });
      link(user, path, join(outside, target));
      const { all } = await user.ask('Go.');
      await user.moss(['sessions', 'delete', 'latest']);
      expect(treeOf(outside)).to.deep.equal(before);
      expect(all).to.include(target === '' ? 'is a link' : 'Unverified:');
    });
  }

  it('keeps a run that holds one from being opened again', async () => {
    const user = await chatUser(['Hello.']);
    await user.ask('Go.');
    link(user, `.moss/runs/${findRun(user.workspace).id}/output`, scratch());
    const { code, stderr } = await user.ask('Again.', '--continue');
    expect([code, stderr.includes('output is a link')]).to.deep.equal([2, true]);
  });
});
