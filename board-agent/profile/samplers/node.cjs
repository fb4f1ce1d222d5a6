// Samples a Node process with V8's own profiler. ../reports.ts describes the lines that it writes.
'use strict';

const PERIOD_US = 10000;
const FLUSH_MS = 500;
const SLICE_MS = 50;
const DEEPEST = 100;
const HOOK = 'moss.profile';

// A busy loop runs no timer, and a signal ends Node without a word. Another thread can still break in.
const REMINDER = `
  const { Session } = require('node:inspector');
  const flushes = require('node:worker_threads').workerData;
  let seen = 0;
  setInterval(() => {
    if (seen === flushes[0]) {
      const session = new Session();
      session.connectToMainThread();
      session.post('Runtime.evaluate', { expression: 'process[Symbol.for("${HOOK}")]()', silent: true });
      session.disconnect();
      seen++;
    } else seen = flushes[0];
  }, ${FLUSH_MS * 1.1});`;

function install() {
  const { closeSync, constants, openSync, writeSync } = require('node:fs');
  const inspector = require('node:inspector');
  const { fileURLToPath } = require('node:url');
  const { isMainThread, threadId, Worker } = require('node:worker_threads');
  const { pid } = process;
  const tid = isMainThread ? pid : threadId;
  const name = isMainThread ? '' : `worker ${threadId}`;
  const ids = new Map();
  const flushes = new Int32Array(new SharedArrayBuffer(4));
  let lines = isMainThread ? [['process', pid, 'node', 'node']] : [];
  let isFlushing = false;

  function idOf({ functionName, url }, line) {
    const key = `${functionName} ${url} ${line}`;
    if (!ids.has(key)) {
      // The threads of a process share one table of frames.
      ids.set(key, threadId * 1e6 + ids.size);
      const file = url.startsWith('file:') ? fileURLToPath(url) : url;
      lines.push([
        'frame',
        pid,
        ids.get(key),
        functionName.slice(0, 300) || '(anonymous)',
        file.slice(-300),
        line,
      ]);
    }
    return ids.get(key);
  }

  function take({ nodes, samples, timeDeltas, startTime }) {
    const byId = new Map(nodes.map((node) => [node.id, node]));
    for (const node of nodes) for (const child of node.children ?? []) byId.get(child).parent = node;
    const totals = new Map();
    let timeMs = startTime / 1000;
    let slicedMs = timeMs;
    samples.forEach((id, index) => {
      timeMs += timeDeltas[index] / 1000;
      totals.set(id, (totals.get(id) ?? 0) + Math.max(0, timeDeltas[index] / 1000));
      if (timeMs - slicedMs < SLICE_MS && index < samples.length - 1) return;
      for (const [leaf, ms] of totals) report(byId.get(leaf), timeMs, ms);
      totals.clear();
      slicedMs = timeMs;
    });
  }

  function report(leaf, timeMs, ms) {
    const [hottest] = (leaf.positionTicks ?? []).sort((a, b) => b.ticks - a.ticks);
    const stack = [];
    for (let node = leaf; node.parent && stack.length < DEEPEST; node = node.parent) {
      if (node.callFrame.url.endsWith(__filename)) return;
      stack.push(
        idOf(node.callFrame, node === leaf && hottest ? hottest.line : node.callFrame.lineNumber + 1),
      );
    }
    const isIdle = leaf.callFrame.functionName === '(idle)';
    lines.push(['sample', pid, tid, name, timeMs, ms, isIdle ? 0 : ms, isIdle ? 0 : 1, stack]);
  }

  function send() {
    const pipe = openSync(`${__dirname}/reports`, constants.O_RDWR | constants.O_NONBLOCK);
    try {
      for (const line of lines) writeSync(pipe, `${JSON.stringify(line)}\n`);
    } finally {
      closeSync(pipe);
    }
  }

  // The next profile starts before the last one ends: a start from nothing walks the whole heap.
  function flush() {
    if (isFlushing) return;
    isFlushing = true;
    try {
      inspector.console.profile(`${HOOK} ${++flushes[0]}`);
      inspector.console.profileEnd(`${HOOK} ${flushes[0] - 1}`);
      send();
    } catch {
      ids.clear();
    }
    lines = [];
    isFlushing = false;
  }

  const session = new inspector.Session();
  session.connect();
  session.on('Profiler.consoleProfileFinished', ({ params }) => {
    try {
      if (params.title.startsWith(HOOK)) take(params.profile);
    } catch {
      ids.clear();
    }
  });
  session.post('Profiler.enable');
  session.post('Profiler.setSamplingInterval', { interval: PERIOD_US });
  send();
  lines = [];
  if (isMainThread) {
    Object.defineProperty(process, Symbol.for(HOOK), { value: flush });
    new Worker(REMINDER, { eval: true, env: {}, execArgv: [], workerData: flushes })
      .on('error', () => {})
      .unref();
  }
  inspector.console.profile(`${HOOK} 0`);
  setInterval(flush, FLUSH_MS).unref();
  process.on('exit', flush);
}

try {
  install();
} catch {
  // The workload runs on unprofiled, and the agent says so.
}
