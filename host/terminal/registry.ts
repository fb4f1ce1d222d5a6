// Every slash command, in the order that /help lists them.
import type { Settings } from '../config/settings.ts';
import type { SlashCommand } from './command.ts';
import { compact, context, todos } from './commands/context.ts';
import { devices } from './commands/devices.ts';
import { diff } from './commands/diff.ts';
import { copy, exportChat } from './commands/export.ts';
import { check } from './commands/check.ts';
import { goal } from './commands/goal.ts';
import { bell, exit, help } from './commands/help.ts';
import { mode, plan } from './commands/mode.ts';
import { model, style, thinking } from './commands/model.ts';
import { clear, resume, retry, tangent } from './commands/resume.ts';
import { rewind } from './commands/rewind.ts';
import { runs } from './commands/runs.ts';
import { setup } from './commands/setup.ts';
import { capabilities, doctor, init, permissions, trust } from './commands/workspace.ts';

const BUILT_IN: SlashCommand[][] = [
  [goal, check, devices, runs],
  [plan, mode, diff, rewind, retry],
  [resume, clear, tangent, compact, context, todos, exportChat, copy],
  [model, thinking, style, setup],
  [init, permissions, trust, capabilities, doctor],
  [bell, help, exit],
];

export function commandsFor(_settings: Settings): SlashCommand[] {
  return BUILT_IN.flat();
}
