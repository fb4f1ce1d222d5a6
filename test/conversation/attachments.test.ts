import { existsSync, mkdirSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { mentionsIn } from '../../host/conversation/mentions.ts';
import { chosenPaths } from '../../host/conversation/pasted.ts';
import { chatUser } from '../support/chat.ts';
import { call } from '../support/model.ts';
import { scratch } from '../support/scratch.ts';

const THERE = [
  'a.py',
  'my notes.txt',
  'my',
  '说明',
  '文档/说明.md',
  'src',
  'src/',
  'example.com',
  '截图.png',
  'b.png',
];
const OUTSIDE = ['/', '..', '../', '/etc/hosts', '~/log.txt', '/tmp/my shot.png'];
const found = (text) =>
  mentionsIn(text, (path) => [...THERE, ...OUTSIDE].includes(path)).map(
    ({ kind, path, lines }) => `${kind} ${path}${lines ? ` ${lines.first}-${lines.last}` : ''}`,
  );

describe('the paths that the user chose', () => {
  const LOG = 'cannot open /etc/hosts\nsee @~/log.txt now';
  const SHOT = "'/tmp/my shot.png'";
  const cases: [what: string, message: string, pastes: string[], chosen: string[]][] = [
    ['are none in a pasted log', `why? ${LOG}`, [LOG], []],
    ['are none in a pasted line', 'why? /etc/hosts: denied', ['/etc/hosts: denied'], []],
    ['are none in a log that was edited', `${LOG}!`.replace('cannot', 'could not'), [LOG], []],
    ['hold one typed beside a log', `${LOG} and /etc/hosts`, [LOG], ['/etc/hosts']],
    ['hold one typed after a log that named it', 'read /etc/hosts', [LOG], ['/etc/hosts']],
    ['hold one pasted by itself', 'read /etc/hosts:12', ['/etc/hosts:12'], ['/etc/hosts']],
    ['hold dragged files', `a\n${SHOT} ~/log.txt`, [`${SHOT} ~/log.txt`], ['/tmp/my shot.png', '~/log.txt']],
    ['need an @ among lines of unknown origin', LOG, [], ['~/log.txt']],
  ];
  for (const [what, message, pastes, chosen] of cases) {
    it(what, () =>
      expect([...chosenPaths(message, pastes, (path) => OUTSIDE.includes(path))]).to.eql(chosen),
    );
  }
});

describe('the paths in a prompt', () => {
  const cases: Record<string, string[]> = {
    'see @a.py, (@src/) and @a.py.': ['attach a.py', 'attach src/', 'attach a.py'],
    '@my notes.txt or @"my notes.txt" or @my\\ notes.txt': Array(3).fill('attach my notes.txt'),
    '看看＠文档/说明.md里面，和@a.py。': ['attach 文档/说明.md', 'attach a.py'],
    '@a.py:3-9 @a.py#L4': ['attach a.py 3-9', 'attach a.py 4-undefined'],
    'me@a.py me@example.com 张三@example.com @property @rule:a.py @说明书': [],
    '@a.py.bak @src/gone.py @"my gone" @../gone.c': [
      'missing a.py.bak',
      'missing src/gone.py',
      'missing my gone',
      'missing ../gone.c',
    ],
    'a / b, http://x/etc/hosts, pi:/etc/hosts, src/etc/hosts, http://x/b.png, ab.png': [],
    '读/etc/hosts和 "~/log.txt"': ['named /etc/hosts', 'named ~/log.txt'],
    "'/tmp/my shot.png' /tmp/my\\ shot.png file:///tmp/my%20shot.png":
      Array(3).fill('attach /tmp/my shot.png'),
    '看看截图.png and b.png?': ['attach 截图.png', 'attach b.png'],
    'a log:\n```\n@a.py /etc/hosts\n```\n@gone.py': [],
  };
  for (const [text, expected] of Object.entries(cases))
    it(`are found in ${JSON.stringify(text)}`, () => expect(found(text)).to.eql(expected));

  it('are found before and after a long log', () => {
    const log = 'from /usr/include/gone.h\n'.repeat(1000);
    expect(found(`@a.py\n${log}b.png`)).to.eql(['attach a.py', 'attach b.png']);
  });

  it('hold a mention whatever prose stands around it', () => {
    const prose = fc
      .array(fc.constantFrom('why', ' ', '，', '?', '\n', 'me@x.org ', '为什么'))
      .map((parts) => parts.join(''));
    fc.assert(
      fc.property(
        prose,
        fc.constantFrom('a.py', 'my notes.txt', '文档/说明.md'),
        prose,
        (before, name, after) => {
          expect(found(`${before} @${name} ${after}`)).to.eql([`attach ${name}`]);
        },
      ),
    );
  });
});

describe('what the user names', () => {
  const firstMessage = (user) => JSON.stringify(user.model.requests[0].messages.at(-1));

  it('is attached as far as rules, secrets and sizes allow, and the rest is said', async () => {
    const user = await chatUser(['Seen.'], {
      '我的 notes.txt': '\ufeffone\r\ntwo\r\n',
      'src/a.py': 'first\nsecond\nthird\n',
      '.env': 'kept-back',
      'key.txt': 'sk-scripted-0123456789',
      'long.txt': 'a line of a long log\n'.repeat(9000),
      'model.bin': 'a\0b',
      'huge.log': '',
      'piped.txt': 'only-named-in-the-pipe',
    });
    truncateSync(join(user.workspace, 'huge.log'), 33 * 2 ** 20);
    writeFileSync(join(user.workspace, 'shot.png'), Buffer.from('\xff\xd8\xff\0', 'latin1'));
    const prompt =
      '@我的 notes.txt @src @src/a.py:2-2 @.env @key.txt @long.txt @model.bin @huge.log @gone.txt shot.png';
    const { stderr, code } = await user.moss(['-p', prompt, '--deny', 'read_file(./.env)'], {
      input: '@piped.txt',
      env: { MOSS_MODEL: 'gpt-4o' },
    });
    const sent = firstMessage(user);
    for (const part of [
      '1\\tone\\n2\\ttwo',
      '\\na.py\\n',
      '2\\tsecond',
      '[secret]',
      'Go on with offset',
      'data:image/jpeg;',
    ])
      expect(sent).to.include(part);
    expect(sent).not.to.match(/kept-back|third|0123456789|only-named/);
    expect(stderr)
      .to.include('+ 我的 notes.txt: 2 lines')
      .and.match(/long.txt: \d+ lines of 9000/)
      .and.match(/\.env: not attached: Refused/)
      .and.match(/model.bin: not attached: .*not UTF-8/)
      .and.match(/huge.log: not attached: .*over 32 MB/)
      .and.include('gone.txt: not attached: there is no such file');
    expect(code).to.equal(0);
  });

  it('may be read outside the workspace, that path alone, and never written', async () => {
    const there = scratch({
      'a.log': 'typed-file',
      'b.log': 'neighbour',
      'c.log': 'linked',
      'docs/d.md': 'in-folder',
    });
    const user = await chatUser();
    const settings = join(user.env.MOSS_CONFIG_DIR, 'private.txt');
    mkdirSync(user.env.MOSS_CONFIG_DIR, { recursive: true });
    for (const path of [settings, join(user.home, 'own.txt')]) writeFileSync(path, 'private-text');
    symlinkSync(join(there, 'c.log'), join(user.workspace, 'link.txt'));
    symlinkSync(join(there, 'b.log'), join(there, 'docs/out.md'));
    const reads = ['a.log', 'docs/d.md', 'b.log', 'c.log', 'docs/out.md'].map((name) => join(there, name));
    user.model.script.push(
      ...[...reads, settings, join(user.home, 'own.txt')].map((path) => call('read_file', { path })),
      call('write_file', { path: join(there, 'docs/new.md'), content: 'x' }),
      'Done.',
    );
    await user.ask(`Read ${there}/a.log and ${there}/docs, @link.txt, @${settings} and ${user.home}.`);
    const [file, inFolder, ...refused] = user.results();
    expect({ file, inFolder }).to.eql({ file: '1\ttyped-file', inFolder: '1\tin-folder' });
    expect(refused.map((text) => text.slice(0, 8))).to.eql(Array(6).fill('Refused:'));
    expect(firstMessage(user)).not.to.match(/linked|private-text|typed-file/);
    expect(existsSync(join(there, 'docs/new.md'))).to.equal(false);
  });

  it("goes with a goal's first attempt, and may still be read in its second", async () => {
    const spec = join(scratch({ 'spec.txt': 'the-spec' }), 'spec.txt');
    const write = call('write_file', { path: 'done', content: '' });
    const user = await chatUser(['Not yet.', call('read_file', { path: spec }), write, 'Done.']);
    const { code } = await user.moss(['goal', `follow @${spec}`, '--accept', 'test -e done']);
    expect(firstMessage(user)).to.include('the-spec');
    expect({ code, read: user.results()[0] }).to.eql({ code: 0, read: '1\tthe-spec' });
  });
});
