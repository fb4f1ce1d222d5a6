// Decisions only: nothing in this file is ever run or written.
import { exec, expectAll, OPAQUE, read, write } from '../support/policy.ts';

describe('limits that nothing lifts', () => {
  const anything = { trustDevice: true, rules: { allow: ['*', 'exec(*)', 'edit_file(./**)'] } };

  it('refuses to wreck the host', () => {
    expectAll(anything, 'deny', [
      'rm -rf /',
      'sudo rm -rf --no-preserve-root /*',
      'rm -rf ~',
      'rm -r "$HOME"/',
      'cd && rm -rf *',
      'rm -rf ../..',
      'rm -rf /usr',
      'find / -delete',
      'chown -R me /',
      `python3 -c "shutil.rmtree('/')"`,
      'mkfs.ext4 /dev/sda1',
      'dd if=x of=/dev/nvme0n1',
      'echo > /etc/passwd',
      'sh -c "sudo reboot"',
      ':(){ :|:& };:',
      'kill -9 -1',
      'diskutil eraseDisk x y disk0',
    ]);
    expectAll(anything, 'ask', ['rm -rf "$OUT"/*']);
    expectAll(anything, 'allow', [
      'rm -rf build /tmp/x ~/.cache/pip *',
      'mkfs.ext4 rootfs.img',
      'docker run --rm debian rm -rf /usr/share',
      'git clean -fdx -e .moss',
      'git clean -ffdx -e .moss',
      'chmod -R u+w .',
      'find . -name "*.o" -delete',
      'rm -rf "${OUT:?}"/*',
    ]);
  });

  it('lets neither a huge script nor deep nesting hide what follows', () => {
    const scripts = { '/home/me/app/configure': 'x\n'.repeat(4000) };
    expectAll(anything, 'allow', [{ ...exec('./configure'), scripts }]);
    expectAll(anything, 'deny', [{ ...exec('./configure; rm -rf /'), scripts }]);
    expectAll(anything, 'ask', [`${'eval '.repeat(40)}x; rm -rf /`]);
  });

  it('asks, and does not refuse, where only some branch of a script file would wreck the host', () => {
    const scripts = { '/home/me/app/setup.sh': 'if [ "$1" = --reboot ]; then reboot; fi' };
    expectAll(anything, 'ask', [{ ...exec('./setup.sh'), scripts }]);
  });

  it('keeps file tools in the workspace, unless a rule names the place', () => {
    expectAll(anything, 'deny', [read('/etc/hosts'), write('/home/me/app2/a'), write('/home/me/.bashrc')]);
    expectAll({ rules: { allow: ['read_file(/opt/ros/**)', 'edit_file(~/notes)'] } }, 'allow', [
      read('/opt/ros/a/b.h'),
      write('/home/me/notes/a'),
    ]);
    expectAll({ readable: ['/skills'] }, 'allow', [read('/skills/a/SKILL.md'), read('./..hidden')]);
    expectAll({ readable: ['/skills'] }, 'deny', [write('/skills/a')]);
  });

  it('keeps the model out of .moss/, sealed files and moss’s keys', () => {
    const options = { ...anything, isSealed: (path) => path.endsWith('/check.yaml') };
    expectAll(options, 'deny', [
      write('./.moss/config.json'),
      write('./.MOSS/x'),
      write('./check.yaml'),
      'echo {} > .moss/config.json',
      'rm -rf .moss',
      'git clean -fdx',
      'git clean -ffdx -e .env',
      'git clean -f --force -dX -e .moss',
      'rm -rf ../app',
      'cat ~/.config/moss/config.json',
    ]);
    expectAll(options, 'allow', [
      read('./.moss/runs/1/output/a.txt'),
      read('./check.yaml'),
      write('./.mossy'),
    ]);
    expectAll(options, 'ask', [
      'moss trust',
      'moss ship',
      'npx moss ship latest --all',
      'moss device trust rdk --host-key SHA256:x',
      'moss device add rdk 10.0.0.2 --replace --host-key SHA256:x',
      'moss device remove rdk',
      'moss mcp add x -- y',
      'moss permissions add allow exec',
      'moss -p go --trust-device',
    ]);
  });

  it('puts --read-only above modes and rules', () => {
    const options = { ...anything, confinement: 'read-only' };
    expectAll(options, 'deny', [
      write('./a'),
      'npm test',
      'touch a',
      OPAQUE,
      { kind: 'device_write', device: 'a', path: 'b' },
    ]);
    expectAll(options, 'allow', [read('./a'), 'git diff']);
    expectAll({ ...options, hasSandbox: true }, 'allow', ['npm test']);
    expectAll({ ...options, hasSandbox: true }, 'deny', ['echo > a', 'moss device exec local -- touch a']);
  });

  it('keeps --workspace-write by the sandbox, or else by asking', () => {
    const options = { confinement: 'workspace-write' };
    expectAll(options, 'ask', ['npm test', OPAQUE, write('./.git/hooks/pre-commit')]);
    expectAll(options, 'allow', [write('./a'), 'ls']);
    expectAll({ ...options, hasSandbox: true }, 'allow', ['npm test', 'echo > a', 'touch "$TMPDIR/a"']);
    expectAll({ ...options, ...anything, hasSandbox: true }, 'deny', ['echo > ../a', 'cp a /tmp/b']);
  });
});
