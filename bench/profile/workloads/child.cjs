// The slow work is in a child process.
const { fork } = require('node:child_process');

function encode() {
  let sum = 0;
  for (let block = 0; block < 8e6; block++) sum = sum * 0.5 + block;
  return sum;
}

function resize() {
  let sum = 0;
  for (let block = 0; block < 2e6; block++) sum = sum * 0.25 + block;
  return sum;
}

if (process.send) process.on('message', () => process.send(encode() + resize()));
else {
  const encoder = fork(__filename).on('message', () => {
    console.log('MOSS frame');
    encoder.send('next');
  });
  encoder.send('next');
}
