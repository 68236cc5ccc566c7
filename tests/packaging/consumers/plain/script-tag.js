globalThis.run = (socket) => globalThis.converse(globalThis.conversationEventStream, socket);
