import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { expect } from 'chai';
import { listenFor, Silence } from '../../shared/silence.ts';
import { scratch } from '../support/scratch.ts';

describe('a silence', () => {
  it('is not found where input waited while this process stood still', async () => {
    const path = join(scratch(), 'socket');
    const server = createServer();
    await once(server.listen(path), 'listening');
    const speaker = connect(path);
    const [[listener]] = await Promise.all([once(server, 'connection'), once(speaker, 'connect')]);
    try {
      const order: string[] = [];
      listener.on('data', () => (order.push('heard'), silence.cancel()));
      // From here, timers come before input.
      await new Promise(setImmediate);
      const silence = new Silence(1, () => order.push('silence'));
      const listened = listenFor(1).then(() => order.push('listened'));
      speaker.write('x');
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
      await listened;
      expect(order).to.deep.equal(['heard', 'listened']);
    } finally {
      for (const socket of [speaker, listener]) socket.destroy();
      server.close();
    }
  });
});
