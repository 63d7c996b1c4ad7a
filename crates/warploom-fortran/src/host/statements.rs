//! Executable statements.

use warploom_syntax::{Range, ast};

use super::expressions::Edit;
use super::{Rewriter, construct};
use crate::model::*;

/// The specifiers of I/O statements that give a result. Those of `inquire` nearly all do.
const RESULT_SPECIFIERS: &[&str] = &["iomsg", "iostat", "newunit", "size"];

impl Rewriter<'_, '_> {
    pub(super) fn statements(&mut self, statements: &[Stmt]) {
        statements.iter().for_each(|stmt| self.statement(stmt));
    }

    fn statement(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::If { branches, single: true } => self.if_statement(stmt, &branches[0]),
            StmtKind::If { branches, .. } => {
                self.construct(stmt, |this| {
                    for (index, branch) in branches.iter().enumerate() {
                        this.frame.is_deferred = index > 0;
                        let edit =
                            branch.condition.as_ref().map(|it| (it.range, this.condition(it)));
                        this.apply(edit);
                    }
                });
            }
            StmtKind::Do(nested) => self.do_construct(stmt, nested),
            StmtKind::Where { .. } | StmtKind::Forall { .. } => self.masked_assignments(stmt),
            StmtKind::KernelLoop(kernel) => {
                let text = self.enclosed(|this| this.kernel_loop(stmt, kernel));
                self.replace_loop(stmt, text);
            }
            StmtKind::Associate { scope, selectors, block } => {
                self.around(
                    stmt,
                    |this| {
                        let edits: Vec<Edit> =
                            selectors.iter().map(|it| (it.range, this.reference(it))).collect();
                        this.apply(edits);
                    },
                    |this| this.within(*scope, |this| this.statements(&block.body)),
                );
            }
            StmtKind::SelectType { selector, guards, .. } => {
                let selector = |this: &mut Self| {
                    let edit = (selector.range, this.reference(selector));
                    this.apply([edit]);
                };
                self.around(stmt, selector, |this| {
                    for guard in guards {
                        this.within(guard.scope, |this| this.statements(&guard.block.body));
                    }
                });
            }
            StmtKind::SelectCase { .. } => self.construct(stmt, |this| this.apply_values(stmt)),
            StmtKind::Block { scope, block } => self.within(*scope, |this| {
                let Some(syntax) = this.blocks.get(&stmt.site.id).copied() else {
                    return this.statements(&block.body);
                };
                let prologue = this.specification(&syntax.spec);
                this.insert_prologue(prologue, &block.body, &syntax.body, syntax.end);
                this.scope_body(&block.body, stmt.site.id, syntax.end);
            }),
            _ => {
                let (text, frame) = self.framed(|this| this.action(stmt));
                if text.is_some() || !frame.is_empty() {
                    let text = text.unwrap_or_else(|| self.editor.text(stmt.site.range));
                    self.editor.replace(stmt.site.range, frame.around(text));
                }
            }
        }
    }

    /// The new text of a statement that holds no other.
    fn action(&mut self, stmt: &Stmt) -> Option<String> {
        let range = stmt.site.range;
        let mut edits = Vec::new();
        match &stmt.kind {
            StmtKind::Assignment { target, value } => return self.assignment(target, value, range),
            StmtKind::Call(call) if self.drops_status(call) => {
                let reference = Range::new(call.name_range.start, range.end);
                let text = self.call(call, reference, false);
                let text = text.unwrap_or_else(|| self.editor.text(reference));
                let brackets = if text.ends_with(')') { "" } else { "()" };
                return Some(format!("if ({text}{brackets} /= 0) continue\n"));
            }
            StmtKind::Call(call) => return self.call(call, range, true),
            StmtKind::IntrinsicCall(call) => return self.intrinsic_subroutine(call, range),
            StmtKind::Launch { call, chevrons } => return self.launch(call, chevrons, range),
            StmtKind::Allocate(allocate) if self.allocates_cuda_data(allocate) => {
                return Some(self.allocate(allocate, range));
            }
            StmtKind::Allocate(allocate) => edits = self.plain_allocation(allocate),
            StmtKind::Deallocate { objects, stream, .. } => {
                // Freeing waits for every stream.
                edits.extend(stream.as_ref().map(|stream| self.without_argument(stream)));
                objects.iter().for_each(|object| self.before_deallocation(object));
                stmt.for_each_expr(&mut |it| edits.push((it.range, self.reference(it))));
            }
            StmtKind::PointerAssignment { pointer, bounds, target } => {
                edits.extend([pointer, target].map(|it| (it.range, self.reference(it))));
                bounds.iter().for_each(|it| {
                    it.for_each_expr(&mut |it| edits.push((it.range, self.value(it))))
                });
            }
            StmtKind::Nullify(pointers) => {
                edits.extend(pointers.iter().map(|it| (it.range, self.reference(it))))
            }
            StmtKind::Io(io) => edits = self.io(io),
            StmtKind::Return | StmtKind::Exit(_) | StmtKind::Cycle(_) | StmtKind::Goto(_) => {
                self.leave_scopes(&stmt.kind)
            }
            _ => stmt.for_each_expr(&mut |it| edits.push((it.range, self.value(it)))),
        }
        self.splice(range, edits)
    }

    /// Whether a function of `cudafor` is called as a subroutine, as `cudaProfilerStart` often is.
    fn drops_status(&self, call: &Call) -> bool {
        let program = self.program;
        let result =
            program[call.procedure].procedure().and_then(|it| program[it.result?].variable());
        result.is_some_and(|it| matches!(it.ty, Type::Integer(_)))
            && program.module_of(call.procedure).is_some_and(|it| program[it].name == "cudafor")
    }

    fn io(&mut self, io: &Io) -> Vec<Edit> {
        let mut edits = match io.keyword {
            "read" => self.list(&io.items, &mut Self::definition),
            "inquire" => self.list(&io.items, &mut Self::reference),
            _ => self.list(&io.items, &mut Self::value),
        };
        for (keyword, value) in &io.specifiers {
            let Some(value) = value else { continue };
            self.namelist(value, io.keyword == "read");
            let is_result = RESULT_SPECIFIERS.contains(&keyword.as_str())
                || io.keyword == "inquire" && keyword != "unit" && keyword != "file";
            edits.push((
                value.range,
                if is_result { self.definition(value) } else { self.value(value) },
            ));
        }
        edits
    }

    fn apply(&mut self, edits: impl IntoIterator<Item = Edit>) {
        for (range, text) in edits {
            text.into_iter().for_each(|text| self.editor.replace(range, text));
        }
    }

    fn apply_values(&mut self, stmt: &Stmt) {
        let mut edits = Vec::new();
        stmt.for_each_expr(&mut |it| edits.push((it.range, self.value(it))));
        self.apply(edits);
    }

    /// Edits a construct's own expressions with `headers`, then the statements inside it.
    fn construct(&mut self, stmt: &Stmt, headers: impl FnOnce(&mut Self)) {
        self.around(stmt, headers, |this| stmt.for_each_child(&mut |child| this.statement(child)));
    }

    fn around(
        &mut self,
        stmt: &Stmt,
        headers: impl FnOnce(&mut Self),
        body: impl FnOnce(&mut Self),
    ) {
        let ((), frame) = self.framed(headers);
        body(self);
        if !frame.is_empty() {
            let (opening, closing) = frame.into_halves();
            self.editor.replace(stmt.site.range, opening + &self.editor.text(stmt.site.range));
            self.editor.insert_after(stmt.end.id, closing);
        }
    }

    fn if_statement(&mut self, stmt: &Stmt, branch: &Branch) {
        let (Some(condition), [action, ..]) = (&branch.condition, &branch.block.body[..]) else {
            return;
        };
        let (new_condition, frame) = self.framed(|this| this.condition(condition));
        self.apply([(condition.range, new_condition)]);
        self.statement(action);
        let is_construct = self.editor.has_lines(action.site.range);
        if is_construct || !frame.is_empty() {
            let first = format!("if ({}) then", self.editor.text(condition.range));
            let text = construct(&first, [self.editor.text(action.site.range)], "end if");
            self.editor.replace(stmt.site.range, frame.around(text));
        }
    }

    fn do_construct(&mut self, stmt: &Stmt, nested: &Do) {
        match &nested.control {
            DoControl::While(condition) => {
                self.while_header(stmt, condition);
                self.statements(&nested.block.body);
            }
            DoControl::Concurrent(header) => {
                let was_pure = std::mem::replace(&mut self.is_pure, true);
                self.within(header.scope, |this| {
                    this.construct(stmt, |this| this.deferred(|this| this.apply_values(stmt)))
                });
                self.is_pure = was_pure;
            }
            _ => self.construct(stmt, |this| this.apply_values(stmt)),
        }
        if self.editor.has_lines(stmt.end.range) {
            self.end_on_new_label(stmt);
        }
    }

    /// A condition that needs statements of its own moves into the loop.
    fn while_header(&mut self, stmt: &Stmt, condition: &Expr) {
        let (text, frame) = self.framed(|this| this.condition(condition));
        if frame.is_empty() {
            return self.apply([(condition.range, text)]);
        }
        let text = text.unwrap_or_else(|| self.editor.text(condition.range));
        let head = self.editor.text(Range::new(stmt.site.range.start, condition.range.start));
        let head = &head[..head.to_ascii_lowercase().rfind("while").unwrap_or(head.len())];
        let test = frame.around(format!("if (.not. ({text})) exit"));
        self.editor
            .replace(stmt.site.range, format!("{}\n{test}", head.trim_end_matches([' ', ','])));
    }

    /// A labelled loop cannot end on an action that has become several statements.
    fn end_on_new_label(&mut self, stmt: &Stmt) {
        let Some(old) = stmt.end.label else { return };
        let new = *self.loop_labels.entry(stmt.end.id).or_insert_with(|| {
            let statements = &self.program.syntax.cooked;
            let is_free = |label: &Label| !statements.text.contains(&label.to_string());
            self.last_label = (1..self.last_label).rev().find(is_free).unwrap_or(old);
            self.editor.insert_after(stmt.end.id, format!("{} continue", self.last_label));
            self.last_label
        });
        let header = self.editor.text(stmt.site.range);
        let (above, line) = header.split_at(header.rfind('\n').map_or(0, |at| at + 1));
        let (name, line) = line
            .split_at(line.find(':').filter(|&at| !line[..at].contains(['(', '='])).unwrap_or(0));
        let line = line.replacen(&old.to_string(), &new.to_string(), 1);
        self.editor.replace(stmt.site.range, format!("{above}{name}{line}"));
    }

    /// Replaces a kernel loop. An outer loop may end on the same label.
    fn replace_loop(&mut self, stmt: &Stmt, text: String) {
        let cooked = &self.program.syntax.cooked;
        let labels = kernel_labels(stmt);
        let [first, last] = labels.map(|label| label.map(|label| format!("{label} continue")));
        let lines: Vec<String> = first.into_iter().chain([text]).chain(last).collect();
        let range = cooked.statement(stmt.site.id).range.to(cooked.statement(stmt.end.id).range);
        self.editor.replace(range, lines.join("\n"));
    }

    /// `where` and `forall` hold only assignments, so they work on host copies made around them.
    fn masked_assignments(&mut self, stmt: &Stmt) {
        let edit = |this: &mut Self| {
            this.frame.is_deferred = true;
            let mut edits = Vec::new();
            stmt.walk(&mut |inner| {
                if let StmtKind::Assignment { target, .. } = &inner.kind {
                    edits.push((target.range, this.definition(target)));
                }
            });
            stmt.walk(&mut |inner| match &inner.kind {
                StmtKind::Assignment { value, .. } => edits.push((value.range, this.value(value))),
                StmtKind::Where { .. } | StmtKind::Forall { .. } => {
                    inner.for_each_expr(&mut |it| edits.push((it.range, this.value(it))));
                }
                _ => edits.push((inner.site.range, this.action(inner))),
            });
            this.apply(edits);
        };
        if stmt.site.id != stmt.end.id {
            return self.around(stmt, edit, |_| {});
        }
        let ((), frame) = self.framed(edit);
        if !frame.is_empty() {
            self.editor.replace(stmt.site.range, frame.around(self.editor.text(stmt.site.range)));
        }
    }
}

/// The labels of a kernel loop's first `do` and of its last statement.
fn kernel_labels(stmt: &Stmt) -> [Option<Label>; 2] {
    let StmtKind::KernelLoop(kernel) = &stmt.kind else { return [None; 2] };
    [kernel.nest.site.label, stmt.end.label]
}

/// Finds the `block` constructs of a file, whose declarations only the syntax tree has.
pub struct Blocks<'t>(pub rustc_hash::FxHashMap<ast::StmtId, &'t ast::Block>);

impl<'t> warploom_syntax::visit::Visitor<'t> for Blocks<'t> {
    fn stmt(&mut self, stmt: &'t ast::Stmt) {
        if let ast::StmtKind::Block(block) = &stmt.kind {
            self.0.insert(stmt.site.id, block);
        }
        warploom_syntax::visit::walk_stmt(self, stmt);
    }

    fn expr(&mut self, _: &'t ast::Expr) {}
}
