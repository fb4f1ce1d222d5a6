// The person whom a login can ask. The SDK exports this type, so the file imports nothing.

export interface Prompt {
  line(question: string, signal: AbortSignal): Promise<string>;
  secret(question: string, signal: AbortSignal): Promise<string>;
  confirm(question: string, signal?: AbortSignal): Promise<boolean>;
}
