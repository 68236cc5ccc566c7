import assert from 'node:assert/strict';
import { AgentClient } from 'conversation-event-stream';
import { Chat } from './support/chat.mjs';
import { ALL_FEATURES, EnvelopeServer } from './support/envelope-server.mjs';
import { assertStreamError, watch } from './support/errors.mjs';
import { range } from './support/random.mjs';
import { scenario } from './support/world.mjs';

async function offline(world, features) {
  const server = new EnvelopeServer(world, features);
  const chat = await Chat.ready(world);
  server.down = true;
  server.cut();
  return { server, chat, client: chat.client };
}

for (const features of [[], ['ack'], ALL_FEATURES]) {
  scenario(`commands wait, then follow the handshake in order: [${features}]`, async (world) => {
    const { server, chat, client } = await offline(world, features);
    client.sendUserMessage('one');
    client.abort();
    client.sendUserMessage('two');
    assert.deepEqual(chat.rows, ['user[queued] one', 'user[queued] two']);
    server.down = false;
    await world.until(() => server.commands.length === 3);
    const types = world.socket.sentJson.map(({ type }) => type);
    assert.deepEqual(types, ['open', 'user-message', 'abort', 'user-message']);
    assert.deepEqual(server.messages, ['one', 'two']);
  });
}

scenario('a message given before connect() waits for it', async (world) => {
  const server = new EnvelopeServer(world);
  const client = new AgentClient({ url: server.url });
  world.atEnd(() => client.disconnect());
  client.sendUserMessage('early');
  assert.equal(world.sockets.length, 0);
  client.connect();
  await world.pass(20);
  assert.deepEqual(server.messages, ['early']);
  assert.deepEqual(
    client.getSnapshot().transcript.map(({ delivery }) => delivery),
    ['delivered'],
  );
});

scenario('content that changes after the call goes out as it was', async (world) => {
  const { server, client } = await offline(world);
  const blocks = [{ type: 'text', text: 'as typed' }];
  client.sendUserContent(blocks);
  blocks[0].text = 'cleared for the next message';
  server.down = false;
  await world.until(() => server.commands.length === 1);
  assert.deepEqual(server.messages, ['as typed']);
});

for (const lost of ['command', 'receipt']) {
  scenario(`with ack, a lost ${lost} still means one delivery`, async (world) => {
    const server = new EnvelopeServer(world);
    const chat = await Chat.ready(world);
    if (lost === 'command') server.blackHole();
    server.acknowledging = false;
    const fates = ['one', 'two'].map((each) => watch(chat.client.sendUserMessage(each)));
    await world.pass(20);
    assert.deepEqual(chat.rows, ['user[sending] one', 'user[sending] two']);
    server.acknowledging = true;
    server.cut();
    await world.until(() => fates.every(({ state }) => state === 'resolved'));
    assert.deepEqual(server.messages, ['one', 'two']);
    assert.deepEqual(chat.rows, ['user[delivered] one', 'user[delivered] two']);
  });
}

scenario(
  'without ack, a written message is never sent again, nor shown as delivered',
  async (world) => {
    const server = new EnvelopeServer(world, []);
    const chat = await Chat.ready(world);
    server.blackHole();
    chat.client.sendUserMessage('lost');
    server.cut();
    await world.until(() => chat.ofType('ready').length === 2);
    await world.pass(20);
    assert.deepEqual([server.messages, chat.rows], [[], ['user[unconfirmed] lost']]);
  },
);

scenario('an unconfirmed message that never arrived still shows after connect()', async (world) => {
  const server = new EnvelopeServer(world);
  const chat = await Chat.ready(world);
  server.blackHole();
  chat.client.sendUserMessage('lost');
  chat.client.disconnect();
  chat.client.connect();
  await world.pass(1000);
  assert.match(chat.rows.join(), /^user\[(unconfirmed|failed)] lost$/);
});

scenario('disconnect() fails what waits, and marks what may have arrived', async (world) => {
  const server = new EnvelopeServer(world);
  const chat = await Chat.ready(world);
  server.blackHole();
  const fates = [watch(chat.client.sendUserMessage('written'))];
  server.cut();
  fates.push(watch(chat.client.sendUserMessage('queued')));
  chat.client.disconnect();
  await world.pass();
  assert.deepEqual(
    fates.map(({ state }) => state),
    ['rejected', 'rejected'],
  );
  assert.deepEqual(chat.rows, ['user[unconfirmed] written', 'user[failed] queued']);
});

for (const [limit, size, fitting] of [
  ['1,000 commands', 1, 1000],
  ['64 MiB', 10 * 2 ** 20, 6],
]) {
  scenario(`the outbox holds ${limit}, then answers queue_full`, async (world) => {
    const { server, chat, client } = await offline(world);
    const fates = range(fitting + 1).map(() => watch(client.sendUserMessage('x'.repeat(size))));
    await world.pass();
    assertStreamError(fates.pop().error, 'queue_full');
    assert.equal(
      chat.snapshot.transcript.filter(({ delivery }) => delivery === 'failed').length,
      1,
    );
    assert.ok(chat.errorCodes.includes('queue_full'));
    server.down = false;
    await world.until(() => fates.every(({ state }) => state === 'resolved'));
    assert.equal(server.commands.length, fitting);
  });
}
