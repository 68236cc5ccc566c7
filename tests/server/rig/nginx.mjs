import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { nginxPath } from '../../../scripts/tools/index.mjs';
import { freePort } from '../../../www/openhands/free-port.mjs';
import { until } from '../../support/until.mjs';

const TEMP_PATHS = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];

const config = ({ port, prefix, upstream, idleSeconds }) => `
daemon off;
pid nginx.pid;
events {}
http {
  access_log off;
  ${TEMP_PATHS.map((name) => `${name}_temp_path ${name};`).join('\n')}
  map $http_upgrade $connection_upgrade { default upgrade; '' close; }
  server {
    listen 127.0.0.1:${port};
    location / { return 404; }
    location ${prefix}/ {
      proxy_pass ${upstream}/;
      proxy_http_version 1.1;
      proxy_set_header Upgrade $http_upgrade;
      proxy_set_header Connection $connection_upgrade;
      proxy_read_timeout ${idleSeconds}s;
    }
  }
}`;

/** Serves `upstream` under `prefix` until the test ends, and returns that base URL. */
export async function startNginx(t, options) {
  const folder = mkdtempSync(join(tmpdir(), 'nginx-'));
  chmodSync(folder, 0o755); // Started by root, the workers run as another user.
  const port = await freePort();
  writeFileSync(join(folder, 'nginx.conf'), config({ port, ...options }));

  const args = ['-p', folder, '-c', 'nginx.conf', '-e', 'error.log'];
  const nginx = spawn(nginxPath(), args, { stdio: ['ignore', 'ignore', 'inherit'] });
  t.after(async () => {
    if (nginx.kill()) await once(nginx, 'exit');
    rmSync(folder, { recursive: true });
  });

  const base = `http://127.0.0.1:${port}${options.prefix}`;
  await until(() =>
    fetch(`${base}/ready`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
  return base;
}
