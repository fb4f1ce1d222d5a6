import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect } from 'chai';
import { createParser, recogniseFormat } from '../../shared/parsers/parser.ts';
import { needs } from '../support/programs.ts';

async function valuesFrom(name, metric, command) {
  const [program, ...args] = command.split(' ');
  const { stdout, stderr } = await promisify(execFile)(program, args);
  const lines = (stdout + stderr).split(/[\r\n]/);
  expect(recogniseFormat(lines)).to.equal(name);
  return lines
    .flatMap(createParser({ name }))
    .flatMap((reading) => (reading.metric === metric ? [reading.value] : []));
}

describe('parsers, on what the real programs print', () => {
  it('ffmpeg: counts the frames that came in, not the copies that went out', async function () {
    needs(this, 'ffmpeg');
    const command =
      'ffmpeg -nostdin -f lavfi -i testsrc=size=64x48:rate=10:duration=3 -r 30 -vsync cfr -f null -';
    expect((await valuesFrom('ffmpeg', 'frame', command)).reduce((sum, frames) => sum + frames)).to.equal(30);
  });

  it('gstreamer: reads the low rate of a pipeline that drops frames', async function () {
    needs(this, 'gst-launch-1.0');
    const command =
      'gst-launch-1.0 -v videotestsrc num-buffers=20 ! video/x-raw,width=64,height=48,framerate=30/1 ! identity sleep-time=70000 ! ' +
      'fpsdisplaysink text-overlay=false fps-update-interval=200 video-sink=fakevideosink';
    const rates = await valuesFrom('gstreamer', 'fps', command);
    expect(rates.at(-1)).to.be.below(20);
  });
});
