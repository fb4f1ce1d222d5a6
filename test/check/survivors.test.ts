import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { findRun } from '../../host/ledger/store.ts';
import { newUser } from '../support/moss.ts';
import { waitFor } from '../support/wait.ts';

describe('a process that survives SIGKILL', () => {
  it('is a gate in the record, and shows in the reports', async () => {
    const user = newUser();
    const check = ['check', '--run', 'echo MOSS metric a=1', '--expect', 'a > 0', '--device', 'local'];
    await user.moss([...check, '--detach']);
    // Only a stuck driver makes such a process, so the board's record is made to name one.
    const jobs = join(user.home, '.moss-agent/jobs');
    const end = join(jobs, readdirSync(jobs)[0], 'end.json');
    await waitFor('the end of the job', () => existsSync(end));
    writeFileSync(end, JSON.stringify({ ...JSON.parse(readFileSync(end, 'utf8')), survivors: ['cam (77)'] }));

    const reason = 'Still running on local, even after SIGKILL: cam (77).';
    expect((await user.moss(['runs', 'follow'])).all).to.include(reason);
    expect(findRun(user.workspace).record.gates).to.deep.equal([
      { gate: 'cleanup', kind: 'survivor', reason },
    ]);
    for (const format of ['junit', 'md', 'html'])
      expect((await user.moss(['runs', 'export', '--format', format])).stdout, format).to.include('cam (77)');
  });
});
