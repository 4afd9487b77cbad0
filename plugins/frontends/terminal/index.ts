import { fstatSync } from 'node:fs';
import { definePlugin, type Events } from 'tenon-agent/kernel';
import { printable } from 'tenon-agent/lib';
import type { Ui } from 'tenon-agent/plugins/driver';

export type { AskOptions, Choice, Ui } from 'tenon-agent/plugins/driver';

const input: Ui['input'] = async (question, asking) => (await import('./ask.ts')).askLine(question, asking);

const ui: Ui = {
  passing: true,
  terminal: true,
  input,
  confirm: async (question, asking) => /^y(es)?$/i.test((await input(`${question} [y/N]`, asking)) ?? ''),
  async select(question, choices, asking = {}) {
    const menu = choices.map(({ label }, at) => `  ${at + 1}. ${label}`);
    let detail: string | undefined = [asking.detail ?? [], question, ...menu].flat().join('\n');
    for (; ; detail = undefined) {
      const answer = (await input(`Choose 1-${choices.length}:`, { ...asking, detail }))?.toLowerCase();
      if (!answer) return undefined;
      const chosen = choices[Number(answer) - 1] ?? choices.find(({ label }) => label.toLowerCase().startsWith(answer));
      if (chosen) return chosen.value;
    }
  },
  notify: (message) => void process.stderr.write(`${printable(message)}\n`),
};

function drawBar({ label, done, total, ended }: Events['progress']): void {
  const bar = total ? `[${'#'.repeat(Math.round((20 * done) / total)).padEnd(20)}] ` : '';
  const size = [done, total ?? []].flat().map((bytes) => Math.round(bytes / 1e6));
  const line = `${bar}${size.join(' of ')} MB  ${printable(label)}`.slice(0, (process.stderr.columns || 80) - 1);
  process.stderr.write(`\r${line}\x1b[K${ended ? '\n' : ''}`);
}

/** Asks questions at the terminal, on stderr. If stderr is not a terminal, it provides no `ui`. */
export default definePlugin({
  name: 'terminal',
  uses: ['ui'],
  setup(scope) {
    if (!fstatSync(2).isCharacterDevice() || !process.stderr.isTTY || scope.find('ui')) return;
    scope.provide('ui', ui);
    scope.on('event', (event, caller) => event.type === 'progress' && caller.find('ui') === ui && drawBar(event));
  },
});
