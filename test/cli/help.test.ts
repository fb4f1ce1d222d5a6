import { expect } from 'chai';
import { newUser } from '../support/moss.ts';

describe('moss --help', () => {
  it('lists every command under a job, boards and goals first, and the rarely used flags last', async () => {
    const user = newUser();
    const [{ stdout }, { value }] = await Promise.all([
      user.moss(['--help']),
      user.json(['capabilities', '--kind', 'command']),
    ]);
    expect(stdout).to.match(
      /Commands:\n Boards\n +device .*\n Goals\n +goal .*Examples:.*More options:.*--base-url/s,
    );
    const [underJobs] = stdout.split('\n Other\n');
    expect(value.capabilities).to.have.length.above(20);
    for (const { name } of value.capabilities) expect(underJobs).to.include(`\n   ${name} `);
  });
});
