import type { Command } from 'commander';
import { forwardPorts } from '../../../app/device/forward.ts';
import { deviceContext } from '../../boards/link.ts';
import { note, print } from '../../print.ts';

const EXAMPLES = `
Examples:
  moss device forward rdk-01 8000 8080    a web view and its WebSocket
  moss device forward rdk-01 9000:80      the board's port 80, as port 9000 here
  moss device forward rdk-01 0:8000       on any free port`;

export function define(command: Command): void {
  command
    .description("Reach a board's port on this machine's loopback, until Ctrl+C.")
    .argument('<id>', 'the device')
    .argument('<ports...>', 'PORT, or LOCAL:PORT')
    .addHelpText('after', EXAMPLES)
    .action((device: string, ports: string[]) =>
      forwardPorts(
        { device, ports },
        {
          ...deviceContext(),
          onReady(id, pairs) {
            for (const { local, remote } of pairs)
              print(`http://127.0.0.1:${local} leads to port ${remote} of ${id}.`);
            note('Press Ctrl+C to stop.', 'dim');
          },
        },
      ),
    );
}
