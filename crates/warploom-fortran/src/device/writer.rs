//! The state of one C++ function while it is being written.
//!
//! Translating an expression may emit statements first, such as the loop of a `sum`. A variable is
//! declared when it is first met, at the top of the scope that owns it.

use rustc_hash::{FxHashMap, FxHashSet};
use warploom_diagnostics::Diagnostic;
use warploom_syntax::Range;

use super::file::{File, Reach};
use super::stmt::Flow;
use super::{Result, cpp, names};
use crate::model::*;

pub struct Writer<'a> {
    pub program: &'a Program,
    pub file: &'a mut File,
    /// The block being written.
    code: Vec<cpp::Stmt>,
    /// The scopes that are open, outermost first.
    pub frames: Vec<Frame<'a>>,
    pub bindings: FxHashMap<SymbolId, Binding>,
    /// What stands for a node of the model: one of its elements, or a kernel's parameter.
    pub substitutes: FxHashMap<*const Expr, Binding>,
    names: FxHashMap<SymbolId, String>,
    taken: FxHashSet<String>,
    counters: FxHashMap<String, usize>,
    pub flow: Flow,
    pub reach: Reach,
    /// In a kernel, the module arrays that its launcher must pass.
    pub module_arrays: Option<Vec<SymbolId>>,
    /// The statement or declaration being translated.
    pub here: Range,
}

pub struct Frame<'a> {
    pub scope: Option<ScopeId>,
    pub unit: Option<&'a Unit>,
    /// The declarations.
    pub prologue: Vec<cpp::Stmt>,
}

/// How C++ names a variable.
#[derive(Clone, Debug)]
pub struct Binding {
    pub value: cpp::Expr,
    pub storage: Storage,
    /// Of an optional dummy, whether it is present.
    pub present: Option<cpp::Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// A scalar, or an array or view with the bounds that were declared.
    Direct,
    /// A view whose first stride is 1.
    UnitStride,
    /// A view of an array that came as a bare address, though its shape is assumed.
    Unbounded,
    /// A pointer to a scalar, or a descriptor.
    Indirect,
    /// The current element of an operand.
    Element,
}

impl Binding {
    pub fn new(value: cpp::Expr, storage: Storage) -> Binding {
        Binding { value, storage, present: None }
    }

    pub fn direct(value: cpp::Expr) -> Binding {
        Binding::new(value, Storage::Direct)
    }

    /// The scalar itself, if this is a pointer to it.
    pub fn scalar(self) -> cpp::Expr {
        if self.storage == Storage::Indirect { self.value.dereference() } else { self.value }
    }
}

