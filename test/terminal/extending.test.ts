import { expect } from 'chai';
import fc from 'fast-check';
import { withNotes } from '../../host/app/extensions/notes.ts';
import { chatUser, textAt } from '../support/chat.ts';
import { call, httpError } from '../support/model.ts';
import { needs } from '../support/programs.ts';
import { atTerminal } from '../support/terminal.ts';
import { openTerminal } from '../support/tmux.ts';
import { waitFor } from '../support/wait.ts';

const pipe = (user, lines, ...args) => user.moss(args, { input: `${lines.join('\n')}\n` });
const add = (section, text) => call('add_notes', { notes: [{ section, text }] });

describe('/init', () => {
  it('has the model add to the file that it wrote', async () => {
    const user = await chatUser([add('Conventions', 'The board is an X5.'), 'Added.'], {
      'package.json': '{"scripts": {"test": "mocha"}}',
    });
    await pipe(user, ['/init']);
    expect(JSON.stringify(user.model.requests[0])).to.include('Test: `npm test`');
    expect(user.read('AGENTS.md')).to.match(/`npm test`\n\n## Conventions\n\n- The board is an X5\.\n$/);
  });

  it('gives the model no way to lose a line, also on /retry, and its tools back afterwards', async () => {
    const mine = '\ufeff# 说明\r\n\r\n## Build\r\n```sh\r\n# Style\r\nmake\r\n```\r\n\r\n## End\r\nMine';
    const user = await chatUser(
      [
        call('write_file', { path: 'AGENTS.md', content: 'new' }),
        httpError(400),
        call('exec', { command: 'echo > AGENTS.md' }),
        add('build', 'Needs gcc.'),
        'Added.',
        call('write_file', { path: 'later', content: 'x' }),
        'Done.',
      ],
      { 'AGENTS.md': mine },
    );
    await pipe(user, ['/init', '/retry', 'write it']);
    expect(user.read('AGENTS.md')).to.equal(mine.replace('## End', '- Needs gcc.\r\n\r\n## End'));
    expect(user.read('later')).to.equal('x');
  });

  it('keeps every line of any file, in order', () => {
    const line = fc.constantFrom('# A', '## B', '```', '- x', 'text', '', '  ', '## a\r', '<!-- mine -->');
    const note = fc.record({
      section: fc.constantFrom('A', 'B', 'C'),
      text: fc.constantFrom('x', 'y', '# z'),
    });
    fc.assert(
      fc.property(fc.array(line), fc.array(note), (lines, notes) => {
        const after = withNotes(lines.join('\n'), notes)
          .split(/\r?\n/)
          .map((one) => one.trimEnd());
        let at = 0;
        return lines.every((one) => one.trim() === '' || (at = after.indexOf(one.trimEnd(), at) + 1) > 0);
      }),
    );
  });
});

describe('/context', () => {
  it('shows what each skill costs, in every request and once it is loaded', async () => {
    const skill = (more) => `---\ndescription: ${'word '.repeat(40)}\n${more}---\n${'body '.repeat(2000)}`;
    const user = await chatUser([], {
      '.moss/skills/flash/SKILL.md': skill(''),
      '.moss/skills/hidden/SKILL.md': skill('disable-model-invocation: true\n'),
    });
    const { stdout } = await pipe(user, ['/context']);
    expect(stdout)
      .to.match(/flash +[4-8]\d +[23],\d{3}\n/)
      .and.match(/hidden +0 +[23],\d{3}\n/);
  });
});

describe('/observe', () => {
  it('turns the observer on in an open conversation, and off again', async () => {
    const watched: string[] = [];
    let turns = 0;
    async function otherwise(body) {
      const sent = JSON.stringify(body);
      if (sent.includes('You watch another agent')) return (watched.push(sent), 'ok');
      turns++;
      if (turns === 2 || turns === 4) return call('list_dir', { path: '.' });
      if (turns === 3) await waitFor('the observer', () => watched.length > 0);
      return 'Done.';
    }
    const user = await chatUser([], {}, { otherwise });
    const { stdout } = await pipe(user, [
      'first-prompt',
      '/observe',
      'second-prompt',
      '/observe',
      'third-prompt',
    ]);
    expect(stdout).to.match(/observer is on.*observer is off/s);
    expect(watched[0]).to.include('User: first-prompt').and.include('User: second-prompt');
    expect(watched.join()).not.to.include('third-prompt');
  });
});

describe('the offer of rdk-docs', () => {
  const adding = (id, kind = 'rdk') => [
    'device',
    'add',
    id,
    'me@127.0.0.1:1',
    '--kind',
    kind,
    '--no-connect',
  ];
  const servers = (user) => textAt(user.env.MOSS_CONFIG_DIR, 'mcp.json');

  it('comes once, for an RDK board alone, and Enter declines it', async function () {
    needs(this, 'script');
    const user = await chatUser();
    expect((await atTerminal(user, adding('pi', 'linux'), [])).screen).not.to.include('rdk-docs');
    expect((await atTerminal(user, adding('a'), [['[y/N]', '\r']])).screen).to.include('will not ask again');
    expect((await atTerminal(user, adding('b'), [])).screen).not.to.include('rdk-docs');
    expect(servers(user)).to.equal(undefined);
  });

  it('keeps a prompt that is typed at it', async function () {
    needs(this, 'tmux');
    const user = await chatUser();
    await user.moss(adding('a'));
    const terminal = await openTerminal(user, { columns: 60, rows: 20 });
    try {
      await terminal.sees('Add rdk-docs?');
      await terminal.enter('mend the build');
      await terminal.sees('will not ask again', /─\nmend the build *\n─/);
      expect(servers(user)).to.equal(undefined);
    } finally {
      await terminal.close();
    }
  });

  it('waits for a terminal, and adds the server on a yes', async function () {
    needs(this, 'tmux');
    const user = await chatUser();
    await user.moss(adding('a'));
    await pipe(user, ['/mode']);
    expect(servers(user)).to.equal(undefined);
    const terminal = await openTerminal(user, { columns: 60, rows: 20 });
    try {
      await terminal.sees('Add rdk-docs?');
      await terminal.press('Down');
      await terminal.sees('› 2. Yes');
      await terminal.press('Enter');
      await terminal.sees('Added rdk-docs.');
      expect(JSON.parse(servers(user)!).mcpServers).to.eql({
        'rdk-docs': { command: 'npx', args: ['-y', 'rdk-docs-mcp@latest'] },
      });
    } finally {
      await terminal.close();
    }
  });
});
