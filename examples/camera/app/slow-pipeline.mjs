import { darkFrame, frames } from './camera.mjs';
import { findBall } from './vision.mjs';

for await (const frame of frames()) {
  const start = performance.now();
  const dark = await darkFrame();
  const ball = findBall(frame, dark);
  console.log(`MOSS frame latency=${(performance.now() - start).toFixed(2)} edges=${ball.edges}`);
}
