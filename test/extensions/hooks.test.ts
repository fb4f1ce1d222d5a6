import { expect } from 'chai';
import { loadSettings } from '../../host/config/settings.ts';
import { Run } from '../../host/ledger/run.ts';
import { createAgent } from '../../host/sdk/agent.ts';
import { chatUser, instantModel, NEVER } from '../support/chat.ts';
import { RECORD, recorded, say, sayOwn, trustedAgent } from '../support/extensions.ts';
import { call } from '../support/model.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { waitFor } from '../support/wait.ts';

const touch = call('exec', { command: 'echo ran > ran.txt' });
const write = (path) => call('write_file', { path, content: 'x\n' });
const hooked = (hooks, steps, { config = {}, ...rest }: any = {}) =>
  trustedAgent(steps, { config: { hooks, ...config }, ...rest });
const on = (event, command, more = {}) => ({ [event]: [{ command, ...more }] });
const names = (events) => events.map((event) => event.hook_event_name);

describe('hooks', () => {
  it('run through the built binary, in order, and the session ones once for a whole goal', async () => {
    const events = [
      'SessionStart',
      'UserPromptSubmit',
      'PreToolUse',
      'PostToolUse',
      'Stop',
      'Verdict',
      'SessionEnd',
    ];
    const hooks = Object.fromEntries(events.map((event) => [event, [{ command: RECORD }]]));
    hooks.SessionStart.push({ command: 'echo "The board is rdk-07. Key: [$MOSS_API_KEY]"' });
    const user = await chatUser(['Done, surely.', write('done.txt'), 'Done.']);
    writeFiles(user.env.MOSS_CONFIG_DIR, { 'config.json': JSON.stringify({ hooks }) });
    const { value, all } = await user.json(['goal', 'make done.txt', '--accept', 'test -f done.txt']);
    expect(value.verdict, all).to.equal('pass');
    const seen = recorded(user.workspace);
    expect(names(seen)).to.eql(['SessionStart', 'UserPromptSubmit', 'Stop', ...events.slice(2)]);
    expect(seen[0]).to.include({ session_id: value.runId, cwd: user.workspace, source: 'startup' });
    expect(seen.at(-2)).to.deep.include({ verdict: 'pass', record: value });
    for (const { messages } of user.model.requests)
      expect(messages[0].content).to.include('The board is rdk-07. Key: []');
  });

  it('cannot change a verdict, of a goal that needs no model or of a check', async () => {
    const grant = `${RECORD}; touch done.txt; ${say({ decision: 'approve', verdict: 'pass' })}`;
    const hooks = {
      Verdict: [
        { matcher: 'fail', command: grant },
        { matcher: 'pass', command: `${RECORD}; echo no >&2; exit 2` },
      ],
    };
    const [failing, passing, checking] = await Promise.all([chatUser(['Done.']), chatUser(), chatUser()]);
    for (const { env } of [failing, passing, checking])
      writeFiles(env.MOSS_CONFIG_DIR, { 'config.json': JSON.stringify({ hooks }) });
    const results = await Promise.all([
      failing.json(['goal', 'x', '--accept', 'test -f done.txt', '--max-repairs', '0']),
      passing.json(['loop', '--until', 'test -d .', 'x']),
      checking.json([
        'check',
        '--run',
        'echo MOSS metric score=1',
        '--expect',
        'score > 2',
        '--device',
        'local',
      ]),
    ]);
    expect(results.map(({ code, value }) => [code, value.verdict])).to.eql([
      [1, 'fail'],
      [0, 'pass'],
      [1, 'fail'],
    ]);
    const verdicts = [failing, passing, checking].map(({ workspace }) =>
      recorded(workspace).map(({ verdict }) => verdict),
    );
    expect(verdicts).to.eql([['fail'], ['pass'], ['fail']]);
    expect(results[1].stderr).to.include('A Verdict hook, which cannot block, said: no');
  });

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

  it('block, rewrite or add to a prompt', async () => {
    const blocked = await hooked(on('UserPromptSubmit', 'echo "holds a password" >&2; exit 2'), []);
    expect(await blocked.ask()).to.include({
      status: 'blocked',
      reason: 'A hook blocked the prompt: holds a password',
    });
    expect(blocked.model.requests).to.eql([]);
    const hooks = {
      UserPromptSubmit: [{ command: sayOwn({ updatedPrompt: 'Walk.' }) }, { command: 'echo Branch: main' }],
    };
    const changed = await hooked(hooks, ['Done.']);
    await changed.ask('Run.');
    expect(changed.told()).to.eql(['Walk.\n\nFrom a hook: Branch: main']);
  });

  it('keep the model going at a stop, and end the run as blocked if they are never content', async () => {
    const hooks = {
      Stop: [{ command: RECORD }, { command: 'test -f a.txt || { echo "write a.txt" >&2; exit 2; }' }],
    };
    const heeding = await hooked(hooks, ['Done.', write('a.txt'), 'Now done.']);
    await heeding.ask();
    expect(heeding.told()[1]).to.include('write a.txt');
    expect(heeding.events().map((event) => [event.stop_hook_active, event.last_assistant_message])).to.eql([
      [false, 'Done.'],
      [true, 'Now done.'],
    ]);
    const stubborn = await hooked(on('Stop', 'exit 2'), Array(9).fill('Done.'));
    expect(await stubborn.ask()).to.include({ status: 'blocked', exitCode: 9, turns: 6 });
  });

  it('see a compaction, and can block it', async () => {
    const hooks = {
      PreCompact: [{ command: RECORD }, { command: 'test -f allowed || exit 2' }],
      ...on('PostCompact', RECORD),
      ...on('SessionStart', 'echo Reminder', { matcher: 'compact' }),
    };
    const user = await hooked(hooks, ['Hello.', 'The summary.', 'Done.']);
    const run = Run.start(user.workspace, { kind: 'chat', goal: 'x' });
    const conversation = await user.agent.converse({ run });
    await conversation.send('Hi.', NEVER);
    expect(await conversation.compact(NEVER.signal).catch(String)).to.include(
      'A hook blocked the compaction',
    );
    writeFiles(user.workspace, { allowed: '' });
    await conversation.compact(NEVER.signal, 'the camera');
    await conversation.send('On.', NEVER);
    run.close();
    expect(user.events()[1]).to.include({ trigger: 'manual', custom_instructions: 'the camera' });
    expect(user.events()[2]).to.include({ hook_event_name: 'PostCompact', compact_summary: 'The summary.' });
    expect(user.told().at(-1)).to.equal('From a hook: Reminder');
  });

  it("guard a child run's calls too, and give it SubagentStop in place of the session's events", async () => {
    const all = ['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'Stop', 'SubagentStop', 'SessionEnd'];
    const user = await hooked(Object.fromEntries(all.map((event) => [event, [{ command: RECORD }]])), [
      touch,
      'Done.',
    ]);
    const run = Run.start(user.workspace, { kind: 'chat', goal: 'x', parentId: 'parent' });
    await (await user.agent.converse({ run })).send('Go.', NEVER);
    run.close();
    await user.agent.attend!(run)();
    expect(names(user.events())).to.eql(['PreToolUse', 'SubagentStop']);
  });

  it('stop at an interrupt, which leaves the call not run', async () => {
    const user = await hooked(on('PreToolUse', 'touch .moss/started; sleep 600'), [touch]);
    const interrupt = new AbortController();
    const asking = user.ask('Go.', { signal: interrupt.signal });
    await waitFor('the hook', () => user.read('.moss/started') !== undefined);
    interrupt.abort();
    expect(await asking).to.include({ status: 'interrupted' });
    expect(user.read('ran.txt')).to.equal(undefined);
  });

  it('stop moss if they are mistyped, and are named if moss lacks what they need', async () => {
    const refusal = (hooks) =>
      hooked(hooks, []).then(
        () => undefined,
        (error) => `${error.exitCode} ${error.message}`,
      );
    expect(await refusal(on('PreTooUse', 'x'))).to.match(/^3 .*config\.json.*Did you mean "PreToolUse"/);
    expect(await refusal(on('PreToolUse', 'x', { macher: 'exec' }))).to.include('Did you mean "matcher"');
    expect(await refusal(on('PreToolUse', 'x', { matcher: 'exec(' }))).to.include('regular expression');
    expect(await refusal(on('Stop', 'x', { timeout: 'soon' }))).to.include('timeout');
    const hooks = {
      TeammateIdle: [{ command: 'x' }],
      pretooluse: [
        {
          hooks: [
            { type: 'prompt', prompt: 'x' },
            { command: 'x', if: 'Bash(git *)' },
            { command: 'kept', timeout: '2m' },
          ],
        },
      ],
    };
    const { hooks: kept, problems } = await (await hooked(hooks, [])).agent.extensions();
    expect(kept).to.have.length(1);
    expect(kept[0]).to.include({ event: 'PreToolUse', command: 'kept', timeoutMs: 120_000 });
    expect(problems.join('\n')).to.match(/no such event[^]*type "prompt"[^]*"if"/);
  });

  it("can be a program's own functions, which fail closed in the same way", async () => {
    const model = instantModel([touch, write('a.txt'), call('glob', { pattern: '*' }), 'Done.']);
    const workspace = scratch();
    const agent = createAgent(loadSettings(workspace), { model });
    agent.use({
      name: 'own',
      prompt: 'Be careful.',
      hooks: [
        {
          event: 'PreToolUse',
          matcher: 'exec',
          run: (input) => ({ decision: 'block', reason: String(input.tool_name) }),
        },
        { event: 'PreToolUse', matcher: 'write_file', run: () => Promise.reject(new Error('broken')) },
        { event: 'PreToolUse', matcher: 'glob', timeoutMs: 10, run: () => new Promise(() => {}) },
      ],
    });
    const run = Run.start(workspace, { kind: 'chat', goal: 'x' });
    await (await agent.converse({ run })).send('Go.', NEVER);
    run.close();
    const { system, messages } = model.requests.at(-1);
    expect(system).to.include('Be careful.');
    expect(
      messages
        .filter(({ isError }) => isError)
        .map(({ text }) => text)
        .join('\n'),
    ).to.match(/hook: exec\n.*broken\n.*within 10ms/);
  });
});
