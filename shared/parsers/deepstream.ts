import { decimal, type Format, FPS, Mark } from './format.ts';

const PREFIX = '**PERF:';
const NAMED = /'([^']{1,1024})': ([^\s,}]+)/g;
// The figure in brackets is the average since the start. The header, `FPS 0 (Avg)`, has none.
const NUMBERED = /\s(\S{1,20}) \([-\w.]{1,20}\)/g;

function ratesIn(report: string): [stream: string, rate: string | undefined][] {
  if (report.includes('(Avg)')) return [];
  return report.includes('{')
    ? Array.from(report.matchAll(NAMED), ([, name = '', rate]) => [name, rate])
    : Array.from(report.matchAll(NUMBERED), ([, rate], index) => [String(index), rate]);
}

export const deepstream: Format = {
  metrics: [FPS],
  countsFrames: false,
  periodMs: 5000,
  maxGapMs: 7500,
  start(emit) {
    let hasStarted = false;
    return (line) => {
      const at = line.indexOf(PREFIX);
      if (at === -1) return;
      const rates = ratesIn(` ${line.slice(at + PREFIX.length)}`);
      // Its timer prints zeros while the engine loads. After the first frame a zero is a stall.
      hasStarted ||= rates.some(([, rate]) => decimal(rate) > 0);
      for (const [stream, rate] of rates) {
        if (hasStarted) emit(FPS, rate, stream);
        else emit(Mark.waiting, 1, stream);
      }
    };
  },
};
