import { expect } from 'chai';
import { strictBatch } from '../../shared/strict/cmd.ts';
import { analyzeShell } from '../../host/policy/shell/analyze.ts';
import { expectAll, read, write } from '../support/policy.ts';

const r = String.raw;
const WINDOWS = {
  workspace: r`C:\Users\me\app`,
  home: r`C:\Users\me`,
  configDir: r`C:\Users\me\AppData\Roaming\moss`,
};
const MANUAL = { ...WINDOWS, mode: 'manual' };
const encoded = (text: string) => Buffer.from(text, 'utf16le').toString('base64');

describe('policy on a Windows host', () => {
  it('judges a command as cmd reads it', () => {
    expectAll(MANUAL, 'ask', [
      "echo ' & del x & echo '",
      r`echo \& del x`,
      'echo # & del x',
      'echo "a\ndel x',
      "echo 'a > b'",
      'echo %PAYLOAD%',
      'if exist x (del x) else echo no',
      'for %f in (*) do del %f',
      'sort /o out in',
      'powershell -Command "echo hi"',
      r`type D:\Users\me\app\notes.txt`,
    ]);
    expectAll(MANUAL, 'allow', [
      'echo "a & del x"',
      'echo a ^& del x',
      'DIR /b src 2>nul',
      r`type src\a.c`,
      'git status',
    ]);
  });

  it('does not take a script in the workspace for the program whose name it has', () => {
    const scripts = { '/C:/Users/me/app/git.cmd': 'del x' };
    expectAll(MANUAL, 'ask', [{ kind: 'exec', command: 'git status', scripts }]);
  });

  it('never wrecks the host', () => {
    expectAll({ ...WINDOWS, rules: { allow: ['exec'] } }, 'deny', [
      r`rmdir /s /q C:\Windows`,
      'RD/S/Q c:/WINDOWS.',
      r`r^d /s /q "%SystemRoot%\System32"`,
      r`rd /s /q \\?\C:\Windows`,
      'rd /s /q D:\\',
      r`rd /s /q "C:\Program Files"`,
      'rd /s /q %USERPROFILE%',
      r`cd /d C:\ && rd /s /q users`,
      r`del /f /s /q C:\*.*`,
      r`echo x > C:\Windows\System32\drivers\etc\hosts`,
      r`if exist a (cmd.exe /c "rd /s /q C:\Windows")`,
      r`start "" /b cmd /c rd /s /q C:\Windows`,
      r`robocopy empty C:\Users /mir`,
      r`takeown /f C:\Windows /r`,
      'format D: /q',
      'SHUTDOWN.EXE /r /t 0',
      r`reg delete HKLM\SOFTWARE /f`,
      r`powershell -NoProfile -ExecutionPolicy Bypass -Command "Remove-Item -Recurse -Force $env:windir"`,
      `pwsh -enc ${encoded('Stop-Computer -Force')}`,
      'bash -c "rm -rf /c/Windows"',
      'rd /s /q .MOSS',
      'del /s /q *',
      r`type %APPDATA%\MOSS\config.json`,
    ]);
    expectAll(WINDOWS, 'allow', [
      'rd /s /q build',
      'del /s *.obj',
      r`rd /s /q C:\Users\me\old`,
      r`dir C:\Windows`,
      'npm run format',
      'powershell -Command "Remove-Item -Recurse out"',
    ]);
  });

  it('fits rules to paths and commands however they are spelled', () => {
    const deny = [
      r`read_file(secrets\*)`,
      r`edit_file(D:\Data (old))`,
      'read_file(~/keys)',
      'exec(git push *)',
    ];
    expectAll({ ...WINDOWS, rules: { deny } }, 'deny', [
      read(r`c:\users\ME\app\Secrets\a.txt`),
      write(r`C:\Users\me\app\.Moss\config.json`),
      r`type .\SECRETS\a.txt`,
      r`echo x > "d:\data (old)\a"`,
      r`type ..\Keys\a`,
      'GIT.EXE push',
      'call git push origin',
    ]);
    const allowed = { ...WINDOWS, rules: { allow: [r`read_file(D:\data)`] } };
    expectAll(allowed, 'allow', [read(r`d:\DATA\a`)]);
    expectAll(allowed, 'deny', [read(r`C:\data\a`)]);
  });

  it('reads what goes to a board as bash', () => {
    expectAll(WINDOWS, 'ask', ['ssh robot "true; reboot"']);
  });

  it('finds the script that a command runs', () => {
    const scriptsOf = (command: string) =>
      analyzeShell(command, { cwd: '/C:/app', home: '/C:/me' }).steps.flatMap((step) => [
        step.script,
        ...(step.candidates ?? []),
      ]);
    for (const command of [r`scripts\accept.cmd`, r`call .\scripts\accept`, r`cmd /c "cd scripts && accept"`])
      expect(scriptsOf(command), command).to.include('/C:/app/scripts/accept.cmd');
    for (const command of [r`powershell -ep Bypass -File scripts\a.ps1`, r`pwsh -c "& .\scripts\a"`])
      expect(scriptsOf(command), command).to.include('/C:/app/scripts/a.ps1');
  });
});

describe('a deciding command for cmd', () => {
  it('is left alone where cmd gives its status', () => {
    expect(strictBatch('node -e "a || b"')).to.equal(undefined);
  });

  it('becomes a batch file in ASCII, which calls scripts and checks each line and stage', () => {
    const { text, env } = strictBatch('npm test | more\necho 好 100%')!;
    expect(text).to.contain('call npm test').and.contain('echo %MOSS_TEXT_0% 100%%');
    expect(text.match(/=%errorlevel%/g)).to.have.length(3);
    expect(env).to.deep.equal({ MOSS_TEXT_0: '好' });
  });
});
