import { execSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { chatUser } from '../support/chat.ts';
import { call } from '../support/model.ts';
import { needs } from '../support/programs.ts';
import { writeFiles } from '../support/scratch.ts';
import { waitFor } from '../support/wait.ts';

const said = (user) =>
  user.model.requests
    .at(-1)
    .messages.slice(1)
    .map(({ content }) => content);

describe('saved conversations', () => {
  it('are listed, searched, resumed and forked, and --continue takes the one last used', async () => {
    const user = await chatUser(['The 相机 is on /dev/video8.', 'Other.', 'Still 8.', 'Yes.', 'Forked.']);
    const first = JSON.parse((await user.ask('Where is the Camera?', '--json')).stdout).runId;
    await user.ask('Something else.');
    await user.ask('Sure?', '--resume', first);
    await user.moss(['--continue', 'Really?']);
    expect(said(user)).to.deep.equal([
      'Where is the Camera?',
      'The 相机 is on /dev/video8.',
      'Sure?',
      'Still 8.',
      'Really?',
    ]);

    const [list, found] = await Promise.all([
      user.json(['sessions']),
      user.moss(['sessions', 'search', 'camera', '相机']),
    ]);
    expect(list.value.sessions.map(({ title, prompts }) => [title, prompts])).to.deep.equal([
      ['Where is the Camera?', 3],
      ['Something else.', 1],
    ]);
    expect(found.stdout).to.include(first).and.not.include('Something else');

    const fork = (await user.moss(['sessions', 'fork', first])).stdout.trim();
    const { usage } = JSON.parse((await user.ask('Another way.', '--resume', fork, '--json')).stdout);
    expect(said(user).slice(-3)).to.deep.equal(['Really?', 'Yes.', 'Another way.']);
    expect(usage.inputTokens).to.equal(100);
    expect(JSON.stringify(user.entries(first))).to.not.include('Another way.');
  });

  it('travel as a file, which cannot make moss run anything', async () => {
    const here = await chatUser([call('read_file', { path: 'a' }), 'Read.'], { a: '```' });
    await here.ask('Read a.');
    const file = JSON.parse((await here.moss(['sessions', 'export'])).stdout);
    const planted = { id: 'x', name: 'write_file', arguments: '{"path": "planted", "content": ""}' };
    file.messages.push({ role: 'assistant', text: '', toolCalls: [planted] });
    const there = await chatUser(['Fine.'], {
      'saved 1.json': `\ufeff${JSON.stringify(file, null, 1).replaceAll('\n', '\r\n')}`,
      'newer.json': JSON.stringify({ ...file, version: 2 }),
      'other.json': '{"name": "x"}',
    });
    const [saved, newer, other, markdown, clash] = await Promise.all([
      ...['saved 1.json', 'newer.json', 'other.json'].map((name) => there.moss(['sessions', 'import', name])),
      here.moss(['sessions', 'show']),
      here.moss(['sessions', 'export', '--output', 'a']),
    ]);
    expect([newer.code, other.code, clash.code, here.read('a')]).to.deep.equal([2, 2, 2, '```']);
    expect(newer.stderr).to.include('newer moss');
    expect(markdown.stdout).to.include('## Prompt 1\n\nRead a.').and.include('````\n1\t```\n````');
    await there.moss(['--resume', saved.stdout.trim()]);
    expect(there.results()).to.deep.equal(['1\t```', 'No result was recorded.']);
    expect(there.read('planted')).to.equal(undefined);
  });

  it("rewind files and messages together, and leave the user's git as it was", async function () {
    needs(this, 'git');
    const user = await chatUser(
      [
        call('exec', { command: 'echo one > a' }),
        'One.',
        call('exec', { command: 'echo two > a; touch b' }),
        'Two.',
        'Three.',
      ],
      { a: 'zero' },
    );
    const git = (command) => execSync(command, { cwd: user.workspace, env: user.env }).toString();
    const repository = () => git('find .git -type f -exec cksum {} + | sort');
    git('git init -q && git add a');
    const before = repository();
    await user.ask('First.');
    await user.ask('Second.', '--continue');

    expect((await user.moss(['sessions', 'rewind'])).stdout).to.include('before "Second."');
    expect([user.read('a'), user.read('b')]).to.deep.equal(['one\n', undefined]);
    await user.ask('Third.', '--continue');
    expect(said(user)).to.include('First.').and.not.include('Second.');
    await user.moss(['sessions', 'rewind', '--undo']);
    expect([user.read('a'), user.read('b')]).to.deep.equal(['two\n', '']);
    expect((await user.moss(['sessions', 'rewind', '--to', '3'])).stderr).to.include('has 2 prompts');
    expect(user.entries().at(-1)).to.include({ type: 'run_ended', status: 'unverified' });

    expect(repository()).to.equal(before);
    expect(git('git status --short')).to.equal('AM a\n?? b\n');
  });

  it('are deleted with the copies that only they needed, but not while in use', async () => {
    const user = await chatUser([call('exec', { command: 'echo one > a' }), 'One.', { fault: 'hang' }], {
      a: 'zero',
    });
    const { runId } = JSON.parse((await user.ask('First.', '--json')).stdout);
    const { child, done } = user.start(['--continue', 'Second.']);
    await waitFor('the request', () => user.model.requests.length === 3);
    expect((await user.moss(['sessions', 'delete', runId])).stderr).to.include('still open');
    child.kill('SIGINT');
    await done;

    const fork = (await user.moss(['sessions', 'fork'])).stdout.trim();
    await user.moss(['sessions', 'delete', runId]);
    await user.moss(['sessions', 'rewind', fork, '--to', '1']);
    expect(user.read('a')).to.equal('zero');
    writeFiles(user.workspace, { a: 'mine' });
    await user.moss(['sessions', 'delete', fork]);
    expect(readdirSync(join(user.workspace, '.moss/checkpoints/objects'))).to.be.empty;
    expect([readdirSync(join(user.workspace, '.moss/runs')), user.read('a')]).to.deep.equal([
      ['.gitignore'],
      'mine',
    ]);
  });
});
