import { readFileSync } from 'node:fs';
import os from 'node:os';

/** The hardware, and how busy it is: a figure means little without both. */
export function describeMachine() {
  const memory = Math.round(os.totalmem() / 2 ** 30);
  return (
    `${os.cpus()[0].model}, ${os.availableParallelism()} cores, ${memory} GiB, ` +
    `${os.type()} ${os.arch()}, Node ${process.versions.node}; ` +
    `load average ${os.loadavg()[0].toFixed(1)} at the start.`
  );
}

/** @param {string[]} names Installed packages. */
export function describePackages(names) {
  const described = names.map((name) => {
    const manifest = new URL(`../../node_modules/${name}/package.json`, import.meta.url);
    return `${name} ${JSON.parse(readFileSync(manifest, 'utf8')).version}`;
  });
  return described.join(', ');
}
