import * as z from 'zod';
import { cmdWord } from '../../../shared/text.ts';
import { shellWord } from '../../../shared/text.ts';
import { defineTool, type Tool, type ToolContext } from '../../conversation/tool.ts';
import { execEffect, ShellSession, timeoutSeconds } from './session.ts';
import { jobTools } from './jobs.ts';
import { findProjectCommands } from '../../workspace/project.ts';

const COMMAND_SECONDS = 120;
const CHECK_SECONDS = 600;

function execTool(session: ShellSession): Tool {
  const shell = process.platform === 'win32' ? 'cmd' : 'bash';
  return defineTool({
    name: 'exec',
    description: `Run a ${shell} command in the workspace, in a fresh shell. timeout is in seconds (${COMMAND_SECONDS}). For servers, use job_start.`,
    input: z.object({ command: z.string().min(1), timeout: timeoutSeconds }),
    effects: async ({ command }, context) => [await execEffect(command, context)],
    run: ({ command, timeout = COMMAND_SECONDS }, context) => session.run(command, context, timeout),
    close: () => session.close(),
  });
}

function testCommand(args: string[], { workspace }: ToolContext): string {
  const { test } = findProjectCommands(workspace);
  if (test === undefined) throw new Error('Found no test command in this project. Run its tests with exec.');
  // npm keeps options for itself unless they follow `--`.
  const separator = args.length > 0 && test.startsWith('npm ') ? ['--'] : [];
  return [test, ...separator, ...args.map(process.platform === 'win32' ? cmdWord : shellWord)].join(' ');
}

function testTool(session: ShellSession): Tool {
  return defineTool({
    name: 'run_tests',
    description: "Run the project's own test command. args go to the test runner, to pick files or tests.",
    deferred: true,
    input: z.object({ args: z.array(z.string()).optional(), timeout: timeoutSeconds }),
    effects: async ({ args = [] }, context) => [await execEffect(testCommand(args, context), context)],
    async run({ args = [], timeout = CHECK_SECONDS }, context) {
      const command = testCommand(args, context);
      const result = await session.run(command, context, timeout);
      return { ...result, text: `$ ${command}\n${result.text}` };
    },
  });
}

const Diagnostic = z.enum(['typecheck', 'lint']);

function diagnosticCommands(
  only: z.infer<typeof Diagnostic> | undefined,
  { workspace }: ToolContext,
): string[] {
  const found = findProjectCommands(workspace);
  const kinds = only ? [only] : Diagnostic.options;
  const commands = kinds.flatMap((kind) => found[kind] ?? []);
  if (commands.length === 0)
    throw new Error(`Found no ${kinds.join(' or ')} command in this project. Run one with exec.`);
  return commands;
}

function diagnosticsTool(session: ShellSession): Tool {
  return defineTool({
    name: 'diagnostics',
    description: "Run the project's type checker and linter, and show their errors and warnings.",
    deferred: true,
    input: z.object({ only: Diagnostic.optional(), timeout: timeoutSeconds }),
    effects: ({ only }, context) =>
      Promise.all(diagnosticCommands(only, context).map((command) => execEffect(command, context))),
    async run({ only, timeout = CHECK_SECONDS }, context) {
      const results = [];
      for (const command of diagnosticCommands(only, context)) {
        results.push({ command, ...(await session.run(command, context, timeout)) });
      }
      const deciding = results.find(({ isError }) => isError) ?? results.at(-1);
      return { ...deciding, text: results.map(({ command, text }) => `$ ${command}\n${text}`).join('\n\n') };
    },
  });
}

/** `exec`, and deferred: background jobs, tests and diagnostics. Closing them ends all that they started. */
export function shellTools(): Tool[] {
  const session = new ShellSession();
  return [execTool(session), ...jobTools(session), testTool(session), diagnosticsTool(session)];
}
