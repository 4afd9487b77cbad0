import { UsageError } from 'tenon-agent/kernel';
import { packageFolder } from 'tenon-agent/lib';

/** The folder of Tenon's package, whose parts a trimmed build is made of. */
export function ownPackage(): string {
  const folder = packageFolder();
  if (!folder) throw new UsageError('This build has no tenon-agent package beside it. Install that, and trim with it.');
  return folder;
}
