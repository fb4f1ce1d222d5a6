import { refuse } from '../../../shared/error.ts';
import { listServers } from '../../app/extensions/mcp.ts';
import { describeState, NO_SERVERS } from '../../view/mcp.ts';
import { attendCommand, showCommand } from '../cli.ts';
import type { Session, SlashCommand } from '../session.ts';
import { splitWords } from '../typed.ts';
import { definitions } from '../views/layout.ts';
import { inSession } from '../views/next.ts';

/** Only this process knows which of them are connected. */
function list(session: Session): void {
  const servers = listServers(session.settings);
  if (servers.length === 0) return session.say(inSession(NO_SERVERS));
  session.show(
    definitions(servers.map((server) => [server.name, `${describeState(server)}: ${server.target}`])),
  );
  for (const { name, problem, next } of servers) {
    if (problem !== undefined)
      session.say(`${name}: ${problem}${next ? `\nNext: ${inSession(next)}` : ''}`, 'yellow');
  }
}

export const mcp: SlashCommand = {
  name: 'mcp',
  usage: '[add NAME -- COMMAND | test NAME | login NAME | remove NAME]',
  summary: 'Show the MCP servers, or manage them',
  async run(session, text, signal) {
    const words = splitWords(text);
    const [action = 'list'] = words;
    if (action === 'list' && words.length < 2) return list(session);
    if (action === 'serve') refuse('That is for another agent to start, with its own input and output.');
    await (action === 'login' ? attendCommand : showCommand)(session, ['mcp', ...words], signal);
    if (action !== 'add' && action !== 'remove') return;
    await session.reload();
    await session.renewChats();
  },
};
