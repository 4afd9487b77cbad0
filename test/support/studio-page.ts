import { join } from 'node:path';
import type { Browser, Locator, Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { launchBrowser, openPage } from './browser.ts';
import { testProject } from './cli.ts';
import { startStudio } from './studio.ts';

export const SLOW = { timeout: 180_000 };

/** One browser serves all the test files of a process, and ends with it. */
let browser: Promise<Browser> | undefined;

/** With `TENON_SHOTS` set to a folder, saves the page there: light, dark and narrow. */
export async function shoot(page: Page, name: string): Promise<void> {
  const folder = process.env.TENON_SHOTS;
  if (!folder) return;
  for (const [look, width, colorScheme] of [
    ['narrow', 390, 'light'],
    ['dark', 1280, 'dark'],
    ['light', 1280, 'light'],
  ] as const) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    const path = join(folder, `${name}-${look}.png`);
    await page.screenshot({ path, fullPage: name === 'report', animations: 'disabled' });
  }
}

/** Opens a page that says yes to each question, unless `questions.agree` is turned off. */
export async function visit(address: string) {
  browser ??= launchBrowser();
  const { page, faults, asked } = await openPage(await browser);
  onTestFinished(() => page.context().close());
  const questions = { agree: true, asked: [] as string[] };
  page.on('dialog', (dialog) => {
    questions.asked.push(dialog.message());
    return questions.agree ? dialog.accept() : dialog.dismiss();
  });
  await page.goto(address);
  const button = (name: string, within: Page | Locator = page) => within.getByRole('button', { name, exact: true });
  const field = (label: string) => page.getByLabel(label, { exact: true });
  return {
    page,
    questions,
    button,
    field,
    log: page.getByRole('log'),
    card: page.getByRole('region', { name: 'Approval' }),
    row: (name: string) => page.getByRole('listitem').filter({ has: page.locator(`strong:text-is("${name}")`) }),
    sees: (text: string | RegExp, within: Page | Locator = page) => within.getByText(text).first().waitFor(),
    press: (name: string, within?: Page | Locator) => button(name, within).click(),
    fill: (label: string, text: string) => field(label).fill(text),
    say: (text: string) =>
      field('Prompt')
        .fill(text)
        .then(() => page.keyboard.press('Enter')),
    status: (word: string) => page.locator('main > header .badge', { hasText: word }).waitFor(),
    panel: (name: string) => page.getByRole('link', { name, exact: true }).click(),
    enter: (kind: string) => page.locator('a.card', { has: page.locator('.kind', { hasText: kind }) }).click(),
    /** Nothing ran, threw or was blocked, and nothing was asked of another place. */
    async stayedSafe() {
      expect(await page.evaluate('[window.ran, document.images.length]')).toEqual([undefined, 0]);
      expect(faults).toEqual([]);
      expect(asked.filter((url) => !url.startsWith(address.replace(/#.*/, '')))).toEqual([]);
    },
  };
}

type Setup = Parameters<typeof testProject>[0] & { config?: string };

/** A project whose Studio is open at its own console. `config` goes into the user's config. */
export async function inStudio({ config = '', homeFiles, ...setup }: Setup = {}) {
  const project = await testProject({
    ...setup,
    homeFiles: { '.tenon/config.yaml': `model: openai/mock\n${config}`, ...homeFiles },
  });
  const studio = await startStudio(project);
  const visitor = await visit(studio.link);
  await visitor.enter('studio');
  return { project, studio, ...visitor };
}
