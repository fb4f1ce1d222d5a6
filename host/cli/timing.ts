import { note } from './print.ts';

let previous = 0;

/** With MOSS_STARTUP_TIMING=1, says how long after the start of the process a step was reached. */
export function markTime(step: string): void {
  if (process.env.MOSS_STARTUP_TIMING !== '1') return;
  const now = performance.now();
  note(`startup: ${now.toFixed(0).padStart(5)} ms (+${(now - previous).toFixed(0)}) ${step}`, 'dim');
  previous = now;
}
