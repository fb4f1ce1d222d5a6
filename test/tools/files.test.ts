import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { fileTools } from '../../host/tools/files/tools.ts';
import { resolvePath } from '../../host/tools/files/path.ts';
import { replace } from '../../host/tools/files/replace.ts';
import { keepSecret } from '../../shared/secrets.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { toolCaller } from '../support/tool.ts';

function workspaceWith(files, allows?) {
  const dir = scratch(files);
  return {
    dir,
    call: toolCaller(fileTools(), dir, allows),
    read: (name) => readFileSync(join(dir, name), 'utf8'),
  };
}

describe('editing a file', () => {
  it('keeps its line endings, byte order mark and mode', async () => {
    const { dir, call, read } = workspaceWith({ '相机.py': '\ufeffa = 1\r\nb = 2\r\n' });
    chmodSync(join(dir, '相机.py'), 0o775);
    await call('edit_file', { path: '相机.py', old_string: 'a = 1\nb', new_string: 'a = $&\nc\nb' });
    expect(read('相机.py')).to.equal('\ufeffa = $&\r\nc\r\nb = 2\r\n');
    await call('apply_patch', {
      patch: '--- a/相机.py\n+++ b/相机.py\n@@ -1,2 +1,2 @@\n-a = $&\n+a = 3\n c\n',
    });
    expect(read('相机.py')).to.equal('\ufeffa = 3\r\nc\r\nb = 2\r\n');
    await call('write_file', { path: '相机.py', content: 'x\ny\n' });
    expect(read('相机.py')).to.equal('\ufeffx\r\ny\r\n');
    expect(statSync(join(dir, '相机.py')).mode & 0o777).to.equal(0o775);
    expect(readdirSync(dir)).to.deep.equal(['相机.py']);
  });

  it('touches no byte outside the replaced text, whatever the endings', () => {
    const text = fc.string({ unit: fc.constantFrom('a', '中', ' ', '\n', '\r\n', '\t') });
    fc.assert(
      fc.property(text, text, (head, tail) => {
        const edited = replace(`${head}<\r\n>${tail}`, { old_string: '<\n>', new_string: '(\n)' });
        expect(edited).to.equal(`${head}(\r\n)${tail}`);
      }),
    );
  });

  it('leaves each untouched line its own ending, with every tool', async () => {
    const before = '\ufeffa\r\nb\nc\r\nd\n';
    const calls = {
      edit_file: { path: 'f', old_string: 'a\nb\nc\nd', new_string: 'a\nB\nc\nd' },
      write_file: { path: 'f', content: 'a\nB\nc\nd\n' },
      apply_patch: { patch: '--- a/f\n+++ b/f\n@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n' },
    };
    for (const [name, input] of Object.entries(calls)) {
      const { call, read } = workspaceWith({ f: before });
      await call(name, input);
      expect(read('f'), name).to.equal(before.replace('b', 'B'));
    }
  });

  it('is refused when a placeholder stands for the text that would go', async () => {
    const { call, read } = workspaceWith({ f: 'one\ntwo\n' });
    await call('read_file', { path: 'f' });
    for (const line of [
      '// ... rest of the file unchanged ...',
      '  # … existing code …',
      '<!-- The rest of the page is the same -->',
      '// 其余代码保持不变',
    ]) {
      const { text } = await call('write_file', { path: 'f', content: `ONE\n${line}\n` });
      expect(text).to.include('in place of the text');
    }
    expect(read('f')).to.equal('one\ntwo\n');
    const honest = '# Wait for the rest of the frame.\ndef f(): ...\n...\n';
    await call('write_file', { path: 'f', content: honest });
    expect(read('f')).to.equal(honest);
  });

  it('is refused when it would drop lines that the model has not read', async () => {
    const before = Array.from({ length: 20 }, (_, index) => `line ${index};\n`).join('');
    const { call, read } = workspaceWith({ f: before });
    const write = async (path = 'f') => (await call('write_file', { path, content: 'mine' })).text;
    expect(await write()).to.include('not read');
    await call('read_file', { path: 'f', limit: 5 });
    await call('edit_file', { path: 'f', old_string: 'line 0;', new_string: 'first' });
    expect(await write()).to.include('not read');
    await call('read_file', { path: 'f', offset: 6 });
    await write();
    expect(read('f')).to.equal('mine');
    expect(await write(join(scratch({ f: 'no checkpoint holds this' }), 'f'))).to.include('not read');
  });

  it('replaces a short file unread only if it is small, and a checkpoint holds it', async () => {
    const workspace = scratch({ stub: 'pass\n', table: `[${'1,'.repeat(1000)}1]` });
    const write = (path, snapshot) =>
      toolCaller(fileTools(), workspace, undefined, [{ type: 'checkpoint', snapshot }])('write_file', {
        path,
        content: 'mine',
      });
    expect((await write('table', 'a1')).text).to.include('not read');
    expect((await write('stub', null)).text).to.include('not read');
    expect((await write('stub', 'a1')).text).to.equal('Changed stub.');
  });

  it('deletes by patch only what the patch shows', async () => {
    const { call, read } = workspaceWith({ f: 'one\ntwo\n' });
    await call('apply_patch', { patch: '--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-one\n' });
    expect(read('f')).to.equal('one\ntwo\n');
  });

  it('is refused when the text is missing or ambiguous', async () => {
    const { call, read } = workspaceWith({ f: 'x = 1\nx = 1\n' });
    const edit = { path: 'f', old_string: 'x = 1', new_string: 'y' };
    expect((await call('edit_file', edit)).text).to.include('2 times');
    expect((await call('edit_file', { ...edit, old_string: 'x=1' })).text).to.include(
      'different white space',
    );
    await call('edit_file', { ...edit, replace_all: true });
    expect(read('f')).to.equal('y\ny\n');
  });

  it('is refused when it changed since it was read, until it is read again', async () => {
    const { dir, call, read } = workspaceWith({ f: 'one' });
    await call('read_file', { path: 'f' });
    writeFiles(dir, { f: 'two' });
    expect((await call('write_file', { path: 'f', content: 'mine' })).text).to.include(
      'changed since you read it',
    );
    expect(read('f')).to.equal('two');
    await call('read_file', { path: 'f' });
    await call('write_file', { path: 'f', content: 'mine' });
    expect(read('f')).to.equal('mine');
  });

  it('is refused when it would garble another encoding or lose a secret', async () => {
    const gbk = Buffer.from([0x61, 0xd6, 0xd0]);
    keepSecret('sk-files-0123456789');
    const { dir, call, read } = workspaceWith({ gbk, '.env': 'KEY=sk-files-0123456789\n' });
    expect((await call('write_file', { path: 'gbk', content: 'b' })).text).to.include('garble');
    expect((await call('edit_file', { path: 'gbk', old_string: 'a', new_string: 'é' })).text).to.include(
      'not UTF-8',
    );
    expect(readFileSync(join(dir, 'gbk'))).to.deep.equal(gbk);
    await call('write_file', { path: '.env', content: 'KEY=[secret]\nA=1\n' });
    expect(read('.env')).to.equal('KEY=sk-files-0123456789\n');
    expect((await call('grep', { pattern: 'sk-files-0' })).text).to.equal('Nothing found.');
  });

  it('changes only ASCII in a file that is not UTF-8, and never the second byte of a character', async () => {
    // In GBK the first line is "# 相机 乗", and that last character ends in the byte of a backslash.
    const gbk = (slash) => Buffer.from(`# \xcf\xe0\xbb\xfa \x81\\\r\npath = "a${slash}b"\r\n`, 'latin1');
    const latin = (rate) => Buffer.from(`# caf\xe9ine\nrate = ${rate}\n`, 'latin1');
    const { dir, call } = workspaceWith({ gbk: gbk('\\'), latin: latin(1) });
    expect((await call('read_file', { path: 'gbk' })).text).to.match(/not UTF-8[^]*# 相机 乗\n/);
    expect((await call('read_file', { path: 'latin' })).text).to.match(/not UTF-8[^]*caf\ufffdine/);
    await call('edit_file', { path: 'gbk', old_string: '\\', new_string: '/', replace_all: true });
    await call('edit_file', { path: 'latin', old_string: '= 1', new_string: '= 2' });
    expect(readFileSync(join(dir, 'gbk'))).to.deep.equal(gbk('/'));
    expect(readFileSync(join(dir, 'latin'))).to.deep.equal(latin(2));
    expect((await call('grep', { pattern: '相机|path|rate', files_only: true })).text).to.equal('gbk\nlatin');
  });

  it("is forgiven a difference in white space, and keeps the file's own", () => {
    const edited = (text, old_string, new_string) => replace(text, { old_string, new_string });
    const python = 'def f():\r\n    if a:  \r\n        g("x, y")\r\n    end()\r\n';
    const more = python.replace('    end', '        h()\r\n    end');
    expect(edited(python, 'if a:\n    g("x,y")', 'if a:\n    g("x,y")\n    h()')).to.equal(more);
    expect(edited(python, '  if a:\n    g("x, y")\n', '  if a:\n    g("x, y")\n    h()\n')).to.equal(more);
    expect(edited(python, 'if a:\n        g("x, y")', 'if b:\n        g("x, y")')).to.equal(
      python.replace('a:  ', 'b:'),
    );
    expect(edited('\tif a:\n\t\tb\n', '    if a:\n        b', '    if a:\n        c')).to.equal(
      '\tif a:\n\t\tc\n',
    );
    expect(edited('f(x = 1)', 'x=1', 'x=2')).to.equal('f(x=2)');
    for (const [text, old, fresh] of [
      ['max = 10', 'x=1', 'x=2'],
      ['int x', 'intx', 'y'],
      ['    x = 1', 'x=1', 'if a:\n    x=1'],
      ['if a:\n    b\nc\n', 'if a:\n    b\n    c', 'if a:\n    b\n    d'],
    ])
      expect(() => edited(text, old, fresh), old).to.throw('not found');
  });

  it('makes all of several edits, or none', async () => {
    const { call, read } = workspaceWith({ a: '1', b: '2' });
    const edit = (path, old_string, new_string) => ({ path, old_string, new_string });
    const failed = await call('multi_edit', { edits: [edit('a', '1', 'x'), edit('b', '9', 'y')] });
    expect([failed.isError, read('a')]).to.deep.equal([true, '1']);
    await call('multi_edit', { edits: [edit('a', '1', 'x'), edit('a', 'x', 'z'), edit('b', '2', 'y')] });
    expect([read('a'), read('b')]).to.deep.equal(['z', 'y']);
  });

  it('creates and deletes by patch', async () => {
    const { dir, call, read } = workspaceWith({ old: 'gone\n' });
    const patch =
      '--- /dev/null\n+++ b/d/new\n@@ -0,0 +1 @@\n+hi\n--- a/old\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n';
    expect((await call('apply_patch', { patch })).text).to.equal('Created d/new, Deleted old.');
    expect([read('d/new'), existsSync(join(dir, 'old'))]).to.deep.equal(['hi\n', false]);
    expect((await call('apply_patch', { patch: 'just words' })).text).to.include('not a unified diff');
  });
});

describe('moving', () => {
  it('never overwrites, and answers for each file in a folder', async () => {
    const { call, read } = workspaceWith(
      { a: '1', b: '2', 'd/kept': '3' },
      ({ path }) => !path.endsWith('d/kept'),
    );
    expect((await call('move_file', { from: 'a', to: 'b' })).text).to.include('exists already');
    expect((await call('move_file', { from: 'd', to: 'e' })).text).to.include('Refused');
    await call('move_file', { from: 'a', to: 'new/a' });
    expect(read('new/a')).to.equal('1');
  });
});

describe('a path', () => {
  it('is judged by where it really leads, through a dangling link too', () => {
    const [dir, outside] = [scratch(), scratch()];
    symlinkSync(outside, join(dir, 'door'));
    symlinkSync(join(outside, 'missing'), join(dir, 'dangling'));
    expect(resolvePath(dir, 'door/a/b')).to.equal(join(outside, 'a/b'));
    expect(resolvePath(dir, 'dangling')).to.equal(join(outside, 'missing'));
  });
});

describe('reading', () => {
  it('gives a range, and says where to go on', async () => {
    const { call } = workspaceWith({ f: '\ufeffa\r\nb\r\nc\r\n' });
    const result = await call('read_file', { path: 'f', limit: 2 });
    expect(result.text).to.equal('1\ta\n2\tb\n[3 lines in all. Go on with offset 3.]');
    expect((await call('read_file', { path: 'f', offset: 3 })).text).to.equal('3\tc');
  });

  it('gives an image as an image, and refuses other binaries and pipes', async () => {
    const bytes = Buffer.from('\x89PNG\0', 'latin1');
    const { dir, call } = workspaceWith({ 'a.PNG': bytes, 'a.bin': bytes.subarray(2) });
    execFileSync('mkfifo', [join(dir, 'pipe')]);
    expect((await call('read_file', { path: 'a.PNG' })).images).to.deep.equal([
      { mediaType: 'image/png', base64: 'iVBORwA=' },
    ]);
    expect((await call('read_file', { path: 'a.bin' })).text).to.include('not UTF-8 text');
    expect((await call('read_file', { path: 'pipe' })).text).to.include('not a regular file');
  });
});

describe('searching', () => {
  const files = {
    '.gitignore': 'build/\n*.log\n',
    'src/a.py': 'one\nFPS = 30\nthree',
    'src/run.log': 'FPS',
    'build/b.py': 'FPS',
    'node_modules/x/c.py': 'FPS',
    private: 'FPS',
  };

  it('skips what git ignores, unless that folder is named', async () => {
    const { call } = workspaceWith(files);
    expect((await call('glob', { pattern: '*.py' })).text).to.equal('src/a.py');
    expect((await call('glob', { pattern: '*', path: 'src' })).text).to.equal('src/a.py');
    expect((await call('glob', { pattern: '*.py', path: 'build' })).text).to.equal('build/b.py');
    expect((await call('glob', { pattern: '*.py', path: 'node_modules' })).text).to.equal(
      'node_modules/x/c.py',
    );
    expect((await call('list_dir', { path: 'src' })).text).to.equal('a.py\nrun.log');
  });

  it('shows no file that may not be read', async () => {
    const { call } = workspaceWith(files, ({ path }) => !path.endsWith('private'));
    const result = await call('grep', { pattern: 'fps', ignore_case: true, context: 1 });
    expect(result.text).to.equal('src/a.py-1-one\nsrc/a.py:2:FPS = 30\nsrc/a.py-3-three');
  });

  it('gives up on a pattern that would never finish', async () => {
    const { call } = workspaceWith({ f: `${'a'.repeat(60)}!` });
    expect((await call('grep', { pattern: '^(a+)+\\1$' })).text).to.include('backtracks');
  });
});
