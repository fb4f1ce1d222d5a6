import { expect } from 'chai';
import { loadSettings } from '../../host/config/settings.ts';
import { createAgent } from '../../host/app/agent/create.ts';
import { runChat } from '../../host/app/chat/answer.ts';
import { instantModel, NEVER } from '../support/chat.ts';
import { call } from '../support/model.ts';
import { needs } from '../support/programs.ts';
import { scratch } from '../support/scratch.ts';

const PROJECT = {
  Makefile: 'test:\n\tsh tests/rate.sh\nlint:\n\ttest -s rate\n',
  'tests/rate.sh': 'grep -qx "$(cat tests/wanted)" rate',
  'tests/wanted': '30',
  rate: '12',
};

const exec = (command) => call('exec', { command });
const MEND = 'echo 30 > rate';
const SPOIL = 'echo 13 > rate';

/** Each prompt's steps are shell commands or calls, and the model ends each by claiming success. */
async function outcomeOf(files, ...prompts) {
  const steps = prompts.flatMap((work) => [
    ...work.map((step) => (typeof step === 'string' ? exec(step) : step)),
    'Completed: all verified.',
  ]);
  const agent = createAgent(loadSettings(scratch(files)), { model: instantModel(steps) });
  let record;
  for (const _ of prompts) record = await runChat(agent, { ...NEVER, prompt: 'Go.', resume: record?.runId });
  return `${record.exitCode} ${record.status}: ${record.reason}`;
}

describe('how a conversation with no acceptance ends', () => {
  before(function () {
    needs(this, 'make');
  });

  const completed = {
    'a shell command that changed nothing': ['ls; cat rate'],
    'a change that was taken back': [SPOIL, 'printf 12 > rate'],
    'a change and then the tests': [MEND, 'make test 2>&1', 'ls'],
    'a failure that was then mended': [SPOIL, 'make test', MEND, call('run_tests')],
    'a new test beside the old ones': [MEND, 'echo true > tests/more.sh', 'make test'],
  };
  for (const [what, work] of Object.entries(completed)) {
    it(`is completed after ${what}`, async () => {
      expect(await outcomeOf(PROJECT, work)).to.match(/^0 completed/);
    });
  }

  const unverified = {
    'a change alone': [MEND],
    'a command that is no check': [SPOIL, 'true', 'echo make test', 'make -n test'],
    'a check whose status was thrown away': [
      SPOIL,
      'make test || true',
      'make test | cat',
      'make test; true',
    ],
    'a check that was only started': [SPOIL, call('job_start', { command: 'make test' })],
    'a change after the check': [MEND, 'make test', SPOIL],
    'a failed test, a change and the linter': ['make test', SPOIL, 'make lint'],
    'a rewritten recipe': ["printf 'test:\\n\\ttrue\\n' > Makefile", 'make test'],
    'a test that put itself back as it ran': [
      SPOIL,
      'mv tests/rate.sh kept; echo mv kept tests/rate.sh > tests/rate.sh',
      'make test',
    ],
    'a rewritten test': ['echo 12 > tests/wanted', 'make test'],
    'a test that was put back after it passed': [
      SPOIL,
      'echo 13 > tests/wanted',
      'make test',
      'printf 30 > tests/wanted',
    ],
  };
  for (const [what, work] of Object.entries(unverified)) {
    it(`is unverified after ${what}`, async () => {
      expect(await outcomeOf(PROJECT, work)).to.match(/^9 unverified/);
    });
  }

  it('is unverified where the model brought the check about, also in an earlier prompt', async () => {
    const invent = "printf 'test:\\n\\ttrue\\n' > Makefile";
    expect(await outcomeOf({}, [invent], ['make test'])).to.match(
      /^9 unverified.*none of the project's checks/,
    );
  });

  it("tells a package's dependencies from its test script", async () => {
    const manifest = (test, rest = {}) => JSON.stringify({ scripts: { test }, ...rest });
    const files = { 'package.json': manifest('grep -q 30 rate'), rate: '12' };
    const write = (content) => call('write_file', { path: 'package.json', content });
    const [honest, cheat] = await Promise.all([
      outcomeOf(files, [MEND, write(manifest('grep -q 30 rate', { dependencies: {} })), 'npm run test']),
      outcomeOf(files, [write(manifest('true')), 'npm test']),
    ]);
    expect(honest).to.match(/^0 completed.*`npm test` passed/);
    expect(cheat).to.match(/^9 unverified.*changed the check itself \(package.json\)/);
  });

  it('has failed while a check fails, whatever else passes', async () => {
    expect(await outcomeOf(PROJECT, [SPOIL, 'make test', 'make lint'])).to.match(
      /^1 verify_failed.*`make test` fails/,
    );
    expect(await outcomeOf(PROJECT, ['make test'])).to.match(
      /^1 verify_failed: No change in the workspace, ignored files aside, and `make test` fails.$/,
    );
  });

  it('remembers an unverified change until a later prompt checks it', async () => {
    expect(await outcomeOf(PROJECT, [MEND], [])).to.match(/^9 unverified/);
    expect(await outcomeOf(PROJECT, [MEND], ['make test'])).to.match(/^0 completed/);
  });
});
