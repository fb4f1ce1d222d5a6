import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { chatUser } from '../support/chat.ts';
import { together } from '../support/checks.ts';
import { call } from '../support/model.ts';
import { MOSS, newUser } from '../support/moss.ts';

const WRITTEN = '<tool_call>{"name": "exec", "arguments": {"command": "touch made"}}</tool_call>';
const PASSES = ['check', '--device', 'local', '--run', 'echo MOSS metric q=1', '--expect', 'q < 2'];

async function ontoFullDisk(user, args) {
  const full = openSync('/dev/full', 'w');
  const options = { cwd: user.workspace, env: user.env };
  const child = spawn(process.execPath, [MOSS, ...args], { ...options, stdio: ['ignore', full, 'pipe'] });
  closeSync(full);
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, 'close')]);
  return { code, messages: stderr.match(/^moss: |^\s+at /gm) };
}

describe('closing lines and exit codes', () => {
  together({
    async 'name a command that may have changed ignored files'() {
      const steps = [call('exec', { command: 'ls out' }), call('exec', { command: 'rm -r out' }), 'Done.'];
      const user = await chatUser(steps, { '.gitignore': 'out/\n', 'out/a': 'a' });
      expect((await user.ask('Tidy.')).lastLine).to.equal(
        'Completed: No change in the workspace, ignored files aside. The model ran `rm -r out`.',
      );
    },

    async 'name what was written and left running on a board'() {
      const user = await chatUser([
        () =>
          call('call_tool', {
            name: 'device_file_write',
            input: { path: join(user.home, 'cam.conf'), content: 'a' },
          }),
        call('call_tool', { name: 'device_job_start', input: { command: 'timeout 1 ./daemon', keep: true } }),
        'Done.',
      ]);
      const { lastLine } = await user.ask('Set it up.', '--device', 'local');
      expect(lastLine).to.match(
        /aside\. On local the model wrote \S+cam\.conf, started `timeout 1 \.\/daemon` to keep running\.$/,
      );
    },

    async 'come only after the model was told that its written call did not run'() {
      const user = await chatUser([WRITTEN, call('exec', { command: 'touch made' }), 'Done.']);
      await user.ask('Make it.');
      expect(user.model.requests[1].messages.at(-1).content).to.include('nothing ran');
      expect(user.read('made')).to.equal('');
    },

    async 'are incomplete if the model only ever writes its calls'() {
      const { code, lastLine } = await (await chatUser([WRITTEN, WRITTEN, WRITTEN])).ask('Make it.');
      expect(code).to.equal(9);
      expect(lastLine).to.match(/^Incomplete: The model wrote its tool call as text/);
    },

    async 'call a file the whole output only if it is'() {
      const user = await chatUser([
        call('exec', { command: 'seq 20000' }),
        call('exec', { command: 'seq 200000' }),
        'Done.',
      ]);
      await user.ask('Count.');
      const [whole, cut] = user.results();
      expect(
        readFileSync(/The whole output is in (\S+)\]/.exec(whole)[1], 'utf8').split('\n'),
      ).to.have.length(20_001);
      expect(cut).to.include('Not all of the output was kept').and.not.include('whole output');
    },

    async 'are neither PASS nor FAIL when the result cannot be written'() {
      const user = newUser();
      for (const args of [
        [...PASSES, '--json'],
        ['runs', 'export'],
      ]) {
        expect(await ontoFullDisk(user, args)).to.deep.equal({ code: 9, messages: ['moss: '] });
      }
      expect((await user.moss([...PASSES, '--html', '/dev/full'])).code).to.equal(9);
    },

    async 'are not FAIL after an exception that nothing catches'() {
      const thrower =
        "process.on('newListener', (name) => name === 'beforeExit' && Promise.reject(new Error('Odd.')));";
      const user = newUser({ 'throw.cjs': thrower }, { NODE_OPTIONS: '--require ./throw.cjs' });
      const { code, stderr } = await user.moss(['runs']);
      expect(code).to.equal(9);
      expect(stderr)
        .to.include('moss: Odd.')
        .and.not.match(/^\s+at /m);
    },
  });
});
