import { expect } from 'chai';
import { parseCheck } from '../../host/check/definition/check.ts';
import { measure } from '../../host/check/measure/measure.ts';
import { resumeCheck } from '../../host/check/run.ts';
import { Run } from '../../host/ledger/run.ts';
import { NEVER, textAt } from '../support/chat.ts';
import { newUser } from '../support/moss.ts';
import { scratch } from '../support/scratch.ts';
import { failureOf } from '../support/tree.ts';

describe("a check's log that came with a checkout", () => {
  for (const command of ['runs follow', 'task resume']) {
    it(`starts no job at ${command}`, async () => {
      const user = newUser();
      const { workspace } = user;
      const check = parseCheck({ run: 'touch planted', expect: 'a > 0' }, workspace);
      const run = Run.start(workspace, { kind: 'check', goal: 'planted' });
      run.append({
        type: 'round_started',
        round: 1,
        check,
        devices: ['local'],
        definedBy: 'user',
        origin: 'forged',
      });
      run.append({ type: 'round_detached', round: 1, devices: [], until: Date.now() + 60_000 });
      run.close();
      const { value } = await user.json(command.split(' '));
      expect(textAt(workspace, 'planted')).to.equal(undefined);
      expect((value.runs?.[0] ?? value).reason).to.include('never started');
    });
  }
});

describe("a check's log of the user's own", () => {
  it('starts its job at a resume, whichever part of moss began it', async () => {
    const workspace = scratch();
    const check = parseCheck({ run: 'echo MOSS metric a=1', expect: 'a > 0' }, workspace);
    const run = Run.start(workspace, { kind: 'check', goal: 'served' });
    await failureOf(measure(run, check, ['local'], { definedBy: 'model', signal: AbortSignal.abort() }));
    run.close();
    expect(await resumeCheck(workspace, run.id, NEVER)).to.include({ verdict: 'pass', authority: 'model' });
  });
});
