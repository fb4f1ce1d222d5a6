import { once } from 'node:events';
import { closeSync, openSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { destination, pino } from 'pino';
import type { Home } from './launch.ts';
import { createListener } from './listener.ts';
import { allRoutes } from './services.ts';

export async function serve({ folder, hash, socket }: Home, isDetached: boolean): Promise<void> {
  const log = pino(destination(join(folder, 'agent.log')));
  const context = { folder, hash, log, stayAwake: () => () => {} };
  rmSync(socket, { force: true });
  await once(createListener(allRoutes(context), context).listen(socket), 'listening');
  if (isDetached) {
    closeSync(2);
    openSync('/dev/null', 'w');
  }
}
