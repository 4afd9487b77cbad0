import type { Undo } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import type { Displayed } from 'tenon-agent/plugins/driver';
import type {} from 'tenon-agent/plugins/plan';
import type { Session } from 'tenon-agent/plugins/sessions';
import type { Chat } from '../chat.ts';
import { keyList } from '../commands/help.ts';
import type { ChatView } from '../types.ts';
import { safeLine } from '../words.ts';
import { Activity } from './activity.ts';
import { panelLines } from './blocks.ts';
import { Composer } from './composer.ts';
import { Dialogs } from './dialogs.ts';
import { ChatFeed } from './feed.ts';
import { statusLines, widgetLines } from './footer.ts';
import { press, type ScreenParts, takenKeys } from './keys.ts';
import { loadMarkdown } from './lazy-markdown.ts';
import { accent, bold, quiet, useTheme } from './paint.ts';
import { Screen } from './screen.ts';
import { clip, marked, textLines } from './style.ts';

const NOTICE_MS = 2000;
/** After a run this long the user may be looking elsewhere, so its end rings the bell. */
const LONG_RUN_MS = 5000;

function banner({ scope, id, entries }: Session): string {
  const { cwd, userHome } = scope.get('settings');
  const place = contains(userHome, cwd) ? `~${cwd.slice(userHome.length)}` : cwd;
  return `${accent('▟▙')} ${bold('Tenon')} ${quiet(`${safeLine(place)} · ${entries.length > 0 ? id : '/help'}`)}`;
}

/** The full terminal: the conversation in the scrollback, and below it what is live, the editor and the footer. */
export function createView(chat: Chat): ChatView {
  const colour = !chat.scope.get('settings').env.NO_COLOR;
  const display = chat.scope.get('display');
  const screen = new Screen(
    { live, key: (data) => press(data, parts), stray: (text) => feed.say(text, 'quiet') },
    colour,
  );
  const redraw = (): void => screen.requestRender();
  const feed = new ChatFeed(screen, (call) => display.call(chat.session.scope, call.name, call));
  const activity = new Activity(redraw);
  const composer = new Composer(screen, chat);
  let displayed: Displayed = { status: [], widgets: [], panels: [], keys: [] };
  let unwatch: Undo | undefined;
  let started = false;
  let runningSince: number | undefined;
  let notice: { text: string; timer: NodeJS.Timeout } | undefined;

  const isRunning = (): boolean => runningSince !== undefined;
  const isBusy = (): boolean => chat.queue.working || isRunning();
  const dialogs = new Dialogs(screen, {
    isRunning,
    isTyping: () => !composer.isEmpty,
    isShown: (text) => text === feed.lastReply,
    notify: (message) => feed.say(message, 'warning'),
    changed: refresh,
  });
  const parts: ScreenParts = {
    chat,
    screen,
    composer,
    dialogs,
    feed,
    isRunning,
    isBusy,
    flash,
    flashing: () => notice?.text ?? '',
    pluginKeys: () => displayed.keys,
  };

  function showDisplayed(next: Displayed): void {
    for (const key of takenKeys(next.keys)) {
      if (!takenKeys(displayed.keys).includes(key)) feed.say(`A plugin's key ${key} is the terminal's own.`, 'warning');
    }
    displayed = next;
    useTheme(next.theme);
    if (next.widgets.some(({ body }) => body.some(({ type }) => type === 'markdown'))) void loadMarkdown().then(redraw);
    redraw();
  }

  function flash(text: string): void {
    clearTimeout(notice?.timer);
    notice = text ? { text, timer: setTimeout(flash, NOTICE_MS, '') } : undefined;
    redraw();
  }

  function refresh(): void {
    if (!chat.queue.working) feed.forgetEcho();
    activity.spin(isBusy() && !dialogs.open);
    redraw();
  }

  function live(width: number, height: number): string[] {
    const status = statusLines(displayed, width, notice?.text ?? '');
    if (dialogs.open) return [...activity.lines(width), ...dialogs.lines(width, height - status.length), ...status];
    if (!started) return [...activity.lines(width), ''];
    const waiting = chat.queue.waiting.map(({ text, steers }) =>
      quiet(`  ↳ waiting${steers ? '' : ' for the end'}: `).concat(safeLine(text)),
    );
    const keys = composer.asksForKeys && marked(' ', textLines(keyList(chat.session.scope), width - 2));
    const above = [...feed.live(width).slice(-height), ...activity.lines(width), ...waiting];
    return [...above, '', ...(keys || widgetLines(displayed, width)), ...composer.lines(width), ...status];
  }

  screen.start();
  return {
    ui: dialogs.ui,
    refresh,
    say: (text, tone) => feed.say(text, tone),
    draft: (text) => composer.putBefore(text),
    showItem: (item) => feed.show(item),
    start() {
      started = true;
      composer.start();
      redraw();
    },
    async showSession(session, items) {
      unwatch?.();
      unwatch = display.watch(session.scope, showDisplayed);
      useTheme(display.theme(session.scope));
      screen.print(['', clip(banner(session), screen.width)]);
      await feed.replay(items);
    },
    showPrompt(text) {
      feed.forgetEcho();
      feed.echo(text);
      return loadMarkdown();
    },
    async showBlocks(blocks) {
      await loadMarkdown();
      screen.print(panelLines(blocks, screen.width));
    },
    showEvent(event, child) {
      activity.event(event, child);
      if (child || (event.type !== 'agent_start' && event.type !== 'agent_end')) return;
      const long = Date.now() - (runningSince ?? Date.now()) > LONG_RUN_MS;
      if (event.type === 'agent_end' && long && event.stopReason !== 'aborted') screen.terminal.write('\x07');
      runningSince = event.type === 'agent_start' ? Date.now() : undefined;
      // A plugin may start a run that no line has asked for.
      void loadMarkdown();
      refresh();
    },
    async close() {
      unwatch?.();
      activity.spin(false);
      flash('');
      // Such a terminal reports the release of the last key too, which must not reach the shell.
      if (screen.terminal.kittyProtocolActive) await screen.terminal.drainInput();
      screen.stop();
    },
  };
}
