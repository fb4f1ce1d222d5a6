// Follows docs/first-check.md: saves each file that it shows, types each `$` command, and compares the output.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect } from 'chai';
import { call, startModel } from '../support/model.ts';
import { MOSS, newUser, ROOT } from '../support/moss.ts';
import { needs } from '../support/programs.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { startSshd } from '../support/sshd.ts';

const PAGE = readFileSync(join(ROOT, 'docs/first-check.md'), 'utf8');

/** A file's name is in its first line. `sh` blocks, which install moss and name a real board, are not run. */
const STEPS = [...PAGE.matchAll(/^```(console|js|yaml)\n([^]*?)^```/gm)].flatMap(([, kind, text]): any[] =>
  kind === 'console'
    ? text
        .split(/^\$ /m)
        .slice(1)
        .map((typed) => ({ command: typed.split('\n')[0], shown: typed.replace(/.*\n/, '') }))
    : [{ files: { [/^\S+ (\S+)/.exec(text)![1]]: text } }],
);

const LOOP = 'for (;;) {\n  const start = performance.now();\n';
const CALIBRATE = 'const black = await calibrate();\n';
const SCRIPT = [
  call('read_file', { path: 'app/camera.mjs' }),
  call('edit_file', {
    path: 'app/camera.mjs',
    old_string: `${LOOP}  ${CALIBRATE}`,
    new_string: CALIBRATE + LOOP,
  }),
  'The black level does not change, so it is now taken once, before the loop.',
];

/**
 * `--new` runs the camera twice to choose bounds, and a third time to try them. Here the first two runs are slow, so that
 * the bounds leave room for a machine that stands still in the third.
 */
const SLOW_AT_FIRST = `
  const { appendFileSync, statSync } = require('node:fs');
  if (process.argv[1]?.endsWith('camera.mjs')) {
    appendFileSync(__filename + '.runs', '.');
    if (statSync(__filename + '.runs').size <= 2)
      setInterval(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 150), 1);
  }`;

/** Without what differs between runs: the login, ids, numbers, sparklines and the widths of columns. */
const steady = (text: string) =>
  text
    .replaceAll(/(?<=\()\S+@/g, 'USER@')
    .replaceAll(/\b(\d{8}-\d{6}-[\da-f]{6}|[\da-f]{12,})\b/g, 'ID')
    .replaceAll(/\d+m \d+s|[\d.]+s\b/g, 'TIME')
    .replaceAll(/\d+(\.\d+)*/g, 'N')
    .replaceAll(/(?<=workload) .*[▁-█].*/g, '')
    .replaceAll(/ +/g, ' ')
    .replaceAll(/ $/gm, '');

/** `…` stands for any lines, or inside a line for any words. */
function fits(shown: string, printed: string) {
  const pattern = steady(shown)
    .replaceAll(/[$()*+.?[\\\]^{|}]/g, '\\$&')
    .replaceAll(/^…\n/gm, '(?:.*\n)*?')
    .replaceAll('…', '.*');
  return new RegExp(`^${pattern}$`).test(steady(printed));
}

async function type(command: string, cwd: string, env: NodeJS.ProcessEnv) {
  const shell = spawn('sh', ['-c', `${command} 2>&1`], { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] });
  const [chunks, [code]] = await Promise.all([shell.stdout.toArray(), once(shell, 'close')]);
  return { code, printed: Buffer.concat(chunks).toString() };
}

describe('the page "A first check"', () => {
  let board;
  before(async function () {
    needs(this, 'sshd');
    const preload = join(scratch({ 'slow.cjs': SLOW_AT_FIRST }), 'slow.cjs');
    board = await startSshd({ env: { NODE_OPTIONS: `--require=${preload}` } });
  });
  after(() => board?.stop());

  it('lets figures vary, but no word and no line that is not marked as left out', () => {
    expect(fits('…\nPASS  8.1 fps\n', 'measuring\nPASS 12 fps\n')).to.equal(true);
    expect(fits('…\nPASS  8.1 fps\n', 'measuring\nFAIL 8.1 fps\n')).to.equal(false);
    expect(fits('PASS  8.1 fps\n', 'measuring\nPASS 8.1 fps\n')).to.equal(false);
  });

  it('shows what each of its commands prints', async function () {
    this.timeout(300_000);
    const model = await startModel(SCRIPT);
    const user = newUser({}, model.env);
    writeFiles(user.home, { '.ssh/id_ed25519': board.key.private });
    const bin = scratch({ moss: `#!/bin/sh\nexec "${process.execPath}" "${MOSS}" "$@"\n` });
    const env = { ...user.env, PATH: bin + delimiter + user.env.PATH, BOARD: board.address };
    for (const { files, command, shown } of STEPS) {
      if (files) {
        writeFiles(user.workspace, files);
        continue;
      }
      const { code, printed } = await type(command, user.workspace, env);
      expect(fits(shown, printed), `The page shows:\n${shown}\n${command} printed:\n${printed}`).to.equal(
        true,
      );
      expect(code, command).to.equal(/^FAIL/m.test(shown) ? 1 : 0);
    }
    expect(model.script, 'steps that the goal did not reach').to.eql([]);
    expect(model.review.requests).to.have.length(1);
  });
});
