// Prints what syn sees in each file that is named on stdin. See ../compare_outlines.py.
use quote::ToTokens;
use syn::{spanned::Spanned, visit::Visit, *};

struct Outline(String);

fn word(node: &impl ToTokens) -> String {
    node.to_token_stream().to_string().split_whitespace().collect()
}

fn line(node: &impl Spanned) -> String {
    node.span().start().line.to_string()
}

fn last_name(path: &Path) -> String {
    path.segments.last().unwrap().ident.to_string()
}

fn called(function: &Expr) -> String {
    match function {
        Expr::Path(named) => last_name(&named.path),
        Expr::Field(field) => word(&field.member),
        Expr::Paren(inner) => called(&inner.expr),
        _ => String::new(),
    }
}

impl Outline {
    fn row(&self, cells: &[&str]) {
        println!("{}\t{}", self.0, cells.join("\t"));
    }

    fn uses(&self, at: &str, tree: &UseTree, above: &[String]) {
        let (name, alias) = match tree {
            UseTree::Path(step) => return self.uses(at, &step.tree, &[above, &[step.ident.to_string()]].concat()),
            UseTree::Group(group) => return group.items.iter().for_each(|each| self.uses(at, each, above)),
            UseTree::Rename(renamed) => (word(&renamed.ident), word(&renamed.rename)),
            _ => (word(tree), String::new()),
        };
        match above {
            [] => self.row(&["imports", at, &name, "", &alias, "0"]),
            _ => self.row(&["imports", at, &above.join("::"), if name == "self" { "" } else { &name }, &alias, "0"]),
        }
    }

    fn function(&self, signature: &Signature, attributes: &[Attribute]) {
        let name = signature.ident.to_string();
        let parameters = signature.inputs.iter().map(|each| match each {
            FnArg::Receiver(_) => "self:=".into(),
            FnArg::Typed(typed) => match &*typed.pat {
                Pat::Ident(plain) => format!("{}:{}=", plain.ident, word(&typed.ty)),
                other => format!("{}:{}=", word(other), word(&typed.ty)),
            },
        });
        let outer = attributes.iter().filter(|each| matches!(each.style, AttrStyle::Outer));
        let (docs, others): (Vec<_>, Vec<_>) = outer.partition(|each| each.path.is_ident("doc"));
        let (parameters, returns) = (parameters.collect::<Vec<_>>().join(","), word(&signature.output));
        self.row(&["functions", &name, &parameters, returns.trim_start_matches("->"), &others.len().to_string()]);
        if !docs.is_empty() {
            self.row(&["documented", &name]);
        }
        if others.iter().any(|each| last_name(&each.path) == "test") {
            self.row(&["tests", &name]);
        }
    }

    fn class<'a>(&self, name: &Ident, fields: impl Iterator<Item = Option<&'a Ident>>) {
        self.row(&["classes", &word(name), "", &fields.map(|each| word(&each)).collect::<Vec<_>>().join(",")]);
    }
}

impl Visit<'_> for Outline {
    fn visit_item(&mut self, node: &Item) {
        match node {
            Item::Use(item) => self.uses(&line(&item.use_token), &item.tree, &[]),
            Item::ExternCrate(item) => {
                let alias = item.rename.as_ref().map(|(_, name)| name);
                self.row(&["imports", &line(&item.extern_token), &word(&item.ident), "", &word(&alias), "0"])
            }
            Item::Fn(item) => self.function(&item.sig, &item.attrs),
            Item::Struct(item) => self.class(&item.ident, item.fields.iter().map(|each| each.ident.as_ref())),
            Item::Union(item) => self.class(&item.ident, item.fields.named.iter().map(|each| each.ident.as_ref())),
            Item::Enum(item) => self.class(&item.ident, item.variants.iter().map(|each| Some(&each.ident))),
            Item::Trait(item) => self.class(&item.ident, std::iter::empty()),
            _ => {}
        }
        visit::visit_item(self, node)
    }

    fn visit_impl_item_method(&mut self, node: &ImplItemMethod) {
        self.function(&node.sig, &node.attrs);
        visit::visit_impl_item_method(self, node)
    }

    fn visit_trait_item_method(&mut self, node: &TraitItemMethod) {
        self.function(&node.sig, &node.attrs);
        visit::visit_trait_item_method(self, node)
    }

    fn visit_foreign_item_fn(&mut self, node: &ForeignItemFn) {
        self.function(&node.sig, &node.attrs)
    }

    fn visit_expr(&mut self, node: &Expr) {
        match node {
            Expr::Call(call) => {
                self.row(&["calls", &line(&call.func), &called(&call.func), &call.args.len().to_string()])
            }
            Expr::MethodCall(call) => {
                self.row(&["calls", &line(&call.receiver), &word(&call.method), &call.args.len().to_string()])
            }
            _ => {}
        }
        visit::visit_expr(self, node)
    }

    fn visit_macro(&mut self, node: &Macro) {
        if !node.path.is_ident("macro_rules") {
            self.row(&["calls", &line(&node.path), &format!("{}!", last_name(&node.path)), ""])
        }
    }
}

fn main() {
    for path in std::io::stdin().lines().map(|each| each.unwrap()) {
        if let Ok(file) = parse_file(&std::fs::read_to_string(&path).unwrap_or_default()) {
            let mut outline = Outline(path);
            outline.row(&["files"]);
            outline.visit_file(&file);
        }
    }
}
