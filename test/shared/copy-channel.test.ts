import { randomBytes } from 'node:crypto';
import { Duplex } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { expect } from 'chai';
import fc from 'fast-check';
import { CopyChannel, MOST_CONTENT_BYTES } from '../../shared/copy/channel.ts';

/** Two ends of a link, which cuts each write at these lengths, and reads it only a turn later. */
function linked(cuts: number[]): Duplex[] {
  const ends: Duplex[] = [1, 0].map(
    (other) =>
      new Duplex({
        read() {},
        write(chunk, _encoding, done) {
          void setImmediate().then(() => {
            let rest = Buffer.from(chunk);
            for (const cut of [...cuts, Infinity]) {
              if (rest.length > 0) ends[other].push(rest.subarray(0, cut));
              rest = rest.subarray(cut);
            }
            done();
          });
        },
      }),
  );
  return ends;
}

describe("a copy's channel", () => {
  it('keeps content whole and in order, though both sides use their buffers again', async () => {
    const noise = randomBytes(2 * MOST_CONTENT_BYTES);
    const piece = fc.record({
      length: fc.constantFrom(1, 70_000, 200_000, MOST_CONTENT_BYTES, MOST_CONTENT_BYTES),
      from: fc.nat(MOST_CONTENT_BYTES),
      shrinks: fc.boolean(),
    });
    const cuts = fc.array(fc.constantFrom(1, 2, 4, 5, 65_536), { maxLength: 4 });
    const property = fc.asyncProperty(fc.array(piece, { maxLength: 10 }), cuts, async (pieces, lengths) => {
      const ends = linked(lengths);
      const [sender, receiver] = ends.map((end) => new CopyChannel(end));
      const contents = pieces.map(({ length, from, shrinks }) =>
        shrinks ? Buffer.alloc(length, from) : noise.subarray(from, from + length),
      );
      async function send() {
        const buffer = Buffer.alloc(MOST_CONTENT_BYTES);
        for (const content of contents) await sender.sendContent(buffer.subarray(0, content.copy(buffer)));
        await sender.flush({ sent: true });
      }
      async function receive() {
        for (const content of contents) {
          const { data } = await receiver.receive();
          // More arrives meanwhile.
          for (let turn = 0; turn < 8; turn++) await setImmediate();
          expect(data?.equals(content)).to.equal(true);
        }
        expect((await receiver.receive()).sent).to.equal(true);
      }
      await Promise.all([send(), receive()]).finally(() => ends.forEach((end) => end.destroy()));
    });
    await fc.assert(property, { numRuns: 20 });
  });
});
