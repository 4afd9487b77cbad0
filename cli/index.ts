import { constants } from 'node:os';
import { lastUnanswered } from 'tenon-agent/kernel';
import { printable, withSourceLines } from 'tenon-agent/lib';
import { product } from '../host/edition.ts';
import { describeFailure } from './failure.ts';
import { main } from './main.ts';

// Turns off zod's schema compiler without loading zod. Most schemas are used once or twice, so compiling them is
// slower.
const shared: { __zod_globalConfig?: object } = globalThis as object;
shared.__zod_globalConfig = Object.assign(shared.__zod_globalConfig ?? {}, { jitless: true });

const controller = new AbortController();
let killedBy: number | undefined;

// The first signal starts a graceful shutdown, and a second one exits at once. A terminal that closes sends two.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
  process.on(signal, () => {
    if (killedBy && signal !== 'SIGHUP') process.exit(killedBy);
    killedBy ??= 128 + constants.signals[signal];
    controller.abort();
  });
}

// A closed pipe, as after `| head`, means that nobody is reading the output any more.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => controller.abort());

const argv = process.argv.slice(2);

function report(error: unknown): number {
  const { text, status } = describeFailure(error, argv);
  process.stderr.write(`${product.name}: ${printable(withSourceLines(text))}\n`);
  return status;
}

// An unhandled rejection in a plugin is reported, but does not stop the work.
process.on('unhandledRejection', report);
// An exception in a timer or a listener leaves the state unreliable, so it starts a graceful shutdown.
process.on('uncaughtException', (error) => {
  const status = report(new Error(`Stopped by an error that nothing caught: ${error.stack ?? error}`));
  if (killedBy) process.exit(status);
  killedBy = status;
  controller.abort();
});
process.once('beforeExit', () => {
  const tap = lastUnanswered();
  const cause = tap ? `plugin "${tap.plugin}" never answered in ${tap.hook}` : 'a tool or a command never answered';
  process.exitCode = report(new Error(`Stopped early: ${cause}. It waits for something that can never happen.`));
});

main(argv, controller.signal)
  .catch(report)
  .then(async (status) => {
    // A plugin's forgotten timer must not keep the command alive, and exiting must not cut its output short.
    for (const stream of [process.stdout, process.stderr]) {
      if (stream.writableLength > 0) await new Promise((flushed) => stream.write('', flushed));
    }
    process.exit(killedBy ? (process.exitCode ?? killedBy) : status);
  });
