// Measures a program whose log no built-in parser reads:  node parser.mjs rdk-01
import { check } from 'moss-edge';

/** A frame's latency is the time from its "grab" line to its "done" line. This function runs on the board. */
function parse(line, state) {
  const [, stage, id, ms] = /^(grab|done) #(\d+) at (\d+)$/.exec(line) ?? [];
  if (stage === 'grab') state[id] = Number(ms);
  if (stage !== 'done' || !(id in state)) return undefined;
  const latency = Number(ms) - state[id];
  delete state[id];
  return { frame: true, metrics: { latency } };
}

const record = await check(
  {
    run: 'for n in $(seq 20); do echo "grab #$n at ${n}00"; sleep 0.05; echo "done #$n at ${n}12"; done',
    parser: { name: 'grab-done', parse },
    expect: ['latency.count == 20', 'latency.max < 15ms'],
  },
  { device: process.argv[2] },
);
for (const { result, criterion, observed } of record.criteria)
  console.log(`${result}  ${criterion}: ${observed}`);
process.exitCode = record.exitCode;
