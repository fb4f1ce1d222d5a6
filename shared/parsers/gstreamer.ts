import { decimal, type Format, FPS, TWICE_A_SECOND } from './format.ts';

// While frames drop, `current:` becomes `fps:`. Under some locales the decimal point is a comma.
const REPORT = /last-message = rendered: \d+, dropped: (\d+), (?:current|fps): (\d+(?:[.,]\d+)?)/;
const SINK = /GstFPSDisplaySink:([^\s:/]{1,64})/;

export const gstreamer: Format = {
  metrics: [FPS, 'dropped'],
  countsFrames: false,
  ...TWICE_A_SECOND,
  start: (emit) => (line) => {
    const [, dropped, rate] = REPORT.exec(line) ?? [];
    if (rate === undefined) return;
    const sink = SINK.exec(line)?.[1];
    emit(FPS, decimal(rate.replace(',', '.')), sink);
    emit('dropped', decimal(dropped), sink);
  },
};
