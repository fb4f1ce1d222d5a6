// The samplers run inside the workload. The agent holds them as text.
declare module '*.py' {
  const text: string;
  export default text;
}
declare module '*.c' {
  const text: string;
  export default text;
}
declare module '*/node.cjs' {
  const text: string;
  export default text;
}
