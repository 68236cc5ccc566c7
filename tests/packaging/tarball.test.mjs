import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import ts from 'typescript';
import { root } from '../../scripts/tools/shell.mjs';
import { exec, installProject, pack } from './support/project.mjs';

let project, tarball, files;
before(async () => {
  project = await installProject('plain');
  tarball = await pack(project.dir);
  files = readdirSync(project.installed, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
});
after(() => project?.remove());

const lint = (program, ...args) => exec(root, join(root, 'node_modules', '.bin', program), args);
const read = (file) => readFileSync(join(project.installed, file), 'utf8');

test('publint has nothing to say', async () => {
  assert.match((await lint('publint', '--strict', tarball)).stdout, /All good/);
});

test('Are The Types Wrong finds no problem', async () => {
  // Those two are files to serve, not modules to import.
  const { stdout } = await lint('attw', tarball, '--exclude-entrypoints', 'core.wasm', 'global.js');
  assert.match(stdout, /No problems found/);
});

test('it has the licence, no dependencies, and no path of the machine that built it', () => {
  assert.match(read('LICENSE'), /^MIT License/);
  assert.equal(JSON.parse(read('package.json')).dependencies, undefined);
  for (const file of files) {
    const text = readFileSync(file, 'latin1');
    assert.ok(![root, `${homedir()}/.`].some((path) => text.includes(path)), file);
  }
});

test('the React entry is marked as client code', () => {
  for (const file of ['pkg/dist/react.js', 'pkg/dist/cjs/react.js']) {
    assert.match(read(file), /^("use strict";\n)?"use client";/);
  }
});

test('the types stand alone, every export is documented, and none is `any`', () => {
  const roots = files.filter((file) => file.endsWith('.d.ts') && !file.includes('cjs'));
  const program = ts.createProgram(roots, {
    strict: true,
    module: ts.ModuleKind.NodeNext,
    lib: ['lib.es2022.d.ts', 'lib.dom.d.ts'],
    types: [],
  });
  const problems = ts
    .getPreEmitDiagnostics(program)
    .map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'));

  const checker = program.getTypeChecker();
  for (const source of roots.map((file) => program.getSourceFile(file))) {
    for (const name of checker.getExportsOfModule(checker.getSymbolAtLocation(source))) {
      const symbol = name.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(name) : name;
      if (symbol.getDocumentationComment(checker).length === 0) {
        problems.push(`${symbol.name} has no doc comment`);
      }
    }
    source.forEachChild(function findAny(node) {
      if (node.kind === ts.SyntaxKind.AnyKeyword) problems.push(node.parent.getText());
      node.forEachChild(findAny);
    });
  }
  assert.deepEqual([...new Set(problems)], []);
});
