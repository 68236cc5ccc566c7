import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { assertConverses } from './support/conversation.mjs';
import { assertPageConverses, inChromium, serveFolder } from './support/pages.mjs';
import { installProject } from './support/project.mjs';
import { evaluateIn } from './support/webdriver.mjs';

const policy = (scripts) => ({ 'content-security-policy': `script-src ${scripts}` });

let project;
before(async () => (project = await installProject('plain')));
after(() => project?.remove());

const evaluators = {
  Chromium: (url, expression) => inChromium(url, (page) => page.evaluate(expression)),
  Firefox: (url, expression) => evaluateIn('Firefox', url, `return ${expression}`),
  WebKit: (url, expression) => evaluateIn('WebKit', url, `return ${expression}`),
};

for (const [browser, evaluate] of Object.entries(evaluators)) {
  for (const page of ['script-tag', 'worker', 'slim']) {
    test(`${browser}, ${page}: connects, streams and resumes after a cut`, async (t) => {
      const url = `${await serveFolder(t, project.dir)}/${page}.html`;
      await assertConverses((socket) => evaluate(url, `run(${JSON.stringify(socket)})`));
    });
  }

  for (const page of ['script-tag', 'slim']) {
    test(`${browser}, ${page}: a policy that blocks wasm is named in the error`, async (t) => {
      const origin = await serveFolder(t, project.dir, policy(`'self'`));
      // The timer leaves the driver's own evaluation, which is exempt from the policy.
      const error = await evaluate(
        `${origin}/${page}.html`,
        `new Promise((resolve) => setTimeout(resolve))
          .then(() => run(${JSON.stringify(origin)}))
          .catch(({ code, message }) => ({ code, message }))`,
      );
      assert.equal(error.code, 'wasm_blocked');
      assert.match(error.message, /'wasm-unsafe-eval'/);
    });
  }
}

test(`'wasm-unsafe-eval' is all that a policy must add`, async (t) => {
  const origin = await serveFolder(t, project.dir, policy(`'self' 'wasm-unsafe-eval'`));
  await assertPageConverses(`${origin}/script-tag.html`);
});
