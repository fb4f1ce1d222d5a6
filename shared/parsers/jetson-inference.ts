import { decimal, type Format, FPS, FRAME, PER_FRAME, textIn } from './format.ts';

const NETWORK = /\[TRT\] +Timing Report (\S+)/;
const STAGE = /\[TRT\] +([\w-]{1,16}) +CPU +(\S+)ms +CUDA +(\S+)ms/;
const METRICS = new Map([
  ['Pre-Process', 'preprocess'],
  ['Network', 'inference'],
  ['Post-Process', 'postprocess'],
  ['Total', 'latency'],
]);

/** A timing report for each frame and network. A stage is over when both the CPU and the GPU are done with it. */
export const jetsonInference: Format = {
  metrics: [FPS, ...METRICS.values()],
  countsFrames: true,
  ...PER_FRAME,
  start(emit) {
    let first: string | undefined;
    let series = '';
    return (line) => {
      const network = textIn(line, NETWORK);
      if (network !== undefined) {
        first ??= network;
        // Two networks that see every frame must not add up to twice the rate.
        series = network === first ? '' : network;
      }
      const [, stage = '', cpu, cuda] = STAGE.exec(line) ?? [];
      const metric = METRICS.get(stage);
      if (metric === undefined) return;
      if (stage === 'Total') emit(FRAME, 1, series);
      emit(metric, `${decimal(cuda) > decimal(cpu) || Number.isNaN(decimal(cuda)) ? cuda : cpu} ms`, series);
    };
  },
};
