// The types of a run and of its hooks, which both entries that have `createAgent` export.
export type { Note, PromptOptions, Run, RunResult, StopReason, Turn } from 'tenon-agent/plugins/loop';
export type {
  AssistantMessage,
  Message,
  Model,
  ModelCall,
  ModelFailure,
  Recovery,
  RouteCall,
  ToolMessage,
  Usage,
  UserMessage,
} from 'tenon-agent/plugins/models';
