import assert from 'node:assert/strict';
import { describe } from 'node:test';
import { SUBJECTS } from './support/subjects.mjs';
import { scenario } from './support/world.mjs';

const SIGNALS = {
  online: ({ page }) => page.setOnline(true),
  'the tab becoming visible': ({ page }) => page.setVisible(true),
  'a return from the back/forward cache': ({ page }) => page.transition('pageshow'),
  'waking from sleep': (world) => world.sleep(600_000),
};

function goDown({ server }) {
  server.down = true;
  server.cut();
}

for (const [name, connect] of Object.entries(SUBJECTS)) {
  describe(name, () => {
    for (const [signal, give] of Object.entries(SIGNALS)) {
      scenario(`is connected within 250 ms of ${signal}`, async (world) => {
        const subject = await connect(world);
        goDown(subject);
        await world.until(() => world.sockets.length === 7);
        await world.pass(1000);
        subject.say('missed');
        subject.server.down = false;
        give(world);
        await world.until(() => subject.connected() && subject.heard('missed') === 1, 250);
      });
    }

    scenario(
      'does not sit out a handshake that began before the network came back',
      async (world) => {
        const subject = await connect(world);
        const { server } = subject;
        world.page.setOnline(false);
        server.connect = () => {};
        server.cut();
        await world.until(() => world.sockets.length === 2);
        await world.pass(2000);
        delete server.connect;
        world.page.setOnline(true);
        await world.until(subject.connected, 250);
      },
    );

    scenario('spends no attempts while offline', async (world) => {
      const subject = await connect(world, { maxAttempts: 2 });
      world.page.setOnline(false);
      goDown(subject);
      await world.pass(600_000);
      assert.ok(
        world.sockets.length > 3 && world.sockets.length < 100,
        `${world.sockets.length} attempts`,
      );
      world.page.setOnline(true);
      await world.pass();
      subject.server.down = false;
      await world.until(subject.connected, 40_000);
    });

    scenario('phoenix 5984: offline closes nothing, and stops no attempt', async (world) => {
      const subject = await connect(world);
      world.page.setOnline(false);
      await world.pass(10_000);
      assert.deepEqual(subject.notices(), []);
      subject.server.cut();
      await world.until(subject.connected, 2000);
    });

    scenario('is not driven to give up by a tab that is switched often', async (world) => {
      const subject = await connect(world, { maxAttempts: 5 });
      goDown(subject);
      for (let switches = 0; switches < 20; switches++) {
        world.page.setVisible(true);
        await world.pass(100);
      }
      subject.server.down = false;
      await world.until(subject.connected, 40_000);
    });

    scenario(
      'lets go of its socket for the back/forward cache, and loses nothing',
      async (world) => {
        const subject = await connect(world);
        world.page.transition('pagehide');
        assert.equal(world.liveSockets.length, 0);
        subject.say('missed');
        world.sleep(30_000);
        world.page.transition('pageshow');
        await world.until(() => subject.connected() && subject.heard('missed') === 1, 250);
      },
    );

    const ENDINGS = { stopped: (subject) => subject.stop(), 'given up': goDown };
    for (const [ending, end] of Object.entries(ENDINGS)) {
      scenario(`stays so once it has ${ending}`, async (world) => {
        const subject = await connect(world, { maxAttempts: 1 });
        end(subject);
        await world.pass(10_000);
        world.assertReleased();
        const { length } = world.sockets;
        for (const give of Object.values(SIGNALS)) give(world);
        await world.pass(60_000);
        assert.equal(world.sockets.length, length);
      });
    }
  });
}
