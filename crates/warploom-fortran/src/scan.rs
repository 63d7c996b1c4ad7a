//! Which modules a file defines and uses, from its syntax alone.

use std::path::Path;

use warploom_diagnostics::{Diagnostic, SourceMap};
use warploom_syntax::ast;
use warploom_syntax::limits::with_large_stack;
use warploom_syntax::visit::{Visitor, walk_stmt, walk_unit};

use crate::{Options, Report, modules};

/// The modules that a file defines and needs, in lower case. A submodule is `ancestor@name`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Dependencies {
    pub defines: Vec<String>,
    /// Sorted, and without those that the file defines or that Fortran itself has.
    pub uses: Vec<String>,
}

/// Finds the modules that a file defines and uses, so that files can be put in order.
pub fn scan(
    sources: &mut SourceMap,
    path: &Path,
    options: &Options,
) -> Result<Dependencies, Vec<Diagnostic>> {
    with_large_stack(|| {
        let parse = crate::parse(sources, path, options, &mut Report::default())?;
        let mut found = Dependencies::default();
        parse.file.units.iter().for_each(|unit| found.unit(unit));
        let Dependencies { defines, mut uses } = found;
        uses.sort();
        uses.dedup();
        uses.retain(|name| !defines.contains(name) && !modules::is_standard(name));
        Ok(Dependencies { defines, uses })
    })
}

impl<'ast> Visitor<'ast> for Dependencies {
    fn unit(&mut self, unit: &'ast ast::Unit) {
        match (&unit.kind, &unit.name) {
            (ast::UnitKind::Module, Some(name)) => self.defines.push(name.text.to_string()),
            (ast::UnitKind::Submodule { ancestor, parent }, Some(name)) => {
                let key = |name: &ast::Name| format!("{}@{}", ancestor.text, name.text);
                self.defines.push(key(name));
                self.uses.push(parent.as_ref().map_or_else(|| ancestor.text.to_string(), key));
            }
            _ => {}
        }
        walk_unit(self, unit);
    }

    fn stmt(&mut self, statement: &'ast ast::Stmt) {
        match &statement.kind {
            ast::StmtKind::Use(used) => self.uses.push(used.module.text.to_string()),
            _ => walk_stmt(self, statement),
        }
    }

    fn expr(&mut self, _: &'ast ast::Expr) {}
}
