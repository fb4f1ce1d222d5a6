import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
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
