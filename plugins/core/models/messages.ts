import type { Part, ToolCall } from 'tenon-agent/kernel';

/** What a call to a model used and cost. */
export interface Usage {
  /** Every prompt token, those read from and written to the cache included. */
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  /** US dollars, or null when the price is unknown. */
  cost: number | null;
}

/** What the user said, with its attachments. */
export interface UserMessage {
  type: 'user';
  content: Part[];
}

/** One reply of a model: its text, and the tool calls that it asks for. */
export interface AssistantMessage {
  type: 'assistant';
  /** `provider/name` */
  model: string;
  text: string;
  thinking?: string;
  calls: ToolCall[];
  finish: 'stop' | 'length' | 'refusal' | 'aborted';
  usage: Usage;
  /** JSON that the provider wants back when the same model is asked again, such as signed reasoning. */
  native?: unknown;
  /** The prompt, the tools or the messages before this one have changed since it was written. It is never stored. */
  beforeRebuild?: boolean;
}

/** The result of one tool call, as the model is sent it. */
export interface ToolMessage {
  type: 'tool';
  callId: string;
  name: string;
  content: Part[];
  isError: boolean;
}

/** Any message of a conversation. */
export type Message = UserMessage | AssistantMessage | ToolMessage;
