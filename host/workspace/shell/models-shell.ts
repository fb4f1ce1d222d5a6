/** Whether this moss was started by a model's command. An acceptance command has MOSS_RUN_ID too. */
export const isInModelsShell = (): boolean =>
  process.env.MOSS_SHELL_ID !== undefined && process.env.MOSS_RUN_ID === undefined;
