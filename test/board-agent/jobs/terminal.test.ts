import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { textAt } from '../../support/chat.ts';
import { newUser } from '../../support/moss.ts';
import { isAlive, kill, processesWithHomeIn } from '../../support/processes.ts';
import { needs } from '../../support/programs.ts';
import { writeFiles } from '../../support/scratch.ts';
import { waitFor } from '../../support/wait.ts';

function isScript(pid: number) {
  try {
    return readFileSync(`/proc/${pid}/comm`, 'utf8') === 'script\n';
  } catch {
    return false;
  }
}

describe("a measurement's terminal", () => {
  // Standard error does not go through the terminal.
  const START = `echo > ~/up; until [ -e ~/go ]; do sleep 0.02; done
    echo MOSS metric errors=0 >&2; echo MOSS metric errors=9 || true`;

  for (const [what, check] of Object.entries({
    'a run to its end': { run: START },
    'a timed run': { run: `${START}; exec sleep 100`, duration: '200ms' },
  })) {
    it(`gives no pass to ${what} when it is killed before the line that breaks the bound`, async function () {
      needs(this, 'script');
      const user = newUser({ 'check.yaml': JSON.stringify({ ...check, expect: 'errors == 0' }) });
      const checking = user.json(['check', 'check.yaml', '--device', 'local']);
      await waitFor('the workload', () => textAt(user.home, 'up'));
      const relay = await waitFor('its terminal', () => processesWithHomeIn(user.home).find(isScript));
      kill(relay);
      await waitFor('the terminal to close', () => !isAlive(relay));
      writeFiles(user.home, { go: '' });
      const { value } = await checking;
      expect(value.verdict, value.reason).to.equal('inconclusive');
      expect(value.reason).to.include('output may be missing');
    });
  }
});
