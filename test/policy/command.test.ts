import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { call, startModel } from '../support/model.ts';
import { newUser } from '../support/moss.ts';

describe('moss permissions', () => {
  it('adds, lists and removes rules, and holds back an untrusted workspace’s allow rules', async () => {
    const permissions = { allow: ['exec(curl *)'], ask: ['exec(git push *)'] };
    const user = newUser({ '.moss/config.json': JSON.stringify({ permissions }) });
    expect((await user.moss(['permissions', 'add', 'Deny', 'read_file(./.env)'])).code).to.equal(0);
    const [listed, typo, absent] = await Promise.all([
      user.json(['permissions']),
      user.moss(['permissions', 'add', 'deny', 'exce(rm *)']),
      user.moss(['permissions', 'remove', 'exec(git push *)']),
    ]);
    expect(listed.value.rules).to.deep.equal([
      { action: 'deny', rule: 'read_file(./.env)', source: 'user' },
      { action: 'ask', rule: 'exec(git push *)', source: 'workspace' },
    ]);
    expect(typo.stderr).to.contain('Did you mean "exec"?');
    expect(absent.code).to.equal(2);
    await user.moss(['permissions', 'remove', 'read_file(./.env)']);
    const stored = JSON.parse(readFileSync(join(user.env.MOSS_CONFIG_DIR, 'config.json'), 'utf8'));
    expect(stored).to.deep.equal({ version: 1, permissions: { deny: [] } });
  });

  it('says what would happen to a call, and runs nothing', async () => {
    const user = newUser();
    const test = (...args) => user.moss(['permissions', 'test', ...args]);
    const [allowed, denied, asked, onBoard] = await Promise.all([
      test('touch', 'made'),
      test('--deny', 'read_file(.env)', 'read_file(a/.env)'),
      test('--permission-mode', 'manual', 'ls && npm test'),
      test('--device', 'rdk-01', 'gpioset no-such-chip 0=1'),
    ]);
    expect([allowed.code, denied.code, asked.code, onBoard.code]).to.deep.equal([0, 1, 9, 9]);
    expect(denied.stdout).to.equal('deny: The rule read_file(.env) denies reading ./a/.env.\n');
    expect(asked.stdout).to.contain('"Always" would add: exec(npm test *)');
    expect(onBoard.stdout).to.contain('can move hardware');
    expect(existsSync(join(user.workspace, 'made'))).to.equal(false);
  });
});

describe('permissions in a run', () => {
  it('changes nothing under --read-only, tells the model why, and goes on', async () => {
    const steps = [
      call('write_file', { path: 'a', content: 'new' }),
      call('exec', { command: `node -e "fs.writeFileSync('a', 'new')"` }),
      call('exec', { command: 'cat a' }),
      'Done.',
    ];
    const model = await startModel(steps);
    const user = newUser({ a: 'old' }, model.env);
    await user.moss(['-p', 'change a', '--read-only', '--allow', '*']);
    const [written, executed, shown] = model.requests.slice(1).map(({ messages }) => messages.at(-1).content);
    expect(written).to.contain('read-only');
    expect(executed).to.match(/read-only/i);
    expect(shown).to.equal('old\n[exit 0]');
  });
});
