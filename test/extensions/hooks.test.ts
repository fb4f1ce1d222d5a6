import { expect } from 'chai';
import { loadSettings } from '../../host/config/settings.ts';
import { Run } from '../../host/ledger/run.ts';
import { createAgent } from '../../host/app/agent/create.ts';
import { chatUser, instantModel, NEVER } from '../support/chat.ts';
import { hooked, on, RECORD, recorded, say, sayOwn, touch, write } from '../support/extensions.ts';
import { call } from '../support/model.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { waitFor } from '../support/wait.ts';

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
    // The reviewer is a child run, so its one call fires the tool events and no others.
    const [review, work] = [true, false].map((is) =>
      seen.filter((one) => (one.tool_name === 'submit_review') === is),
    );
    expect(names(review)).to.eql(['PreToolUse', 'PostToolUse']);
    expect(names(work)).to.eql(['SessionStart', 'UserPromptSubmit', 'Stop', ...events.slice(2)]);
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
