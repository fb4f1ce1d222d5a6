import { type Format, FPS, TWICE_A_SECOND } from './format.ts';

// While frames drop, `current:` becomes `fps:`. Under some locales the decimal point is a comma.
const REPORT = /last-message = rendered: \d+, dropped: (\d+), (?:current|fps): ([^\s,]+(?:,\d+)?)/;
const SINK = /GstFPSDisplaySink:([^\s:/]+)/;

export const gstreamer: Format = {
  metrics: [FPS, 'dropped'],
  countsFrames: false,
  ...TWICE_A_SECOND,
  // The same report, once more, as the text over the picture.
  leaves: /\brendered: \d/,
  start: (emit) => (line) => {
    const [, dropped, rate] = REPORT.exec(line) ?? [];
    if (rate === undefined) return;
    const sink = SINK.exec(line)?.[1];
    emit(FPS, rate.replace(',', '.'), sink);
    emit('dropped', dropped, sink);
  },
};
