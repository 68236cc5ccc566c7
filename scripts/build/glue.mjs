// wasm-bindgen's glue, compiled for the optimised module. Neither step knows the glue's text.
import { readFileSync } from 'node:fs';
import { transform } from 'esbuild';
import ts from 'typescript';
import { glueFile, shortNamesFile } from './paths.mjs';

/**
 * wasm-bindgen names a snippet once for each function imported from it, in one object literal, and
 * bundlers warn about that. Only the last of equal keys counts, so the others can go.
 * @type {ts.TransformerFactory<ts.SourceFile>}
 */
const dropOverriddenKeys = (context) => (file) => {
  /** @param {ts.ObjectLiteralElementLike} property */
  const quotedKey = ({ name }) => (name && ts.isStringLiteral(name) ? name.text : undefined);
  /**
   * @param {ts.Node} node
   * @returns {ts.Node}
   */
  function visit(node) {
    if (!ts.isObjectLiteralExpression(node)) return ts.visitEachChild(node, visit, context);
    const keys = node.properties.map(quotedKey);
    const kept = node.properties.filter((_, at) => !keys[at] || keys.lastIndexOf(keys[at]) === at);
    return ts.factory.updateObjectLiteralExpression(node, kept);
  }
  return ts.visitEachChild(file, visit, context);
};

export async function compiledGlue() {
  const { outputText } = ts.transpileModule(readFileSync(glueFile, 'utf8'), {
    compilerOptions: { target: ts.ScriptTarget.ESNext, module: ts.ModuleKind.ESNext },
    transformers: { before: [dropOverriddenKeys] },
  });

  const mangleCache = JSON.parse(readFileSync(shortNamesFile, 'utf8'));
  const names = Object.keys(mangleCache).map((name) => name.replace(/\W/g, '\\$&'));
  const { code } = await transform(outputText, {
    mangleProps: new RegExp(`^(${names.join('|')})$`),
    mangleQuoted: true,
    mangleCache,
  });
  return code;
}
