// The one-time offer of D-Robotics' manuals to a user who has an RDK board.
import { join } from 'node:path';
import * as z from 'zod';
import { configDir } from '../../config/folder.ts';
import { readJsonFile, writeJsonFile } from '../../config/json-file.ts';
import { loadSettings } from '../../config/settings.ts';
import { declaredServers, isSameServer } from '../../extensions/mcp/declared.ts';
import { addServer } from './mcp-edit.ts';

const NAME = 'rdk-docs';
const PACKAGE = 'rdk-docs-mcp';
const ENTRY = { command: 'npx', args: ['-y', `${PACKAGE}@latest`] };
const COMMAND = [ENTRY.command, ...ENTRY.args].join(' ');
const OFFERS_FORMAT = { version: 1 };
const offersSchema = z.looseObject({ offered: z.array(z.string()) });

interface Asker {
  say(text: string): void;
  confirm(question: string): Promise<boolean>;
}

/** Call it where a person with such a board can answer. It downloads and starts nothing. */
export async function offerRdkDocs(workspace: string, asker: Asker): Promise<void> {
  const path = join(configDir(), 'offers.json');
  const { offered = [] } = readJsonFile(path, offersSchema, OFFERS_FORMAT) ?? {};
  if (offered.includes(NAME)) return;
  const isThere = declaredServers(loadSettings(workspace)).some(
    ({ name, written }) => isSameServer(name, NAME) || JSON.stringify(written).includes(PACKAGE),
  );
  if (isThere) return;
  // Stored first, so that leaving the question unanswered does not bring it back.
  writeJsonFile(path, { ...OFFERS_FORMAT, offered: [...offered, NAME] });
  asker.say(
    `You have an RDK board. With the MCP server ${NAME}, the model can search D-Robotics' manuals. When the model first needs it, \`${COMMAND}\` downloads it and runs it on this machine.`,
  );
  if (!(await asker.confirm(`Add ${NAME}?`))) {
    asker.say(`moss will not ask again. To add it later: moss mcp add ${NAME} -- ${COMMAND}`);
    return;
  }
  await addServer(workspace, 'user', NAME, ENTRY);
  asker.say(`Added ${NAME}. To try it: moss mcp test ${NAME}`);
}
