import { scratch } from 'tenon-agent/testing';
import { onTestFinished } from 'vitest';

/** An empty project folder and an empty user's home folder, both gone when the test ends. */
export function testFolders(): { cwd: string; userHome: string } {
  const { remove, ...folders } = scratch();
  onTestFinished(remove);
  return folders;
}
