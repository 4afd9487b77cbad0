import * as z from 'zod/mini';

export const ADDRESS = /^(s3|gs):\/\/([\w.-]+)((?:\/+\w[\w.-]*)*)\/*$/i;

const text = (about: string) => z.optional(z.string().check(z.trim(), z.describe(about)));
const address = (about: string) => z.optional(z.url({ protocol: /^https?$/ }).check(z.describe(about)));

export const options = z.object({
  /** `s3://BUCKET/FOLDER` or `gs://BUCKET/FOLDER`. */
  url: z
    .string()
    .check(
      z.trim(),
      z.regex(ADDRESS, 'must be s3://BUCKET/FOLDER or gs://BUCKET/FOLDER, in letters, digits and "_.-"'),
    ),
  endpoint: address("a server other than Amazon's or Google's; for S3 by default $AWS_ENDPOINT_URL"),
  region: text('S3: by default $AWS_REGION, else us-east-1'),
  accessKeyId: text('S3: by default $AWS_ACCESS_KEY_ID'),
  secretAccessKey: text('S3: by default $AWS_SECRET_ACCESS_KEY'),
  keyFile: text("Google: a service account's key; by default $GOOGLE_APPLICATION_CREDENTIALS"),
  tokenUrl: address('Google: where the platform hands out access tokens, in place of a key'),
  leaseSeconds: z._default(z.number().check(z.minimum(1), z.describe('seconds to wait for a silent process')), 30),
});

export type BucketOptions = z.output<typeof options>;
