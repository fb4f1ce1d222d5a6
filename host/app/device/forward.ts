// Makes a board's ports reachable on this machine's loopback, until the signal aborts.
import { refuse } from '../../../shared/error.ts';
import { Forwarder, parsePortPair, type PortPair } from '../../device/access/forward.ts';
import { isSameId, LOCAL } from '../../device/registry/device.ts';
import { type DeviceContext, watchOptions, withBoard } from './board.ts';

export interface ForwardContext extends DeviceContext {
  onReady: (device: string, pairs: PortPair[]) => void;
}

/** Each of `ports` is `PORT` or `LOCAL:PORT`. */
export async function forwardPorts(
  { device, ports }: { device: string; ports: string[] },
  context: ForwardContext,
): Promise<void> {
  const pairs = ports.map(parsePortPair);
  const circle = pairs.find(({ remote }) => pairs.some(({ local }) => local === remote));
  if (circle && isSameId(device, LOCAL)) {
    refuse(
      `Port ${circle.remote} of this machine would lead to itself.`,
      `moss device forward ${LOCAL} 0:${circle.remote}`,
    );
  }
  try {
    await withBoard(device, context, (board) =>
      new Forwarder(board, {
        ...watchOptions(board, context, 'The ports stay open'),
        onReady: (open) => context.onReady(board.id, open),
        onRefused: (port) => context.warn?.(`Nothing listens on port ${port} of ${board.id}'s loopback.`),
      }).run(pairs),
    );
  } catch (error) {
    if (!context.signal?.aborted) throw error;
  }
}
