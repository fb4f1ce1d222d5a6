// Makes the set that stored.test.ts opens. Run it once for each release, with that release's binary:
//
//   npx tsx test/stored/make.ts PATH/dist/moss.js COMMIT
//
// A set is never made again: it stands for what is on users' disks.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { initRepository } from '../support/git.ts';
import { shell, write } from '../support/goal.ts';
import { call } from '../support/model.ts';
import { removeScratch, writeFiles } from '../support/scratch.ts';
import { waitFor } from '../support/wait.ts';
import { openDesk } from './desk.ts';

const [binary, name] = process.argv.slice(2);
const desk = await openDesk(resolve(binary));
const { ok, json, model, workspace, home } = desk;
const ids: Record<string, string> = {};

const check = (bound) => `name: camera
deploy: camera
build: echo built >> builds.txt
run: sh camera.sh
expect: ["latency.max < ${bound}ms"]
capture: [shot.txt]
`;
writeFiles(workspace, {
  'camera/camera.sh': 'echo pixels > shot.txt\nfor ms in 10 12 14; do echo MOSS metric latency=$ms; done\n',
  'camera.yaml': check(40),
  'tight.yaml': check(11),
  'service/version.txt': 'one\n',
  'accept.sh': '#!/bin/sh\ngrep -qx right "$1"\n',
  'notes.txt': 'mine\n',
  'plan.json': JSON.stringify({
    name: 'two steps',
    steps: [
      { id: 'first', task: 'Write first.txt.', accept: './accept.sh first.txt' },
      { id: 'second', task: 'Write second.txt.', dependsOn: ['first'], accept: './accept.sh second.txt' },
    ],
  }),
  '.moss/config.json': JSON.stringify({ version: 1, permissions: { allow: ['exec(make *)'] } }),
});

// Settings, trust, devices and memory.
await ok('trust', '--yes');
await ok('config', 'set', 'profiles.lab.model', 'lab-model');
await ok('permissions', 'add', 'deny', 'exec(shutdown *)');
await ok('device', 'add', 'rdk-01', 'sunrise@127.0.0.1:1', '--kind=rdk', '--label=site=lab', '--no-connect');
await ok('remember', 'The camera is /dev/video8');
await ok('remember', '--user', '请用中文回答');

// Checks, and what they leave on the board.
ids.passed = (await json(0, 'check', 'camera.yaml', '--device=local')).runId;
ids.failed = (await json(1, 'check', 'tight.yaml', '--device=local')).runId;
await ok('device', 'exec', 'local', '--', 'echo hello from a job');
ids.job = (await json(0, 'device', 'jobs', 'local')).jobs.at(-1).id;
const deploy = ['device', 'deploy', 'local', 'service', '--name=service', '--health=test -s version.txt'];
await ok(...deploy);
writeFiles(workspace, { 'service/version.txt': 'two\n' });
await ok(...deploy);

// Goals.
model.script.push(write('goal.txt', 'wrong\n'), 'Done.', write('goal.txt', 'right\n'), 'Mended.');
const goal = ['goal', 'Write goal.txt.', '--accept=./accept.sh goal.txt'];
ids.goal = (await json(0, ...goal, '--check=camera.yaml', '--device=local')).runId;
model.script.push(write('first.txt', 'right\n'), 'Done.', write('second.txt', 'right\n'), 'Done.');
ids.workflow = (await json(0, 'goal', '--workflow=plan.json')).runId;
model.script.push(write('half.txt', 'half\n'), { fault: 'hang' });
const asked = model.requests.length;
const cut = desk.moss('goal', 'Write late.txt.', '--accept=./accept.sh late.txt');
await waitFor('the second request', () => model.requests.length === asked + 2);
ids.interrupted = (await json(0, 'runs', '--status=running')).runs[0].runId;
const owner = readFileSync(join(workspace, '.moss/runs', ids.interrupted, 'owner.1'), 'utf8');
process.kill(Number.parseInt(owner), 'SIGKILL');
await cut;

// A conversation of two prompts, each with a checkpoint.
model.script.push(write('story.txt', 'chapter one\n'), 'I began the story.');
await desk.exits(9, '-p', 'Begin a story.');
model.script.push(shell('echo chapter two >> story.txt; rm notes.txt'), 'I added a chapter.');
await desk.exits(9, '-p', '--continue', 'Add a chapter.');
ids.conversation = (await json(0, 'runs', '--kind=chat')).runs[0].runId;

// A review with a finding.
initRepository(workspace);
writeFiles(workspace, { 'service/main.c': 'int main() { return *(int *)0; }\n' });
const finding = {
  severity: 'important',
  file: 'service/main.c',
  line: 1,
  message: 'It reads a null pointer.',
};
model.script.push(call('submit_review', { summary: 'One fault.', findings: [finding] }));
await desk.exits(1, 'review');
ids.review = (await json(0, 'runs', '--kind=review')).runs[0].runId;

// A detached check that has ended on the board, and that nobody has collected.
ids.detached = (await json(0, 'check', 'camera.yaml', '--device=local', '--detach')).runId;
await waitFor('the detached check', async () =>
  (await json(0, 'device', 'jobs', 'local')).jobs.every(({ state }) => state !== 'running'),
);
await ok('device', 'stop', 'local');

// The agent's program is large, and each moss brings its own.
for (const path of ['.moss-agent/agents', '.cache'])
  rmSync(join(home, path), { recursive: true, force: true });
rmSync(join(workspace, '.git/hooks'), { recursive: true, force: true });
writeFileSync(join(desk.root, 'ids.json'), JSON.stringify(ids));

// An archive, because git keeps no empty folder, mode or time. No time is left ahead of anyone's clock.
const archive = join(import.meta.dirname, 'fixtures', `${name}.tar.gz`);
if (existsSync(archive)) throw new Error(`${archive} exists.`);
const flags = [
  '--sort=name',
  '--owner=0',
  '--group=0',
  '--numeric-owner',
  '--mtime=2025-01-01',
  '--clamp-mtime',
];
execFileSync('tar', ['-czf', archive, ...flags, '-C', desk.root, 'home', 'robot', 'ids.json']);
removeScratch();
