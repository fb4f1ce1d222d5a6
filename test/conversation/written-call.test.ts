import { expect } from 'chai';
import { isWrittenCall } from '../../host/conversation/written-call.ts';

const JSON_CALL = '{"name": "exec", "arguments": {"command": "ls"}}';
const fenced = (text, language = 'json') => `\`\`\`${language}\n${text}\n\`\`\``;
const isCall = (text) => isWrittenCall(text, ['exec', 'read_file']);

describe('a tool call written as text', () => {
  it('is recognised in the forms of common models', () => {
    const calls = [
      `Looking.\n<tool_call>\n${JSON_CALL}\n</tool_call>`,
      '<function=exec>\n<parameter=command>ls</parameter>\n</function>',
      '<tool_call>exec\n<arg_key>command</arg_key><arg_value>ls</arg_value></tool_call>',
      '<function_calls>\n<invoke name="exec">',
      '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>exec',
      '<|tool_call_begin|>functions.exec:0<|tool_call_argument_begin|>{}',
      `<|python_tag|>${JSON_CALL}`,
      `[TOOL_CALLS][${JSON_CALL}]`,
      '<|channel|>commentary to=functions.exec <|message|>{}',
      JSON_CALL,
      `${JSON_CALL}\n${JSON_CALL}`,
      `<think>\nList it.\n</think>\n${JSON_CALL}`,
      `{"tool_calls": [{"type": "function", "function": ${JSON_CALL}}]}`,
      fenced(JSON_CALL),
      `I'll list the files.\n\n${fenced(JSON_CALL)}`,
      `让我看看。\n${JSON_CALL}`,
      fenced('print(default_api.exec(command="ls"))', 'tool_code'),
      '[exec(command="ls")]',
      '<read_file>\n<path>a.c</path>\n</read_file>',
      'Thought: look first.\nAction: exec\nAction Input: {"command": "ls"}',
    ];
    expect(calls.filter((text) => !isCall(text))).to.deep.equal([]);
  });

  it('is not an answer that quotes JSON, or a call', () => {
    const answers = [
      '{"name": "camera", "arguments": {"fps": 30}}',
      '{"name": "exec", "description": "Runs.", "parameters": {}}',
      '[1, 2]',
      `The log holds this request:\n${fenced(JSON_CALL)}`,
      `Let me give an example:\n${fenced(JSON_CALL)}`,
      `${fenced(JSON_CALL)}\nThat is what the server got.`,
      `Qwen writes \`<tool_call>${JSON_CALL}</tool_call>\`.`,
      `Its template gives:\n${fenced(`<tool_call>${JSON_CALL}</tool_call>`, 'xml')}`,
      'The parser looks for a <tool_call> tag, or [TOOL_CALLS].',
      `I'll use this:\n${fenced('exec(code)', 'python')}`,
    ];
    expect(answers.filter(isCall)).to.deep.equal([]);
  });
});
