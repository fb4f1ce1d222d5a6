// A stand-in for a camera: grey frames of a bright ball that circles over a noisy floor, 30 times a second.
import { setTimeout as sleep } from 'node:timers/promises';

export const WIDTH = 160;
export const HEIGHT = 120;
const PERIOD_MS = 1000 / 30;
/** Like a real driver it holds a few frames for a reader that is late, and drops the older ones. */
const BUFFERS = 8;

function expose(index) {
  const pixels = new Uint8Array(WIDTH * HEIGHT);
  const ballX = WIDTH / 2 + 45 * Math.cos(index / 20);
  const ballY = HEIGHT / 2 + 35 * Math.sin(index / 20);
  for (let y = 0; y < HEIGHT; y++) {
    for (let x = 0; x < WIDTH; x++) {
      const isBall = (x - ballX) ** 2 + (y - ballY) ** 2 < 12 ** 2;
      pixels[y * WIDTH + x] = (isBall ? 200 : 60) + Math.random() * 24;
    }
  }
  return pixels;
}

export async function* frames() {
  const start = performance.now();
  for (let index = 0; ; index++) {
    index = Math.max(index, Math.floor((performance.now() - start) / PERIOD_MS) - BUFFERS);
    const earlyMs = start + index * PERIOD_MS - performance.now();
    if (earlyMs > 0) await sleep(earlyMs);
    yield expose(index);
  }
}

/** The black level of the sensor, which does not change while it runs. Closing the shutter costs three frames. */
export async function darkFrame() {
  await sleep(3 * PERIOD_MS);
  return new Uint8Array(WIDTH * HEIGHT).fill(12);
}
