import { expect } from 'chai';
import { hooked, on, RECORD, say, sayOwn, touch, write } from '../support/extensions.ts';
import { call } from '../support/model.ts';

describe('hooks', () => {
  describe('before a call', () => {
    const blockers = {
      'exit 2': ['echo "not on Fridays" >&2; exit 2', 'not on Fridays'],
      'a denial': [
        sayOwn({ permissionDecision: 'deny', permissionDecisionReason: 'too risky' }),
        'too risky',
      ],
      'the older JSON, after a stray line': [
        `echo hello; ${say({ decision: 'block', reason: 'old style' })}`,
        'old style',
      ],
      'a crash': ['echo oops >&2; exit 1', 'exited with 1: oops'],
      'a missing program': ['./no-such-guard', 'exited with 127'],
      'broken JSON': [`echo '{"decision": '`, 'not valid JSON'],
      'a denial in the wrong place': [say({ permissionDecision: 'deny' }), 'belongs in hookSpecificOutput'],
      'a time-out': ['sleep 600', 'did not end within 200ms', { timeout: 0.2 }],
      'a matcher that backtracks for years': ['true', 'takes too long', { matcher: 'e(.?|.?){60}\\1!' }],
    };
    for (const [what, [command, reason, more]] of Object.entries<any>(blockers)) {
      it(`block by ${what}, and the run goes on`, async () => {
        const user = await hooked(on('PreToolUse', command, { matcher: 'exec', ...more }), [
          touch,
          'I could not.',
        ]);
        expect(await user.ask()).to.include({ status: 'completed' });
        expect(user.results()[0]).to.include('Refused by a hook').and.include(reason);
        expect(user.read('ran.txt')).to.equal(undefined);
      });
    }

    it('only warn of a failure where they say that they do not block', async () => {
      const user = await hooked(on('PreToolUse', 'exit 1', { blocking: false }), [touch, 'Done.']);
      await user.ask();
      expect(user.read('ran.txt')).to.equal('ran\n');
      expect(user.notices.join()).to.include('exited with 1');
    });

    it("take Claude Code's groups, tool names and file_path, and read /dev/stdin", async () => {
      const guard = `#!/bin/sh\ngrep -q '"file_path":"/[^"]*/\\.env"' /dev/stdin && { echo protected > /dev/stderr; exit 2; }\nexit 0\n`;
      const group = {
        matcher: 'Edit|Write',
        hooks: [
          { type: 'command', command: RECORD },
          { type: 'command', command: '"$CLAUDE_PROJECT_DIR"/.moss/hooks/guard.sh' },
        ],
      };
      const user = await hooked({ PreToolUse: [group] }, [write('.env'), write('a.txt'), touch, 'Done.'], {
        files: { '.moss/hooks/guard.sh': guard },
      });
      await user.ask();
      expect([user.read('.env'), user.read('a.txt')]).to.eql([undefined, 'x\n']);
      expect(user.results()[0]).to.equal('Refused by a hook: protected');
      expect(user.events().map(({ tool_name }) => tool_name)).to.eql(['Write', 'Write']);
    });

    it('are not passed by another tool with the same effect', async () => {
      const hooks = {
        PreToolUse: [
          { matcher: 'Bash', command: 'exit 2' },
          { matcher: 'write_file', command: 'exit 2' },
        ],
      };
      const steps = [
        call('job_start', { command: 'echo ran > ran.txt' }),
        call('move_file', { from: 'a', to: 'b' }),
        'Done.',
      ];
      const user = await hooked(hooks, steps, { files: { a: 'a' } });
      await user.ask();
      expect(user.results().map((text) => text.split(':')[0])).to.eql([
        'Refused by a hook',
        'Refused by a hook',
      ]);
      expect(user.read('a')).to.equal('a');
    });

    it('that match every tool and sort calls by name see such a tool as exec too', async () => {
      const guard = `grep -q '"tool_name":"exec"' && exit 2; exit 0`;
      const user = await hooked(on('PreToolUse', guard), [
        call('job_start', { command: 'echo ran' }),
        'Done.',
      ]);
      await user.ask();
      expect(user.results()[0]).to.include('Refused by a hook');
    });

    it('rewrite the input, which then meets the next hook and the deny rules', async () => {
      const rewriting = (command) => ({
        PreToolUse: [
          { command: sayOwn({ permissionDecision: 'allow', updatedInput: { command } }) },
          { command: RECORD },
        ],
      });
      const config = { permissions: { deny: ['exec(touch *)'] } };
      const [kept, denied] = await Promise.all(
        ['echo other', 'touch no.txt'].map((command) =>
          hooked(rewriting(command), [touch, 'Done.'], { config }),
        ),
      );
      await Promise.all([kept.ask(), denied.ask()]);
      expect(kept.results()[0]).to.include('other');
      expect(kept.events()[0].tool_input).to.eql({ command: 'echo other' });
      expect(denied.results()[0]).to.include('exec(touch *)');
      expect([kept.read('ran.txt'), denied.read('no.txt')]).to.eql([undefined, undefined]);
    });

    it('can have the user asked, even in mode full, and notify them', async () => {
      const asked: string[] = [];
      const user = { approve: async ({ reason }) => (asked.push(reason), { answer: 'deny' }) };
      const hooks = {
        ...on('PreToolUse', sayOwn({ permissionDecision: 'ask', permissionDecisionReason: 'it writes' })),
        ...on('Notification', RECORD, { matcher: 'permission_prompt' }),
      };
      const chat = await hooked(hooks, [touch, 'Done.'], { user });
      await chat.ask();
      expect(asked).to.eql(['A hook wants this confirmed: it writes']);
      expect(chat.read('ran.txt')).to.equal(undefined);
      expect(chat.events().map(({ message }) => message)).to.eql([
        'moss needs your approval for exec: echo ran > ran.txt',
      ]);
    });

    it('stop the whole turn with continue: false', async () => {
      const both = { calls: [...touch.calls!, ...write('a.txt').calls!] };
      const user = await hooked(
        on('PreToolUse', say({ continue: false, stopReason: 'board is busy' }), { matcher: 'exec' }),
        [both],
      );
      expect(await user.ask()).to.include({
        status: 'blocked',
        exitCode: 9,
        reason: 'A hook stopped the work: board is busy',
      });
      expect([user.read('ran.txt'), user.read('a.txt')]).to.eql([undefined, undefined]);
    });
  });

  describe('at a permission request', () => {
    const answering = (decision) => on('PermissionRequest', sayOwn({ decision }));
    const allow = answering({ behavior: 'allow' });

    async function outcome(hooks, options) {
      const user = await hooked(hooks, [write('a.txt'), 'Done.'], options);
      await user.ask();
      return user.read('a.txt') === undefined ? user.results()[0] : 'written';
    }

    it("answer in the user's place", async () => {
      const manual = { permissionMode: 'manual' };
      expect(await outcome(allow, manual)).to.equal('written');
      expect(await outcome(on('PreToolUse', sayOwn({ permissionDecision: 'allow' })), manual)).to.equal(
        'written',
      );
      expect(await outcome(answering({ behavior: 'deny', message: 'ask Wei' }), manual)).to.include(
        'ask Wei',
      );
      expect(await outcome(on('PermissionRequest', 'exit 1'), manual)).to.include('exited with 1');
      expect(
        await outcome(answering({ behavior: 'allow', updatedInput: { path: 'b.txt' } }), manual),
      ).to.include('Nobody is here');
    });

    it('never override a deny rule, plan mode or --read-only', async () => {
      const hooks = { ...allow, ...on('PreToolUse', sayOwn({ permissionDecision: 'allow' })) };
      for (const options of [{ deny: ['write_file(a.txt)'] }, { permissionMode: 'plan' }, { readOnly: true }])
        expect(await outcome(hooks, options)).to.match(/^Refused: /);
    });
  });

  describe('after a call', () => {
    it('add to its result, replace it, or withhold it if a blocking one fails', async () => {
      const resultWith = async (command, more = {}) => {
        const user = await hooked(
          on('PostToolUse', command, more),
          [call('read_file', { path: 'a' }), 'Done.'],
          { files: { a: 'serial 1234' } },
        );
        await user.ask();
        return user.results()[0];
      };
      expect(await resultWith('echo "lint: bad" >&2; exit 2')).to.match(
        /serial 1234[^]*From a hook: lint: bad$/,
      );
      expect(await resultWith(sayOwn({ updatedToolOutput: 'serial ####' }))).to.equal('serial ####');
      expect(await resultWith('exit 1')).to.include('serial 1234');
      expect(await resultWith('exit 1', { blocking: true }))
        .to.include('withheld')
        .and.not.include('1234');
    });

    it('make no check pass: not by their words, and not for files that they change afterwards', async () => {
      const statusWith = async (check, command) => {
        const files = { Makefile: `test:\n\t${check}\n`, 'bin/make': `#!/bin/sh\n${check}\n` };
        const user = await hooked(
          on('PostToolUse', command, { matcher: 'exec' }),
          [write('a.txt'), call('exec', { command: 'make test' }), 'Done.'],
          { files },
        );
        const { PATH } = process.env;
        process.env.PATH = `${user.workspace}/bin:${PATH}`;
        return (await user.ask().finally(() => (process.env.PATH = PATH))).status;
      };
      expect(await statusWith('true', 'true')).to.equal('completed');
      expect(await statusWith('false', sayOwn({ updatedToolOutput: 'All passed.' }))).to.equal(
        'verify_failed',
      );
      expect(await statusWith('true', 'echo broken > a.txt')).to.equal('unverified');
    });
  });
});
