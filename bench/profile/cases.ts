// Ten workloads, each with a planted cause.

export interface Case {
  /** In workloads/. */
  file: string;
  run: string;
  build?: string;
  cause: string;
  /** The other functions whose shares are compared with the reference's. */
  others: string[];
}

const python = (file: string, cause: string, ...others: string[]): Case => ({
  file,
  run: `python3 ${file}`,
  cause,
  others: [...others, '<module>'],
});

const cpp = (file: string, cause: string, ...others: string[]): Case => ({
  file,
  build: `g++ -O2 -g -pthread ${file} -o program`,
  run: './program',
  cause,
  others,
});

// perf needs the map to name JavaScript's functions, and cannot see one that was inlined.
const node = (file: string, cause: string, ...others: string[]): Case => ({
  file,
  run: `node --perf-basic-prof --no-turbo-inlining ${file}`,
  cause,
  others,
});

export const CASES = [
  python('busy.py', 'denoise', 'decode'),
  python('waiting.py', 'read_sensor', 'detect'),
  python('locked.py', 'flush_log', 'publish', 'capture', 'logger'),
  python('periodic.py', 'save_snapshot', 'capture'),
  python('child.py', 'infer', 'collect', 'serve'),
  cpp('busy.cpp', 'blur', 'threshold'),
  cpp('locked.cpp', 'rebuild_map', 'localise'),
  cpp('waiting.cpp', 'await_motor', 'plan', 'smooth'),
  node('busy.cjs', 'suppress', 'track'),
  node('child.cjs', 'encode', 'resize'),
];

/** These use a whole core, so all that a sampler takes is lost to them. Each prints its CPU time as `spent`. */
export const BUSY = CASES.filter(({ file }) => file.startsWith('busy'));
