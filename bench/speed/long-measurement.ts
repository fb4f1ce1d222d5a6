// node long-measurement.cjs SAMPLES: the host's part of a long check, from the board's samples to the printed verdict.
// A loop of 1,000 frames a second prints its latency with each frame, and moss is held up once a minute.
import { parseCheck } from '../../host/check/definition/check.ts';
import { RULES_VERSION } from '../../host/check/definition/criteria.ts';
import * as evidence from '../../host/check/evidence/evidence.ts';
import { EvidenceFolder } from '../../host/check/evidence/folder.ts';
import { summarise } from '../../host/check/judge/figures.ts';
import { resultBars } from '../../host/check/judge/series/bars.ts';
import { Timeline } from '../../host/check/judge/series/series.ts';
import { resultOf } from '../../host/check/round.ts';
import { entriesOf } from '../../host/ledger/events.ts';
import { judged } from '../../host/ledger/outcome.ts';
import { Run } from '../../host/ledger/run.ts';
import { formatRound } from '../../host/view/verdict.ts';
import { FRAME, Mark } from '../../shared/parsers/format.ts';

const frames = Number(process.argv[2]) / 2;
const [device, job, round] = ['board', 'long', 1];
const expect = [`fps >= 900 for ${frames / 1000 - 1}s`, 'latency.p99 < 5ms'];
const check = parseCheck({ run: './loop', warmup: '0s', expect }, process.cwd());
const blank = { hostname: '', model: '', profile: '', serial: '', os: '', kernel: '', agentVersion: '' };
const board = { ...blank, arch: 'arm64', cores: 4, memoryBytes: 0 };

function record(): Timeline {
  const timeline = new Timeline();
  for (let frame = 0; frame < frames; frame++) {
    const timeMs = (frame * 1000 + ((frame * 7919) % 500)) / 1000;
    timeline.add({ timeMs, source: 'workload', metric: FRAME, series: '', value: 1 });
    const value = (500 + ((frame * 104_729) % 400)) / 1000;
    timeline.add({ timeMs, source: 'workload', metric: 'latency', series: '', value });
    if (frame % 100 === 0) timeline.add({ timeMs, source: 'board', metric: 'cpu', series: '', value: 40 });
    if (frame % 60_000 === 500)
      timeline.add({ timeMs, source: 'board', metric: Mark.paused, series: '', value: 15 });
  }
  return timeline;
}

const run = Run.start(process.cwd(), { kind: 'check', goal: check.name, authority: 'user' });
run.append({ type: 'round_started', round, check, devices: [device], definedBy: 'user' });
run.append({ type: 'measurement_prepared', round, device, job, digest: null, board });
const measurement: evidence.Measurement = {
  version: evidence.EVIDENCE_FORMAT,
  rulesVersion: RULES_VERSION,
  device,
  job,
  check,
  definedBy: 'user',
  digest: null,
  board,
  governor: '',
  cost: null,
  startMs: 0,
  ending: { kind: 'completed', atMs: frames },
  lastLines: { workload: [], probe: [], build: [] },
  logTail: [],
  notes: [],
};

async function judgeAndStore(timeline: Timeline): Promise<void> {
  const { verdict, reason, criteria, explanation } = evidence.judgeMeasurement(measurement, timeline);
  const folder = new EvidenceFolder(run.dir, round, device);
  folder.log.close();
  const files = await folder.seal(measurement, timeline);
  const input = evidence.judgeInputOf(measurement, timeline);
  const found = {
    verdict,
    reason,
    criteria,
    explanation,
    figures: summarise(input),
    bars: resultBars(input),
    files,
  };
  run.append({ type: 'measurement_judged', round, device, digest: null, folder: folder.name, ...found });
  run.append({ type: 'attempt_judged', verdict, criteria, reason });
  process.exitCode = run.end(judged(verdict, reason)).exitCode ?? 1;
}

void judgeAndStore(record()).then(() => {
  for (const started of entriesOf(run.entries, 'round_started'))
    console.log(formatRound(run.dir, resultOf(run.entries, started)));
});
