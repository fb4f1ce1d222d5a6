// What a reviewer found.
import * as z from 'zod';

export const SEVERITIES = ['critical', 'important', 'suggestion'] as const;

export const findingSchema = z.object({
  severity: z.enum(SEVERITIES),
  file: z.string().optional(),
  line: z.int().optional(),
  message: z.string().min(1).describe('What is wrong, when it shows, and how to mend it'),
});
export type ReviewFinding = z.infer<typeof findingSchema>;

export function describeFinding({
  severity,
  file,
  line,
  message,
  dismissed,
}: ReviewFinding & { dismissed?: string }): string {
  const place = file === undefined ? '' : ` ${file}${line === undefined ? '' : `:${line}`}`;
  return `${severity}${place}: ${message}${dismissed ? ` (The user dismissed this: ${dismissed})` : ''}`;
}
