import { expect } from 'chai';
import { chatUser } from '../support/chat.ts';
import { call } from '../support/model.ts';
import { needs } from '../support/programs.ts';
import { atTerminal } from '../support/terminal.ts';

const write = (content) => call('write_file', { path: 'a.txt', content });

describe('a bare prompt at a terminal', () => {
  it('shows the diff and what "always" covers, and stops the run at Ctrl+C', async function () {
    needs(this, 'script');
    const user = await chatUser([
      write('one\n'),
      write('two\n'),
      call('exec', { command: 'touch b \x1b[1m' }),
      'Done.',
    ]);
    const { code, screen } = await atTerminal(
      user,
      ['Write it.', '--permission-mode', 'manual'],
      [
        ['Allow?', 'a\n'],
        ['Allow?', '\x03'],
      ],
    );
    expect(screen).to.match(
      /\+one.*always allow edit_file\(.\/a.txt\).*touch b ␛\[1m.*Incomplete: Interrupted/s,
    );
    expect([code, user.read('a.txt'), user.read('b'), user.model.requests.length]).to.deep.equal([
      130,
      'two\n',
      undefined,
      3,
    ]);
  });
});
