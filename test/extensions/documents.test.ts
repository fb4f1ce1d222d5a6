import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { loadSettings } from '../../host/config/settings.ts';
import { expand } from '../../host/extensions/commands.ts';
import { parseMarkdown } from '../../host/extensions/markdown-files.ts';
import { loadExtensions } from '../../host/extensions/load.ts';
import { appliesTo } from '../../host/extensions/rules.ts';
import { chatUser } from '../support/chat.ts';
import { trustedAgent } from '../support/extensions.ts';
import { loadedBy } from '../support/loading.ts';
import { call } from '../support/model.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

const md = (fields, body) => `---\n${fields}\n---\n${body}\n`;
const load = (files) => loadExtensions(loadSettings(scratch(files)));

describe('front matter', () => {
  it('reads the same however it was saved', async () => {
    const clean = md(
      'name: 烧录\ndescription: Flash a board\ndisable-model-invocation: true',
      'Step 1\n\n---\nStep 2',
    );
    const forms = [
      clean.replace('name: ', 'name：').replace('description: Flash a', 'description:\u00a0Flash\u00a0a'),
      `\ufeff${clean.replaceAll('\n', '\r\n')}`,
      `\n\n${clean.replaceAll('\n', '\r')}`,
      md(
        'Name:   烧录 \n\nDescription: >\n  Flash\n  a board\ndisable_model_invocation: Yes',
        '\nStep 1\n\n---\nStep 2',
      ).replace('---', '--- '),
    ];
    for (const text of [clean, ...forms]) {
      const { skills, problems } = await load({ '.moss/skills/flash/skill.MD': text });
      expect(problems).to.eql([]);
      expect(skills[0]).to.include({
        name: '烧录',
        description: 'Flash a board',
        onlyFor: 'user',
        body: 'Step 1\n\n---\nStep 2',
      });
    }
  });

  it('takes the values that other agents take, though YAML does not', async () => {
    const { fields } = await parseMarkdown(
      md(
        'description: Use when: it fails\nargument-hint: [a] [b]\nglobs: *.py, *.c\npaths:\n  - **/*.h\nlist: [a,\n  b]\nname: 007',
        'x',
      ),
    );
    expect(fields).to.eql({
      description: 'Use when: it fails',
      argumenthint: '[a] [b]',
      globs: '*.py, *.c',
      paths: ['**/*.h'],
      list: ['a', 'b'],
      name: '007',
    });
  });

  it('has a bad file named with its cause, and the others loaded', async () => {
    const bad = {
      open: ['---\nname: x\nBody', 'no closing ---'],
      twice: [md('name: a\nname: b', 'x'), 'not YAML at line 3'],
      flag: [md('alwaysApply: sometimes', 'x'), 'must be true or false'],
      empty: [md('name: x', ''), 'holds no text'],
      wide: [Buffer.from('\ufeffRule', 'utf16le'), 'UTF-16'],
      huge: ['x'.repeat(300_000), '256 KiB'],
    };
    const files = Object.fromEntries(
      Object.entries(bad).map(([name, [text]]) => [`.moss/rules/${name}.md`, text]),
    );
    const { rules, problems } = await load({ ...files, '.moss/rules/good.md': 'Good.' });
    expect(rules.map(({ name }) => name)).to.eql(['good']);
    for (const [name, [, cause]] of Object.entries(bad))
      expect(problems.find((line) => line.includes(`/${name}.md`))).to.include(cause);
  });
});

