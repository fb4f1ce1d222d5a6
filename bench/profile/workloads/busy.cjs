// A loop that never returns to the event loop.
const { writeSync } = require('node:fs');

function suppress() {
  let sum = 0;
  for (let box = 0; box < 6e6; box++) sum = sum * 0.5 + box;
  return sum;
}

function track() {
  let sum = 0;
  for (let box = 0; box < 2e6; box++) sum = sum * 0.25 + box;
  return sum;
}

for (let last = 0; ;) {
  const sum = suppress() + track();
  const { user, system } = process.cpuUsage();
  writeSync(1, `MOSS frame sum=${sum} spent=${(user + system - last) / 1000}\n`);
  last = user + system;
}
