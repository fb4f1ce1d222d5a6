// Memories in a store of your own, here one JSON file for each robot:
//   node memory.mjs rover-7 remember "The left camera is /dev/video2."
//   node memory.mjs rover-7 ask "Which device is the left camera?"
// `ask` uses the model that `moss setup` chose.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { openAgent } from 'moss-edge';

class RobotNotes {
  constructor(robot) {
    this.file = `${robot}.notes.json`;
  }

  // All that moss needs. It is read again for each prompt.
  async list() {
    return existsSync(this.file) ? JSON.parse(await readFile(this.file, 'utf8')) : [];
  }

  // moss never writes to the store: that is your program's part.
  async add(text) {
    await writeFile(this.file, JSON.stringify([...(await this.list()), { id: randomUUID(), text }]));
  }
}

const [robot, action, text] = process.argv.slice(2);
const memory = new RobotNotes(robot);

if (text && action === 'remember') {
  await memory.add(text);
} else if (text && action === 'ask') {
  const agent = await openAgent({ memory, readOnly: true });
  const { answer, reason, exitCode } = await agent.chat(text);
  console.log(answer || reason);
  process.exitCode = exitCode;
} else {
  console.error('Usage: node memory.mjs ROBOT remember|ask TEXT');
  process.exitCode = 2;
}
