import { AgentClient } from 'conversation-event-stream';
import '../scenario.js';

globalThis.run = (socket) => globalThis.converse({ AgentClient }, socket);
