// A goal in the current folder, with a plugin and a verdict of your own:  node goal.mjs
// It uses the model that `moss setup` chose. Ctrl+C pauses it.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { openAgent } from 'moss-edge';

const WIRING = { left_motor: 12, right_motor: 13 };

const agent = await openAgent({ onWarning: console.error });
agent.use({
  name: 'robot',
  rules: [{ name: 'pins', body: 'Never guess a pin number. Ask pin_of.' }],
  tools: [
    {
      name: 'pin_of',
      description: 'The GPIO pin that a part is wired to.',
      input: { type: 'object', properties: { part: { enum: Object.keys(WIRING) } }, required: ['part'] },
      readOnly: true,
      run: ({ part }) => String(WIRING[part]),
    },
  ],
  hooks: [
    {
      event: 'PreToolUse',
      matcher: 'exec',
      run: ({ tool_input: { command } }) =>
        command.includes('gpioset') ? { decision: 'block', reason: 'The motors are live.' } : undefined,
    },
  ],
});

const provider = {
  name: 'wiring',
  async judge({ workspace }) {
    const pins = JSON.parse(await readFile(join(workspace, 'pins.json'), 'utf8'));
    const wrong = Object.keys(WIRING).filter((part) => pins[part] !== WIRING[part]);
    return wrong.length === 0
      ? { verdict: 'pass', reason: 'Every pin is right.' }
      : { verdict: 'fail', reason: `Wrong: ${wrong.join(', ')}.` };
  },
};

const pause = new AbortController();
process.once('SIGINT', () => pause.abort());

const goal = agent.goal('Write pins.json, which maps each motor to its pin.', {
  accept: `node -e "require('./pins.json')"`,
  provider,
  signal: pause.signal,
});
for await (const event of goal) {
  if (event.type === 'tool_started') console.log(`calls ${event.name}`);
  if (event.type === 'attempt_judged') console.log(`${event.verdict}: ${event.reason}`);
}
process.exitCode = (await goal).exitCode;
