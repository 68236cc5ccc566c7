import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { ConversationEventStream, StreamError } from 'conversation-event-stream';
import { range } from './support/random.mjs';
import { PLAIN_URL } from './support/stream.mjs';
import { KEY, forEachCase } from './support/world.mjs';

const CALLBACKS = ['onOpen', 'onMessage', 'onEvent', 'onError', 'onClose', 'onStateChange'];
const PROVIDERS = ['createWebSocket', 'sessionApiKey', 'queryParams'];
const SOCKET_MEMBERS = ['socket.send', 'socket.close', 'socket.readyState'];
const PLACES = [...CALLBACKS, ...PROVIDERS, ...SOCKET_MEMBERS, 'an option getter'];
const ACTIONS = ['start', 'stop', 'reconnect', 'send', 'updateOptions', 'readyState', 'throw'];
/** A client that calls back this often in one script would never have come to an end. */
const RUNAWAY = 20_000;

class Thrown extends Error {}

/** An application that does `action` at `place`, on the visits that `when` picks. */
class Application {
  visits = 0;
  stopped = true;
  mostSockets = 0;
  frames = [];

  constructor(world, place, action, when) {
    Object.assign(this, { world, place, action, when });
    this.stream = new ConversationEventStream(this.options());
    world.atEnd(() => this.calm().stream.stop());
  }

  calm() {
    this.when = () => false;
    return this;
  }

  visit(place) {
    if (place !== this.place || !this.stream || !this.when(this.visits++)) return;
    if (this.visits > RUNAWAY) return;
    if (this.action === 'throw') throw new Thrown();
    // Plain recursion in the application itself is not the client's to stop.
    if (this.acting && !CALLBACKS.includes(place) && !PROVIDERS.includes(place)) return;
    this.acting = true;
    this.call(this.action);
    this.acting = false;
  }

  call(method) {
    const steers = ['start', 'stop', 'reconnect'].includes(method);
    // A call reads its options before it acts, so what a getter does comes first.
    const actsLast = this.place === 'an option getter';
    if (steers && !actsLast) this.stopped = method === 'stop';
    try {
      if (method === 'readyState') assert.ok([0, 1, 2, 3].includes(this.stream.readyState));
      else this.stream[method](method === 'updateOptions' ? this.options() : 'text');
      if (steers && actsLast) this.stopped = method === 'stop';
    } catch (error) {
      const mayThrow = method === 'send' || actsLast;
      if (!mayThrow || !(error instanceof Thrown || error instanceof StreamError))
        this.escaped ??= error;
    }
  }

  options() {
    const at = (place, value) => () => (this.visit(place), value);
    const options = {
      url: PLAIN_URL,
      ...Object.fromEntries(CALLBACKS.map((name) => [name, at(name)])),
      onMessage: (event) => (this.frames.push(event.data), this.visit('onMessage')),
      sessionApiKey: this.place === 'sessionApiKey' ? at('sessionApiKey', KEY) : KEY,
      queryParams: at('queryParams', {}),
      createWebSocket: (url) => this.createSocket(url),
    };
    const get = at('an option getter', { enabled: true });
    return Object.defineProperty(options, 'reconnect', { get, enumerable: true });
  }

  createSocket(url) {
    this.visit('createWebSocket');
    const socket = this.world.createSocket(url);
    this.mostSockets = Math.max(this.mostSockets, this.world.liveSockets.length);
    socket.peer = {
      heard: () => this.visit('socket.send'),
      left: () => this.visit('socket.close'),
    };
    return new Proxy(socket, {
      get: (target, name) => {
        if (name === 'readyState') this.visit('socket.readyState');
        return typeof target[name] === 'function' ? target[name].bind(target) : target[name];
      },
    });
  }
}

/** Takes a stream through every kind of transition. Steps that find no socket do nothing. */
async function exercise(world, app) {
  const inState = (state) => world.sockets.find((socket) => socket.readyState === state);
  const steps = [
    () => app.call('start'),
    () => inState(0)?.refuse(),
    () => world.pass(1500),
    () => inState(0)?.accept(),
    () => inState(1)?.deliver({ n: 1 }),
    () => app.call('send'),
    () => app.call('updateOptions'),
    () => inState(1)?.end(1006),
    () => world.pass(15_000),
    () => app.stopped || app.call('reconnect'),
    () => inState(2)?.end(1005),
    () => inState(0)?.accept(),
    () => inState(1)?.end(1000),
  ];
  for (const step of steps) {
    await step();
    await world.pass();
    if (app.stopped) world.assertReleased();
  }
}

async function assertSound(world, app) {
  app.calm();
  assert.ok(app.visits <= RUNAWAY, 'the client kept calling back');
  assert.equal(app.escaped, undefined);
  assert.ok(app.mostSockets <= 1, 'two sockets were live at once');
  const uncaught = await world.takeUncaught();
  assert.deepEqual(
    uncaught.filter((error) => !(error instanceof Thrown)),
    [],
  );

  if (app.stopped) app.call('start');
  await world.until(() => world.liveSockets.length === 1);
  if (world.socket.readyState === 0) world.socket.accept();
  world.socket.deliver('alive');
  assert.equal(app.frames.at(-1), 'alive');
  return uncaught;
}

for (const place of PLACES) {
  describe(`from ${place}`, () => {
    for (const action of ACTIONS) {
      test(`${action}, once at each moment`, async () => {
        let visits = 0;
        await forEachCase('visit', [-1], async (world) => {
          const app = new Application(world, place, action, () => false);
          await exercise(world, app);
          visits = app.visits;
        });
        assert.ok(visits > 0, `the script never reaches ${place}`);

        await forEachCase('visit', range(visits), async (world, chosen) => {
          const app = new Application(world, place, action, (visit) => visit === chosen);
          await exercise(world, app);
          const uncaught = await assertSound(world, app);
          if (action === 'throw' && CALLBACKS.includes(place)) assert.equal(uncaught.length, 1);
        });
      });

      test(`${action}, every time`, () =>
        forEachCase('doing', [action], async (world) => {
          const app = new Application(world, place, action, () => true);
          await exercise(world, app);
          await assertSound(world, app);
        }));
    }
  });
}
