import * as library from 'conversation-event-stream';
import { expect, test, vi } from 'vitest';
import defineTests from './suite.cjs';

defineTests({ test, expect, timers: vi, library });
