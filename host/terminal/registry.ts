// Every slash command, in the order that /help lists them.
import type { CommandFile } from '../app/chat/session.ts';
import { agents, observe, stop } from './commands/agents.ts';
import { compact, context, todos } from './commands/context.ts';
import { devices } from './commands/devices.ts';
import { diff } from './commands/diff.ts';
import { copy, exportChat } from './commands/export.ts';
import { capabilities, hooks, markdownCommands, remember, rules, skills } from './commands/extensions.ts';
import { bell, exit, help } from './commands/help.ts';
import { init } from './commands/init.ts';
import { jobs } from './commands/jobs.ts';
import { check, developer, goal, review, ship } from './commands/judged.ts';
import { mcp } from './commands/mcp.ts';
import { mode, plan } from './commands/mode.ts';
import { model, style, thinking } from './commands/model.ts';
import { reply } from './commands/reply.ts';
import { clear, resume, retry, tangent } from './commands/resume.ts';
import { rewind } from './commands/rewind.ts';
import { runs } from './commands/runs.ts';
import { setup } from './commands/setup.ts';
import { status } from './commands/status.ts';
import { config, doctor, permissions, trust } from './commands/workspace.ts';
import type { SlashCommand } from './session.ts';

const BUILT_IN: SlashCommand[][] = [
  [goal, check, ship, devices, runs],
  [review, developer, agents, observe, stop, jobs, reply],
  [plan, mode, diff, rewind, retry],
  [resume, clear, tangent, compact, context, todos, exportChat, copy],
  [model, thinking, style, setup],
  [init, remember, rules, skills, hooks, mcp],
  [status, config, permissions, trust, capabilities, doctor],
  [bell, help, exit],
];

/** A file cannot take the name of a built-in command: a checkout's /check must not stand in for the real one. */
export function commandsFor(files: CommandFile[]): SlashCommand[] {
  const builtIn = BUILT_IN.flat();
  const taken = new Set(builtIn.flatMap(({ name, aliases = [] }) => [name, ...aliases]));
  // moss's own skill `review-change` would stand in every list beside /review.
  const twins = files.filter(({ name, file }) => file === undefined && taken.has(name.replace(/-.*/, '')));
  const added = markdownCommands(files)
    .filter(({ name }) => !taken.has(name))
    .map((command) => ({ ...command, isUnlisted: twins.some(({ name }) => name === command.name) }));
  return [...builtIn, ...added];
}