impl<'a> Writer<'a> {
    pub fn new(program: &'a Program, file: &'a mut File) -> Writer<'a> {
        Writer {
            program,
            file,
            code: Vec::new(),
            frames: Vec::new(),
            bindings: FxHashMap::default(),
            substitutes: FxHashMap::default(),
            names: FxHashMap::default(),
            taken: FxHashSet::default(),
            counters: FxHashMap::default(),
            flow: Flow::default(),
            reach: Reach::default(),
            module_arrays: None,
            here: Range::default(),
        }
    }

    /// Runs `write` for another function, whose names are not this one's.
    pub fn apart<T>(&mut self, write: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        write(&mut Writer { here: self.here, ..Writer::new(self.program, self.file) })
    }

    pub fn emit(&mut self, stmt: cpp::Stmt) {
        self.code.push(stmt);
    }

    pub fn emit_all(&mut self, stmts: Vec<cpp::Stmt>) {
        self.code.extend(stmts);
    }

    /// Runs `write`, and returns what it emitted.
    pub fn collect<T>(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(Vec<cpp::Stmt>, T)> {
        let outer = std::mem::take(&mut self.code);
        let result = write(self);
        let inner = std::mem::replace(&mut self.code, outer);
        Ok((inner, result?))
    }

    pub fn block(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<Vec<cpp::Stmt>> {
        Ok(self.collect(write)?.0)
    }

    /// A block that starts with the declarations of a scope.
    pub fn scope(
        &mut self,
        scope: Option<ScopeId>,
        unit: Option<&'a Unit>,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Vec<cpp::Stmt>> {
        self.frames.push(Frame { scope, unit, prologue: Vec::new() });
        let body = self.block(write);
        let mut prologue = self.frames.pop().map(|frame| frame.prologue).unwrap_or_default();
        if !prologue.is_empty() && !matches!(body.as_deref(), Ok([] | [cpp::Stmt::Line(_), ..])) {
            prologue.extend(self.line(self.here).map(cpp::Stmt::Line));
        }
        prologue.extend(body?);
        Ok(prologue)
    }

    /// Adds what `write` emits to the declarations of an open scope, as of the line at `range`.
    pub fn in_prologue<T>(
        &mut self,
        frame: usize,
        range: Range,
        write: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let here = self.here;
        if !range.is_empty() {
            self.here = range;
        }
        let (code, result) = self.collect(write)?;
        let line = self.line(self.here).filter(|_| !code.is_empty()).map(cpp::Stmt::Line);
        self.frames[frame].prologue.extend(line.into_iter().chain(code));
        self.here = here;
        Ok(result)
    }

    /// A value whose statements run only when it is evaluated, as the second operand of `&&` is.
    pub fn lazily(
        &mut self,
        ty: Type,
        write: impl FnOnce(&mut Self) -> Result<cpp::Expr>,
    ) -> Result<cpp::Expr> {
        if matches!(ty, Type::Character(_)) {
            return write(self);
        }
        let (mut body, value) = self.collect(write)?;
        if body.is_empty() {
            return Ok(value);
        }
        body.push(cpp::Stmt::Return(Some(value)));
        let lambda = cpp::Lambda { parameters: Vec::new(), result: Some(self.ty(ty)?), body };
        Ok(cpp::Expr::Lambda(Box::new(lambda)).call([]))
    }

    /// Runs `write` with values standing for some nodes.
    pub fn substituting<T>(
        &mut self,
        values: Vec<(&Expr, cpp::Expr)>,
        write: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let mut hidden = Vec::with_capacity(values.len());
        for (node, value) in values {
            let node = std::ptr::from_ref(node);
            hidden
                .push((node, self.substitutes.insert(node, Binding::new(value, Storage::Element))));
        }
        let result = write(self);
        for (node, previous) in hidden.into_iter().rev() {
            match previous {
                Some(previous) => self.substitutes.insert(node, previous),
                None => self.substitutes.remove(&node),
            };
        }
        result
    }

    pub fn substitute(&self, node: &Expr) -> Option<&Binding> {
        self.substitutes.get(&std::ptr::from_ref(node))
    }

    /// The name of a symbol in this function.
    pub fn name(&mut self, id: SymbolId) -> String {
        if let Some(name) = self.names.get(&id) {
            return name.clone();
        }
        let name = self.unique(&self.program[id].name);
        self.names.insert(id, name.clone());
        name
    }

    /// A user's name, or one like it if that is taken.
    pub fn unique(&mut self, name: &str) -> String {
        let name = names::identifier(name);
        if self.taken.insert(name.clone()) { name } else { self.fresh(&format!("{name}N")) }
    }

    /// A name for something that the user did not write. The stem has a capital letter.
    pub fn fresh(&mut self, stem: &str) -> String {
        let count = self.counters.entry(stem.to_owned()).or_default();
        *count += 1;
        format!("{stem}{count}")
    }

    pub fn declare(&mut self, variable: cpp::Variable) -> cpp::Expr {
        let name = variable.expr();
        self.emit(cpp::Stmt::Declare(variable));
        name
    }

    pub fn local(&mut self, stem: &str, ty: cpp::Type, value: cpp::Expr) -> cpp::Expr {
        let name = self.fresh(stem);
        self.declare(cpp::Variable::new(ty, name).value(value))
    }

    /// Evaluates a value now, unless it is a constant.
    pub fn hoist(&mut self, stem: &str, ty: cpp::Type, value: cpp::Expr) -> cpp::Expr {
        if value.is_literal() { value } else { self.local(stem, ty.constant(), value) }
    }

    /// Evaluates a Fortran scalar now.
    pub fn hoist_value(&mut self, ty: Type, value: cpp::Expr) -> Result<cpp::Expr> {
        if let Type::Character(_) = ty {
            let copy = cpp::support("copy", [value]);
            return Ok(self.local("Text", cpp::Type::support("String", []), copy));
        }
        if value.is_literal() {
            return Ok(value);
        }
        let ty = self.ty(ty)?;
        Ok(self.local("Value", ty, value))
    }

    pub fn line(&self, range: Range) -> Option<cpp::Line> {
        let location =
            (!range.is_empty()).then(|| self.program.syntax.cooked.location(range.start))?;
        Some(cpp::Line { file: location.file.to_owned(), number: location.line.max(1) })
    }

    /// The C++ type of a scalar that is not a character.
    pub fn ty(&mut self, ty: Type) -> Result<cpp::Type> {
        self.sized_ty(ty, None)
    }

    pub fn sized_ty(&mut self, ty: Type, length: Option<i64>) -> Result<cpp::Type> {
        self.file.types.scalar(self.program, ty, length).ok_or_else(|| self.unsupported_type(ty))
    }

    /// The C++ type that stores a value or element of an expression.
    pub fn element_ty(&mut self, expr: &Expr) -> Result<cpp::Type> {
        let is_text = matches!(expr.ty, Type::Character(_));
        self.sized_ty(expr.ty, is_text.then(|| self.program.constant_length(expr)).flatten())
    }

    pub fn variable_ty(&mut self, variable: &Variable) -> Result<cpp::Type> {
        self.file.types.element(self.program, variable).ok_or_else(|| self.unusable(variable))
    }

    /// The type of a variable's elements, without `volatile`.
    pub fn plain_ty(&mut self, variable: &Variable) -> Result<cpp::Type> {
        self.sized_ty(variable.ty, super::types::constant_length(self.program, variable))
    }

    pub fn storage_ty(&mut self, variable: &Variable) -> Result<cpp::Type> {
        if self.program.bytes_of(variable).is_some_and(|bytes| bytes > 1 << 40) {
            return Err(self.unsupported("a variable of more than 1 TiB").code("limit"));
        }
        self.file.types.storage(self.program, variable).ok_or_else(|| self.unusable(variable))
    }

    fn unusable(&self, variable: &Variable) -> Diagnostic {
        let ty = self.program.type_name(variable.ty);
        match variable.ty {
            Type::Class(_) => self.unsupported("polymorphic data"),
            _ if variable.volatile => self.unsupported(format!("a volatile `{ty}`")),
            ty => self.unsupported_type(ty),
        }
    }

    fn unsupported_type(&self, ty: Type) -> Diagnostic {
        match ty {
            Type::Character(1) => self.unsupported("storing characters whose length varies"),
            Type::Character(kind) => self.unsupported(format!("`character(kind={kind})`")),
            _ => self.unsupported(format!("`{}`", self.program.type_name(ty))),
        }
    }

    /// For something that may be legal. `what` is the subject of the sentence.
    pub fn unsupported(&self, what: impl AsRef<str>) -> Diagnostic {
        self.unsupported_at(self.here, what)
    }

    pub fn unsupported_at(&self, range: Range, what: impl AsRef<str>) -> Diagnostic {
        let message = format!("{} is not supported in device code", what.as_ref());
        self.located(Diagnostic::unsupported(message), range)
    }

    /// For a mistake in the program. gfortran never sees device code, so it cannot report these.
    pub fn error(&self, range: Range, message: impl Into<String>) -> Diagnostic {
        self.located(Diagnostic::error(message), range)
    }

    fn located(&self, diagnostic: Diagnostic, range: Range) -> Diagnostic {
        diagnostic.at(self.program.span(if range.is_empty() { self.here } else { range }))
    }

    /// The variable that a symbol is.
    pub fn variable(&self, id: SymbolId) -> Result<&'a Variable> {
        let symbol = &self.program[id];
        symbol.variable().ok_or_else(|| self.unsupported(format!("this use of `{}`", symbol.name)))
    }
}
