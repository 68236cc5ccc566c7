import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { assertConverses } from './support/conversation.mjs';
import { installProject } from './support/project.mjs';

let project;
before(async () => (project = await installProject('test-runners')));
after(() => project?.remove());

for (const [runner, ...args] of [
  ['jest', '--env=jsdom', 'jest.spec'],
  ['vitest', 'run', '--environment=jsdom', 'vitest.spec'],
]) {
  test(`${runner} with jsdom, on fake and real timers`, () =>
    assertConverses(async (socket) => {
      const outcome = join(project.dir, 'outcome.json');
      await rm(outcome, { force: true });
      await project.run(runner, args, { SOCKET_URL: socket });
      return JSON.parse(await readFile(outcome, 'utf8'));
    }));
}
