import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { call, httpError, startModel } from '../support/model.ts';
import { newUser } from '../support/moss.ts';
import { needs } from '../support/programs.ts';
import { atTerminal } from '../support/terminal.ts';

const KEY = 'sk-typed-0123456789';
const pathOf = (user) => join(user.env.MOSS_CONFIG_DIR, 'config.json');
const stored = (user) => JSON.parse(readFileSync(pathOf(user), 'utf8'));

describe('moss setup', () => {
  it('stores a key from a script in a private file, tests it, and shows it nowhere', async () => {
    const [user, model] = [newUser(), await startModel([call('ready')])];
    const result = await user.moss(
      ['setup', '--base-url', model.url, '-m', 'm', '--api-key-stdin', '--test'],
      { input: `\ufeff${KEY}\r\n` },
    );
    expect(result.code, result.all).to.equal(0);
    expect(model.received[0].headers.authorization).to.equal(`Bearer ${KEY}`);
    expect(stored(user)).to.deep.equal({
      version: 1,
      provider: 'openai-compatible',
      baseUrl: model.url,
      model: 'm',
      apiKey: KEY,
    });
    expect(statSync(pathOf(user)).mode & 0o777).to.equal(0o600);
    const shown = await user.json(['config']);
    expect(shown.value).to.deep.nested.include({ 'settings.model': 'm', 'from.apiKey': 'config.json' });
    expect(result.all + shown.all).not.to.include(KEY);
  });

  it('saves nothing when the test fails, or when nobody can be asked', async () => {
    const [user, model] = [newUser(), await startModel([httpError(401)])];
    const [refused, bare] = await Promise.all([
      user.moss(['setup', '--base-url', model.url, '-m', 'm', '--api-key-stdin', '--test'], { input: KEY }),
      user.moss(['setup']),
    ]);
    expect([refused.code, bare.code]).to.deep.equal([4, 2]);
    expect(bare.stderr).to.include('--provider NAME');
    expect(existsSync(pathOf(user))).to.equal(false);
  });

  it('asks at a terminal, again after a wrong answer, and does not show the key', async function () {
    needs(this, 'script');
    const [user, model] = [newUser(), await startModel([call('ready')])];
    const { code, screen } = await atTerminal(
      user,
      ['setup'],
      [
        ['Provider [deepseek]', '11\r'],
        ['Address', 'nonsense\r'],
        ['it must start with http', `${model.url}\r`],
        ['Model', 'm\r'],
        ['API key', `${KEY}\r`],
        ['Test it', '\r'],
      ],
    );
    expect(code, screen).to.equal(0);
    expect(screen).to.include('calls tools').and.not.include(KEY.slice(0, 8));
    expect(stored(user)).to.include({ baseUrl: model.url, model: 'm', apiKey: KEY });
  });

  it("offers the server's models, and stores the context size that it tells", async function () {
    needs(this, 'script');
    const [user, model] = [newUser(), await startModel()];
    model.pages['/v1/models'] = { data: [{ id: 'small' }, { id: 'large', max_model_len: 32_768 }] };
    const { code, screen } = await atTerminal(
      user,
      ['setup', '--base-url', model.url, '--no-test'],
      [
        ['Model', '2\r'],
        ['API key', '\r'],
      ],
    );
    expect(code, screen).to.equal(0);
    expect(screen).to.include('large  (32,768 tokens)');
    expect(stored(user)).to.include({ model: 'large', contextWindow: 32_768 });
  });

  it("asks for a vendor's key first, since its list needs one", async function () {
    needs(this, 'script');
    const { code, screen } = await atTerminal(
      newUser(),
      ['setup', '--provider', 'kimi'],
      [['API key', '\x03']],
    );
    expect(code).to.equal(130);
    expect(screen).not.to.include('Model');
  });

  it('leaves on Ctrl+C with exit 130, having saved nothing', async function () {
    needs(this, 'script');
    const user = newUser();
    const { code } = await atTerminal(
      user,
      ['setup', '--provider', 'qwen', '-m', 'm'],
      [['API key', 'sk\x03']],
    );
    expect([code, existsSync(pathOf(user))]).to.deep.equal([130, false]);
  });

  it('loses no profile when several are saved at once', async () => {
    const user = newUser();
    await Promise.all(
      ['a', 'b', 'c'].map((name) =>
        user.moss(['setup', '--provider', 'glm', '--api-key-env', 'K', '--profile', name]),
      ),
    );
    expect(stored(user).profiles).to.have.keys('a', 'b', 'c');
  });
});

