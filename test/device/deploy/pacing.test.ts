import { Duplex } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { expect } from 'chai';
import { PacedChannel } from '../../../host/device/deploy/pacing.ts';
import { ACKNOWLEDGED_BYTES, Acknowledgement } from '../../../shared/release-wire.ts';

describe('bulk content', () => {
  it('keeps little under way on a link that carries little, so that pings get through', async () => {
    let written = 0;
    const link = new Duplex({
      read() {},
      write(chunk, _encoding, done) {
        written += chunk.length / ACKNOWLEDGED_BYTES;
        done();
      },
    });
    const pouring = new PacedChannel(link).write(Buffer.alloc(100 * ACKNOWLEDGED_BYTES), () => {});
    async function settled() {
      for (let turn = 0; turn < 200; turn++) await setImmediate();
      return written;
    }
    expect(await settled()).to.equal(4);
    link.push('..');
    expect(await settled()).to.be.within(6, 8);
    link.destroy();
    expect(await pouring).to.equal(false);
  });

  it('does not take a board that is slow to write for a slow link', async () => {
    async function speedAfter(answer) {
      const link = new Duplex({
        read() {},
        write(chunk, _encoding, done) {
          void setImmediate().then(() => link.push(answer.repeat(chunk.length / ACKNOWLEDGED_BYTES)));
          done();
        },
      });
      const channel = new PacedChannel(link);
      await channel.write(Buffer.alloc(100 * ACKNOWLEDGED_BYTES), () => {});
      return channel.linkSpeed;
    }
    expect(await speedAfter(Acknowledgement.awaited)).to.be.above(0);
    expect(await speedAfter(Acknowledgement.heldUp)).to.equal(undefined);
  });
});
