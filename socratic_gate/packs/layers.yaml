version: 1
about: Imports point down through the layers, keep out of what is forbidden, and make no cycle.

settings:
  order:
    about: Globs for the layers, from the top down. An inner list holds siblings that may not use one another.
    form: globs
    default: []
  forbid:
    about: Imports that must not be made. Each has `from`, a glob, and `to`, a glob or a module; either may be a list.
    form: from and to
    default: []
  cycles:
    about: Whether files may import one another in a circle.
    default: true

define:
  listed(value): value if kind(value) == "list" else [value]
  level(path): index([glob(path, listed(each)) for each in data.order], true)
  layer(path): '[each for each in listed(data.order[level(path)]) if glob(path, each)][0]'
  dotted(name): replace(replace(replace(name, "node:", ""), "::", "."), "/", ".") + "."
  is_module(i, name): starts_with(dotted(i.module) + i.name + ".", dotted(name))
  # Where an import leads cannot be told in Rust or Java, so there only a glob asks.
  may_be_path(name): '"*" in name or not glob(file.path, "**/*.{rs,java}")'

rules:
  order:
    message: "{layer(file.path)} may not import from {layer(i.path)}"
    why: A layer that uses one above or beside it can no longer be changed, or understood, by itself.
    paths: &code "**/*.{py,pyi,js,jsx,mjs,cjs,ts,tsx,mts,cts,go,rs,java}"
    existing: allow
    let: {own: level(file.path), own_layer: layer(file.path), other: level(i.path)}
    for: {i: "file.code.imports if has(level(file.path)) else []"}
    when: has(i.path) and has(other)
    require: other > own or (other == own and layer(i.path) == own_layer)
    fix: move what both need to a lower layer, or have the caller hand it in

  forbid:
    message: "this file may not import {to}"
    why: The policy keeps these two apart.
    paths: *code
    existing: allow
    for:
      ban: '[each for each in data.forbid if glob(file.path, listed(each["from"]))]'
      to: listed(ban.to)
      i: file.code.imports
    forbid: is_module(i, to) or (may_be_path(to) and glob(i.path, to))
    fix: remove the import of {i.module}, and reach it through code that may use it

  cycles:
    message: "this import closes a circle: {cycle}"
    why: Files that import one another cannot be loaded, tested or moved apart.
    # Go's compiler refuses them itself.
    paths: "**/*.{py,pyi,js,jsx,mjs,cjs,ts,tsx,mts,cts}"
    existing: allow
    for: {cycle: "[] if data.cycles else import_cycles(file)"}
    forbid: has(cycle)
    fix: remove one import of the circle, by moving what it needs to a file that both can use
