// Uses every entry, through `import` or `require`, and prints how many wasm instances that made.
import { createRequire } from 'node:module';

let instances = 0;
WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(Instance, [module, imports]) {
    // The decoder of the inlined bytes is an instance too, but has no imports.
    if (imports) instances++;
    return new Instance(module, imports);
  },
});

const loaders = { import: (name) => import(name), require: createRequire(import.meta.url) };
const entries = [];
for (const load of process.argv.slice(2).map((name) => loaders[name])) {
  await load('conversation-event-stream/react');
  for (const entry of ['', '/clients', '/slim']) {
    entries.push(await load(`conversation-event-stream${entry}`));
  }
}

const atImport = instances;
for (const entry of entries) entry.buildConversationEventStreamUrl('localhost', 'id');
const errorClasses = new Set(entries.map(({ StreamError }) => StreamError)).size;
console.log(JSON.stringify({ atImport, instances, errorClasses }));