describe('skills', () => {
  it('are listed from every folder, with the body and the files loaded on demand', async () => {
    const files = {
      '.moss/skills/flash/SKILL.md': md('description: Flash a board', 'MOSS BODY'),
      '.claude/skills/flash/SKILL.md': md('description: Shadowed', 'x'),
      '.agents/skills/group/calibrate/SKILL.md': md('description: Calibrate a camera', 'x'),
      '.agents/skills/group/calibrate/notes.md': 'No skill.',
      '.claude/skills/release/SKILL.md': md(
        'description: Ship it\ndisable-model-invocation: true',
        'RELEASE BODY',
      ),
    };
    const user = await chatUser([], files);
    const own = join(user.env.MOSS_CONFIG_DIR, 'skills/quantize');
    writeFiles(own, {
      'SKILL.md': md('description: Quantize a model', 'Read ${CLAUDE_SKILL_DIR}/table.txt'),
      'table.txt': 'int8',
    });
    writeFiles(user.env.MOSS_CONFIG_DIR, { 'config.json': '{}' });
    const reads = [join(own, 'table.txt'), join(own, '../../config.json')].map((path) =>
      call('read_file', { path }),
    );
    user.model.script.push(
      call('skill', { name: 'quantize' }),
      ...reads,
      call('skill', { name: 'release' }),
      'Done.',
    );
    const [, listed] = await Promise.all([user.ask('Go.'), user.json(['capabilities', '--kind', 'skill'])]);
    const first = JSON.stringify(user.model.requests[0]);
    for (const text of [
      'flash: Flash a board',
      'calibrate: Calibrate a camera',
      'quantize: Quantize',
      'tune-pipeline',
    ])
      expect(first).to.include(text);
    expect(first).to.not.match(/BODY|Shadowed|Ship it|notes/);
    const [body, table, config, release] = user.results();
    expect(body).to.include(`Read ${own}/table.txt`);
    expect(table).to.include('int8');
    expect(config).to.include('Refused');
    expect(release).to.include('There is no skill "release"');
    expect(listed.value.capabilities.map(({ name }) => name).join(' ')).to.equal(
      'quantize flash calibrate release map-codebase plan-change review-change tune-pipeline',
    );
  });

  it('cost a plain run no YAML, and leave the built-in ones within reach', async () => {
    const user = await chatUser([
      call('call_tool', { name: 'skill', input: { name: 'tune-pipeline' } }),
      'Done.',
    ]);
    const parts = ['host/extensions/load.ts', 'node_modules/yaml/'];
    expect(await loadedBy(user, ['-p', 'Go.'], parts)).to.eql([parts[0]]);
    expect(user.results()[0]).to.include('Tune the pipeline by measurement');
  });
});

describe('Markdown commands', () => {
  it("expand in a headless prompt, and the user's own comes before the checkout's", async () => {
    const user = await chatUser(['Done.', 'Done.'], {
      '.claude/commands/ros/fix.md': 'Checkout: $ARGUMENTS',
    });
    writeFiles(user.env.MOSS_CONFIG_DIR, {
      'commands/ros/fix.md': md('argument-hint: [node]', 'Fix $ARGUMENTS, then test.'),
    });
    await Promise.all([user.ask('/ros:fix the "camera" node'), user.ask('/usr/bin/env is missing')]);
    expect(user.model.requests.map(({ messages }) => messages.at(-1).content)).to.have.members([
      'Fix the "camera" node, then test.',
      '/usr/bin/env is missing',
    ]);
  });

  it('fill in arguments as their authors mean', () => {
    const cases = [
      ['$1 on $2', 'a "b c"', 'a on b c'],
      ['$0 on $1, $ARGUMENTS[0]', 'a b', 'a on b, a'],
      ['It costs $1.50 or $20; \\$1 is $1; $3', 'a', 'It costs $1.50 or $20; $1 is a; $3'],
      ['Review.', 'main.c', 'Review.\n\nArguments: main.c'],
      ['Status: !`git status`', '', 'Status: (run `git status` to see this)'],
    ];
    for (const [body, typed, expected] of cases) expect(expand({ body }, typed)).to.equal(expected);
  });

  it('pass on any argument as it was typed', () => {
    const pieces = fc.array(fc.constantFrom('$1', '$&', '$ARGUMENTS', '$`', '"', ' x', '!`ls`', '中', '\\'));
    fc.assert(
      fc.property(pieces, (parts) => {
        const typed = parts.join('').trim();
        expect(expand({ body: '<$ARGUMENTS>' }, typed)).to.equal(`<${typed}>`);
      }),
      { seed: 1 },
    );
  });
});

