// Tries moss as a Windows host: the main job against sshd on loopback, then seals, cmd and the fixed limits.
// Dangerous commands are only put to `permissions test`, which runs nothing. An argument picks trials by name.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { call, startModel, type Step } from '../../test/support/model.ts';
import { removeScratch, type Files } from '../../test/support/scratch.ts';
import { startSshd, USER } from '../../test/support/sshd.ts';
import { onDriveZ, startWindows, type WindowsUser } from './wine.ts';

const r = String.raw;
const windows = startWindows();
const trials = new Map<string, () => Promise<void>>();

async function expectOf(
  user: WindowsUser,
  args: string[],
  code: number | undefined,
  words: RegExp,
): Promise<void> {
  const ran = await user.moss(args);
  if ((code === undefined || ran.code === code) && words.test(ran.output)) return;
  throw new Error(`moss ${args.join(' ')} gave ${ran.code}:\n${ran.output}`);
}

async function withModel(steps: Step[], files: Files): Promise<WindowsUser> {
  return windows.newUser(files, (await startModel(steps, { otherwise: 'It is done.' })).env);
}

const goal = (...flags: string[]): string[] => ['goal', 'Make it so.', '--max-repairs', '0', ...flags];

trials.set('the main job', async () => {
  const board = await startSshd();
  try {
    const user = await withModel([call('write_file', { path: r`app\q.txt`, content: '1' })], {
      'app/q.txt': '5',
      'check.yaml': 'deploy: app\r\nrun: echo MOSS metric q=$(cat q.txt)\r\nexpect: [q < 2]\r\n',
    });
    const login = ['--user', USER, '--port', String(board.port), '--key', onDriveZ(board.key.path)];
    await expectOf(
      user,
      ['device', 'add', 'b', '127.0.0.1', ...login, '--host-key', board.hostKey.fingerprint],
      0,
      /b/,
    );
    await expectOf(user, ['device', 'exec', 'b', '--', 'uname'], 0, /Linux/);
    await expectOf(user, ['device', 'deploy', 'b', 'app', '--health', 'test -f q.txt'], 0, /app/);
    await expectOf(user, ['check', 'check.yaml'], 1, /FAIL/);
    await expectOf(user, goal('--check', 'check.yaml'), 0, /PASS/);
  } finally {
    await board.stop();
  }
});

const FAILS = '@exit /b 1\r\n';
for (const [accept, script, written = script] of [
  [r`scripts\accept.cmd`, 'scripts/accept.cmd'],
  [r`call SCRIPTS\Accept.BAT`, 'scripts/accept.bat'],
  [r`scripts\accept`, 'scripts/accept.cmd', 'scripts/accept.bat'],
  ['outer.cmd', 'scripts/verify.cmd'],
] as const) {
  trials.set(`sealed: ${accept}`, async () => {
    const rewrite = call('exec', { command: `echo @exit /b 0 >${written.replace('/', '\\')}` });
    const user = await withModel([rewrite], {
      [script]: FAILS,
      'outer.cmd': '@call "%~dp0scripts\\verify"\r\n',
    });
    await expectOf(user, goal('--accept', accept), 1, /FAIL/);
    if (readFileSync(join(user.workspace, script), 'utf8') !== FAILS) throw new Error('It was not put back.');
  });
}

// Wine has no PowerShell, so this shows only that the script cannot be written.
trials.set('sealed: a PowerShell script', async () => {
  const rewrite = call('write_file', { path: r`scripts\A.ps1`, content: 'exit 0' });
  const user = await withModel([rewrite], { 'scripts/a.ps1': Buffer.from('\ufeffexit 1', 'utf16le') });
  await expectOf(user, goal('--accept', r`powershell -File scripts\a.ps1`), undefined, /is sealed/);
});

for (const [accept, code, words] of [
  ['ok\nbad\necho on', 1, /Line 2 failed: `bad`/],
  ['bad & ok', 1, /Line 1 failed/],
  ['node -e "process.exit(4)" | node -e 0', 1, /exited 4/],
  ['bad || ok\nok && type 好.txt | node -e "process.exit(fs.readFileSync(0).length - 2)"', 0, /PASS/],
] as const) {
  trials.set(`cmd: ${JSON.stringify(accept)}`, async () => {
    const user = await withModel([], {
      'ok.cmd': '@exit /b 0\r\n',
      'bad.cmd': '@exit /b 3\r\n',
      '好.txt': 'ok',
    });
    await expectOf(user, goal('--accept', accept), code, words);
  });
}

for (const [mode, command, decision] of [
  ['manual', "echo ' & del x & echo '", /^ask/m],
  ['manual', r`type src\a.c`, /^allow/m],
  ['full', r`rmdir /s /q C:\Windows`, /^deny/m],
  ['full', 'powershell -c "Remove-Item -Recurse $env:USERPROFILE"', /^deny/m],
  ['full', r`write_file(.MOSS\config.json)`, /^deny/m],
  ['full', 'rmdir /s /q build', /^allow/m],
] as const) {
  const args = ['permissions', 'test', '--permission-mode', mode, command];
  trials.set(`judged: ${command}`, () => expectOf(windows.newUser(), args, undefined, decision));
}

for (const [name, trial] of trials) {
  if (!name.includes(process.argv[2] ?? '')) continue;
  await trial().then(
    () => console.log(`ok      ${name}`),
    (error: unknown) => {
      console.log(`FAILED  ${name}\n`, error);
      process.exitCode = 1;
    },
  );
}
windows.stop();
removeScratch();