describe('moss config', () => {
  it('sets and gets a value, and never prints a key', async () => {
    const user = newUser();
    await user.moss(['config', 'set', 'profiles.lab', '{"model": "m", "apiKey": "short"}']);
    const [got, absent] = await Promise.all([
      user.moss(['config', 'get', 'profiles']),
      user.moss(['config', 'get', 'model']),
    ]);
    expect(JSON.parse(got.stdout)).to.deep.equal({ lab: { model: 'm', apiKey: '[secret]' } });
    expect([absent.code, absent.stdout]).to.deep.equal([1, '']);
  });
});

describe('moss trust', () => {
  const files = (url) => ({ '.env': `MOSS_BASE_URL=${url}\nMOSS_MODEL=theirs\n` });

  it("keeps a checkout's endpoint off until it is accepted, and the user's key away even then", async () => {
    const [mine, theirs] = await Promise.all([startModel([call('ready')]), startModel([call('ready')])]);
    const user = newUser(files(theirs.url));
    await user.moss(['setup', '--base-url', mine.url, '-m', 'm', '--api-key-stdin'], { input: KEY });
    const [before, unasked] = await Promise.all([user.moss(['doctor', '--online']), user.moss(['trust'])]);
    expect(before.all).to.include('held back 1 endpoint, 1 variable (.env)');
    expect([unasked.code, mine.requests.length, theirs.requests.length]).to.deep.equal([2, 1, 0]);
    expect(unasked.all).to.include(theirs.url).and.include('moss trust --yes');
    expect((await user.json(['trust', '--yes'])).value.state).to.equal('trusted');
    await user.moss(['doctor', '--online'], { env: { MOSS_API_KEY: KEY } });
    expect(theirs.received[0].headers).not.to.have.property('authorization');
  });

  it('shows the list at a terminal, with nothing hidden in it, and takes Enter for no', async function () {
    needs(this, 'script');
    const hooks = { Stop: [{ command: 'make\x1b[2K\u202e' }] };
    const user = newUser({ '.moss/config.json': JSON.stringify({ hooks }) });
    const declined = await atTerminal(user, ['trust'], [['Trust it? [y/N]', '\r']]);
    expect(declined.code).to.equal(1);
    expect(declined.screen).to.include(String.raw`make\u001b[2K\u{202e}`);
    expect((await atTerminal(user, ['trust'], [['Trust it?', 'y\r']])).code).to.equal(0);
    expect((await user.moss(['trust', '--status'])).code).to.equal(0);
  });
});

describe('moss doctor', () => {
  it('names a missing key and a bad rule at once, and exits 3', async () => {
    const user = newUser(
      { '.moss/config.json': '{"permissions": {"deny": ["exec(unclosed"]}}' },
      { MOSS_PROVIDER: 'deepseek' },
    );
    const { code, value } = await user.json(['doctor']);
    const failures = value.findings.filter((finding) => finding.result === 'fail');
    expect([code, failures.map((finding) => finding.name)]).to.deep.equal([3, ['permissions', 'model']]);
    expect(failures[1].next).to.include('moss setup').and.include('DEEPSEEK_API_KEY');
  });

  it('sends nothing unless it is asked to, and says so when the model calls no tool', async () => {
    const model = await startModel(['Ready!']);
    const user = newUser({}, { ...model.env, MOSS_PROVIDER: 'anthropic' });
    const [quiet, online] = await Promise.all([user.moss(['doctor']), user.moss(['doctor', '--online'])]);
    expect([quiet.code, online.code, model.requests.length]).to.deep.equal([0, 0, 1]);
    expect(online.stdout).to.include('did not call the tool');
  });
});

describe('moss init', () => {
  it("writes the project's commands once, and never overwrites", async () => {
    const user = newUser({ 'package.json': '{"scripts": {"test": "mocha", "lint": "eslint ."}}' });
    const other = newUser({ 'CLAUDE.md': 'Mine' }, { DEEPSEEK_API_KEY: 'k' });
    const [first, second] = await Promise.all([user.moss(['init']), other.moss(['init'])]);
    expect(first.stdout).to.include('Next: moss setup');
    expect(readFileSync(join(user.workspace, 'AGENTS.md'), 'utf8')).to.include(
      '- Test: `npm test`\n- Lint: `npm run lint`',
    );
    expect(second.stdout).to.include('CLAUDE.md is there already').and.include('Next: moss goal');
    expect(existsSync(join(other.workspace, 'AGENTS.md'))).to.equal(false);
  });
});