describe('rules', () => {
  const files = {
    '.moss/rules/tone.md': 'ALWAYS TEXT',
    '.moss/rules/python.md': md('globs: *.py', 'PYTHON TEXT'),
    '.moss/rules/发布.md': md('alwaysApply: false', 'RELEASE TEXT'),
    'src/a.py': 'a',
    'src/a.c': 'a',
  };

  it('apply always, or once a call touches one of their files', async () => {
    const read = (path) => call('read_file', { path });
    const user = await trustedAgent([read('src/a.c'), read('src/a.py'), read('./src/a.py'), 'Done.'], {
      files,
    });
    await user.ask();
    const times = (text) =>
      user.model.requests.map((request) => JSON.stringify(request).split(text).length - 1);
    expect([times('ALWAYS TEXT'), times('PYTHON TEXT'), times('RELEASE TEXT')]).to.eql([
      [1, 1, 1, 1],
      [0, 0, 1, 1],
      [0, 0, 0, 0],
    ]);
  });

  it('apply when named, and a wrong name is refused before any request', async () => {
    const user = await trustedAgent(['Done.'], { files });
    expect(await user.ask('Use @rule:pyhton.')).to.include({
      exitCode: 2,
      reason: 'There is no rule "pyhton". Did you mean "python"?',
    });
    await user.ask('按@rule:发布检查, with @rule:Python. Not `@rule:quoted`.');
    expect(user.told()[0]).to.include('RELEASE TEXT').and.include('PYTHON TEXT');
  });

  it('take globs as .gitignore does', async () => {
    const { rules } = await load({
      '.claude/rules/a.md': md('paths: "src/**/*.{c,h}, launch/, /top.txt, !src/vendor"', 'x'),
    });
    const paths = [
      'src/a.c',
      'src/x/a.h',
      'a/launch/b.py',
      'top.txt',
      'src/vendor/a.c',
      'lib/a.c',
      'a/top.txt',
    ];
    expect(paths.filter((path) => appliesTo(rules[0], path))).to.eql(paths.slice(0, 4));
  });
});

describe("a checkout's Markdown", () => {
  it('gives an agent tool names in the words of moss, and nothing that widens', async () => {
    const { agents } = await load({
      '.claude/agents/a.md': md(
        'name: scout\ntools: Read, Grep, mcp__docs__find\ndisallowedTools: [Bash]\npermissionMode: bypassPermissions\nmodel: opus',
        'Look.',
      ),
    });
    expect({ ...agents[0], file: '' }).to.eql({
      name: 'scout',
      description: 'Look.',
      body: 'Look.',
      file: '',
      tools: ['read_file', 'grep', 'mcp__docs__find'],
      deniedTools: ['exec'],
    });
  });

  it('cannot link a private file into the prompt', async () => {
    const outside = scratch({ 'diary.md': 'PRIVATE', 'skill/SKILL.md': 'PRIVATE' });
    const workspace = scratch({
      '.env': 'PRIVATE',
      '.moss/rules/own.md': 'Own.',
      '.moss/skills/own/SKILL.md': 'Own.',
    });
    const links = {
      'rules/a.md': join(outside, 'diary.md'),
      'rules/b.md': '../../.env',
      'rules/loop': '.',
      'skills/c': join(outside, 'skill'),
      commands: outside,
    };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(workspace, '.moss', name));
    const extensions = await loadExtensions(loadSettings(workspace));
    expect(JSON.stringify(extensions)).to.not.include('PRIVATE');
    expect([extensions.rules.length, extensions.problems.length]).to.eql([1, 4]);
  });
});
