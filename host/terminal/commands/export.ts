// Taking the conversation elsewhere.
import { spawnSync } from 'node:child_process';
import { refuse } from '../../../shared/error.ts';
import { childEnvironment } from '../../../shared/secrets.ts';
import { harmless } from '../../../shared/text.ts';
import { writeChat } from '../../app/chat/saved.ts';
import type { SlashCommand } from '../session.ts';
import { splitWords } from '../typed.ts';

const CLIPBOARD_PATIENCE_MS = 2000;

export const exportChat: SlashCommand = {
  name: 'export',
  usage: '[FILE.md | FILE.json]',
  summary: 'Write the conversation to a file',
  run(session, text) {
    const { id } = session.chat?.run ?? refuse('There is no conversation to export yet.');
    const name = splitWords(text).join(' ') || `moss-${id}.md`;
    writeChat(session.workspace, id, name);
    session.say(`Wrote ${name}.`);
  },
};

/** Over SSH this machine's clipboard is not the user's. */
function clipboardProgram(): string[] {
  const { SSH_CONNECTION, WAYLAND_DISPLAY, DISPLAY } = process.env;
  if (SSH_CONNECTION) return [];
  if (process.platform === 'darwin') return ['pbcopy'];
  return WAYLAND_DISPLAY ? ['wl-copy'] : DISPLAY ? ['xclip', '-selection', 'clipboard'] : [];
}

function copyByProgram(input: string): boolean {
  const [program, ...args] = clipboardProgram();
  if (program === undefined) return false;
  const options = { input, env: childEnvironment(), timeout: CLIPBOARD_PATIENCE_MS };
  return spawnSync(program, args, { ...options, stdio: ['pipe', 'ignore', 'ignore'] }).status === 0;
}

export const copy: SlashCommand = {
  name: 'copy',
  summary: "Copy the model's last answer",
  isInstant: true,
  run(session) {
    const text = harmless(session.chat?.lastAnswer ?? refuse('The model has not answered yet.'));
    if (copyByProgram(text)) return session.say('Copied.');
    if (!process.stdout.isTTY) refuse('There is no clipboard without a terminal.', '/export');
    process.stdout.write(`\x1b]52;c;${Buffer.from(text).toString('base64')}\x07`);
    session.say("Sent to the terminal's clipboard, which needs OSC 52.");
  },
};
