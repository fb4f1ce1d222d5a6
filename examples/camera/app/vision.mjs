// Finds the ball in a frame: subtract the black level, blur, find edges, and take their centre.
import { HEIGHT, WIDTH } from './camera.mjs';

const BLUR = [1, 2, 1, 2, 4, 2, 1, 2, 1].map((weight) => weight / 16);
const SOBEL_X = [-1, 0, 1, -2, 0, 2, -1, 0, 1];
const SOBEL_Y = [-1, -2, -1, 0, 0, 0, 1, 2, 1];
const EDGE = 200;
const MARGIN = 2;

function convolve(pixels, kernel) {
  const result = new Float32Array(pixels.length);
  for (let at = WIDTH + 1; at < pixels.length - WIDTH - 1; at++) {
    let sum = 0;
    for (let row = 0; row < 3; row++) {
      const left = at + (row - 1) * WIDTH - 1;
      sum += pixels[left] * kernel[3 * row];
      sum += pixels[left + 1] * kernel[3 * row + 1];
      sum += pixels[left + 2] * kernel[3 * row + 2];
    }
    result[at] = sum;
  }
  return result;
}

export function findBall(frame, dark) {
  const clean = new Float32Array(frame.length);
  for (let at = 0; at < frame.length; at++) clean[at] = frame[at] - dark[at];
  const smooth = convolve(clean, BLUR);
  const [dx, dy] = [convolve(smooth, SOBEL_X), convolve(smooth, SOBEL_Y)];
  let [edges, sumX, sumY] = [0, 0, 0];
  for (let y = MARGIN; y < HEIGHT - MARGIN; y++) {
    for (let x = MARGIN; x < WIDTH - MARGIN; x++) {
      const at = y * WIDTH + x;
      if (dx[at] ** 2 + dy[at] ** 2 < EDGE ** 2) continue;
      edges++;
      sumX += x;
      sumY += y;
    }
  }
  return { edges, x: sumX / edges, y: sumY / edges };
}
