export { Exit, MossError, type ExitCode } from '../shared/error.ts';
