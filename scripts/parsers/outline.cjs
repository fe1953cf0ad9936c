// Prints what TypeScript's compiler sees in each file that is named on stdin. See ../compare_outlines.py.
const fs = require("fs");
const path = require("path");
const ts = require("typescript");

const settings = new Map();
function optionsFor(file) {
  const found = ts.findConfigFile(path.dirname(path.resolve(file)), ts.sys.fileExists);
  if (!settings.has(found)) {
    const host = { ...ts.sys, readDirectory: () => [], onUnRecoverableConfigFileDiagnostic() {} };
    const given = found && ts.getParsedCommandLineOfConfigFile(found, {}, host)?.options;
    const lenient = { allowJs: true, resolveJsonModule: true, moduleResolution: ts.ModuleResolutionKind.Bundler };
    settings.set(found, { ...given, ...lenient });
  }
  return settings.get(found);
}

const isWrapper = (n) =>
  ts.isParenthesizedExpression(n) || ts.isNonNullExpression(n) || ts.isAsExpression(n) || ts.isSatisfiesExpression(n);
const bare = (n) => (isWrapper(n) || ts.isAwaitExpression(n) ? bare(n.expression) : n);
const holder = (n) => (isWrapper(n.parent) ? holder(n.parent) : n.parent);
const written = (n) => n?.getText().replace(/\s+/g, "") ?? "";
const word = (n) => (n && ts.isStringLiteral(n) ? n.text : written(n));

function lastName(called) {
  const n = bare(called);
  if (ts.isPropertyAccessExpression(n)) return n.name.text;
  if (ts.isCallExpression(n) && word(n.expression) === "require") return word(n.arguments[0]);
  if (ts.isElementAccessExpression(n)) return ts.isStringLiteral(n.argumentExpression) ? n.argumentExpression.text : "";
  return ts.isIdentifier(n) || /^(this|super|import)$/.test(n.getText()) ? n.getText() : "";
}

function nameOf(n) {
  const around = holder(n);
  if (ts.isExpression(n)) {
    const isAssigned = ts.isBinaryExpression(around) && around.operatorToken.kind === ts.SyntaxKind.EqualsToken;
    if (isAssigned && word(around.left) === "module.exports") return word(n.name) || "exports";
    if (isAssigned && !ts.isElementAccessExpression(around.left)) return lastName(around.left);
    const gives = ts.isVariableDeclaration(around) || ts.isPropertyAssignment(around) || ts.isPropertyDeclaration(around);
    return gives ? word(around.name) : word(n.name) || (ts.isExportAssignment(around) ? "default" : "");
  }
  return ts.isConstructorDeclaration(n) ? "constructor" : word(n.name) || "default";
}

for (const file of fs.readFileSync(0, "utf8").split("\n").filter(Boolean)) {
  const source = ts.createSourceFile(file, fs.readFileSync(file, "utf8"), ts.ScriptTarget.Latest, true);
  const row = (...cells) => console.log([file, ...cells].join("\t"));
  if (source.parseDiagnostics.length) continue;
  row("files");
  const line = (n) => source.getLineAndCharacterOfPosition(n.getStart()).line + 1;
  const modules = new Set();
  const imported = (n, module, name, alias, isType) => {
    modules.add(module.text);
    row("imports", line(n), module.text, name, word(alias), Number(Boolean(isType)));
  };
  const listed = (n, elements, isType) => {
    for (const e of elements)
      imported(n, n.moduleSpecifier, word(e.propertyName ?? e.name), e.propertyName && e.name, isType || e.isTypeOnly);
    if (!elements.length) imported(n, n.moduleSpecifier, "", null, isType);
  };
  const required = (module) => (modules.add(module.text), row("required", module.text));
  const isPublic = (n) => {
    const around = ts.isExpression(n) ? holder(n) : n;
    return ts.getCombinedModifierFlags(around) & ts.ModifierFlags.Export && ts.findAncestor(n.parent, (each) =>
      ts.isModuleBlock(each) || ts.isFunctionLike(each)) === undefined;
  };
  const visit = (n) => {
    if (ts.isImportDeclaration(n)) {
      const { name, namedBindings: names, isTypeOnly } = n.importClause ?? {};
      if (name) imported(n, n.moduleSpecifier, "default", name, isTypeOnly);
      if (names?.name) imported(n, n.moduleSpecifier, "*", names.name, isTypeOnly);
      else if (names || !name) listed(n, names?.elements ?? [], isTypeOnly);
    } else if (ts.isExportDeclaration(n) && n.moduleSpecifier) {
      if (n.exportClause?.elements) listed(n, n.exportClause.elements, n.isTypeOnly);
      else imported(n, n.moduleSpecifier, "*", n.exportClause?.name, n.isTypeOnly);
    } else if (ts.isImportEqualsDeclaration(n) && ts.isExternalModuleReference(n.moduleReference)) {
      imported(n, n.moduleReference.expression, "", n.name, n.isTypeOnly);
    } else if (ts.isImportTypeNode(n)) {
      required(n.argument.literal);
    } else if (ts.isCallExpression(n) || ts.isNewExpression(n)) {
      const [first] = n.arguments ?? [];
      if (/^(require|import)$/.test(n.expression.getText()) && first && ts.isStringLiteralLike(first)) required(first);
      row("calls", line(n), lastName(n.expression), n.arguments?.length ?? 0);
    } else if (ts.isTaggedTemplateExpression(n)) {
      row("calls", line(n), lastName(n.tag), 1);
    } else if ((ts.isFunctionLikeDeclaration(n) || ts.isMethodSignature(n)) && nameOf(n)) {
      const parameters = n.parameters.map((p) => `${word(p.name)}:${written(p.type)}=${written(p.initializer)}`);
      row("functions", nameOf(n), parameters.join(","), word(n.type), ts.getDecorators(n)?.length ?? 0);
      if (isPublic(n)) row("public", nameOf(n));
      if (ts.getJSDocCommentsAndTags(n).some((doc) => doc.comment)) row("documented", nameOf(n));
    } else if ((ts.isClassLike(n) || ts.isInterfaceDeclaration(n) || ts.isEnumDeclaration(n)) && nameOf(n)) {
      const bases = (n.heritageClauses ?? []).flatMap((clause) => clause.types);
      const members = n.members.flatMap((m) =>
        ts.isConstructorDeclaration(m) ? m.parameters.filter((p) => ts.isParameterPropertyDeclaration(p, m)) : [m]);
      const fields = members.filter((m) => m.name && !ts.isFunctionLike(m)).map((m) => m.name.getText());
      row("classes", nameOf(n), bases.length, fields.join(","));
    }
    ts.forEachChild(n, visit);
  };
  visit(source);
  for (const module of modules) {
    const found = ts.resolveModuleName(module, path.resolve(file), optionsFor(file), ts.sys).resolvedModule;
    const own = found && path.relative(".", found.resolvedFileName);
    if (own && !/node_modules|^\.\./.test(own)) row("paths", module, own);
  }
}
