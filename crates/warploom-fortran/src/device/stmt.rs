//! Executable statements and control flow.

use rustc_hash::FxHashSet;
use warploom_syntax::StmtId;

use super::cpp::{self, Binary};
use super::writer::{Binding, Writer};
use super::{Result, effects};
use crate::model::*;

/// What a jump can reach in the procedure being written.
#[derive(Default)]
pub struct Flow {
    /// The open constructs, outermost first.
    constructs: Vec<Construct>,
    /// The labels in the open blocks.
    visible: Vec<Label>,
    /// The labels that something jumps to.
    targets: FxHashSet<Label>,
    /// The variables that some statement may change.
    changed: FxHashSet<SymbolId>,
    /// What `return` gives.
    pub result: Option<cpp::Expr>,
    /// The innermost loop of a kernel loop, whose body is a lambda.
    pub iteration: Option<StmtId>,
}

struct Construct {
    id: StmtId,
    is_loop: bool,
    exit: Option<String>,
    cycle: Option<String>,
}

impl Flow {
    /// For a body and the procedures inside it.
    pub fn new(program: &Program, body: &[Stmt], contains: &[Unit]) -> Flow {
        let mut flow = Flow::default();
        for stmt in body.iter().chain(contains.iter().flat_map(|unit| &unit.body)) {
            stmt.walk(&mut |stmt| {
                match &stmt.kind {
                    StmtKind::Goto(label) => flow.targets.extend([label]),
                    StmtKind::ComputedGoto { labels, .. } => flow.targets.extend(labels),
                    StmtKind::ArithmeticIf { labels, .. } => flow.targets.extend(labels),
                    _ => flow.changed.extend(effects::counter(stmt)),
                }
                let defined = effects::definitions(program, stmt);
                flow.changed.extend(defined.iter().filter_map(|(variable, _)| variable.root()));
            });
        }
        flow
    }
}

impl<'a> Writer<'a> {
    pub fn statements(&mut self, body: &'a [Stmt]) -> Result<()> {
        let (outer, here) = (self.flow.visible.len(), self.here);
        self.flow.visible.extend(body.iter().filter_map(|stmt| stmt.site.label));
        for stmt in body {
            self.here = stmt.site.range;
            let mut code = self.block(|w| w.construct(stmt))?;
            // A jump must not pass a declaration.
            if code.iter().any(|stmt| matches!(stmt, cpp::Stmt::Declare(_))) {
                code = vec![cpp::Stmt::Block(code)];
            }
            if let Some(label) = stmt.site.label.filter(|label| self.flow.targets.contains(label)) {
                code.insert(0, cpp::Stmt::Label(format!("L{label}")));
            }
            if let Some(line) = self.line(stmt.site.range).filter(|_| !code.is_empty()) {
                self.emit(cpp::Stmt::Line(line));
            }
            self.emit_all(code);
        }
        self.flow.visible.truncate(outer);
        self.here = here;
        Ok(())
    }

    /// A statement, with the label that an `exit` from it needs.
    fn construct(&mut self, stmt: &'a Stmt) -> Result<()> {
        let is_loop = matches!(stmt.kind, StmtKind::Do(_));
        self.flow.constructs.push(Construct { id: stmt.site.id, is_loop, exit: None, cycle: None });
        self.statement(stmt)?;
        if let Some(label) = self.flow.constructs.pop().and_then(|construct| construct.exit) {
            self.emit(cpp::Stmt::Label(label));
        }
        Ok(())
    }

    fn statement(&mut self, stmt: &'a Stmt) -> Result<()> {
        let jump = match &stmt.kind {
            StmtKind::Assignment { target, value } => return self.assignment(target, value),
            StmtKind::PointerAssignment { pointer, bounds, target } => {
                return self.pointer_assignment(pointer, bounds, target);
            }
            StmtKind::Call(call) => return self.subroutine(call),
            StmtKind::IntrinsicCall(call) => return self.intrinsic_subroutine(call),
            StmtKind::If { branches, .. } => return self.branches(branches),
            StmtKind::Do(nested) => return self.do_construct(nested),
            StmtKind::SelectCase { selector, cases } => return self.select_case(selector, cases),
            StmtKind::Associate { scope, selectors, block } => {
                for (&name, selector) in self.program[*scope].symbols.iter().zip(selectors) {
                    self.associate(name, selector)?;
                }
                return self.statements(&block.body);
            }
            StmtKind::Block { scope, block } => {
                cpp::Stmt::Block(self.scope(Some(*scope), None, |w| {
                    w.declare_dynamic_shared(*scope)?;
                    w.statements(&block.body)
                })?)
            }
            StmtKind::Where { branches, .. } => return self.masked(branches, None),
            StmtKind::Forall { header, block, .. } => return self.forall(header, &block.body),
            StmtKind::Allocate(allocate) => return self.allocate(allocate),
            StmtKind::Deallocate { objects, stat, errmsg, .. } => {
                return self.deallocate(objects, stat.as_ref(), errmsg.as_ref());
            }
            StmtKind::Nullify(pointers) => {
                return pointers.iter().try_for_each(|it| self.nullify(it));
            }
            StmtKind::Io(io) => return self.output(io),
            StmtKind::Stop { error, code } => return self.stop(*error, code.as_ref()),
            StmtKind::Exit(id) => self.leave(*id, false)?,
            StmtKind::Cycle(id) => self.leave(*id, true)?,
            StmtKind::Goto(label) => self.goto(*label)?,
            StmtKind::ComputedGoto { labels, index } => {
                let index = self.integer(index)?;
                let index = self.hoist("Choice", cpp::Type::index(), index);
                for (number, &label) in (1..).zip(labels) {
                    let chosen = index.clone().binary(Binary::Equal, cpp::Expr::Int(number));
                    self.emit(cpp::Stmt::If(chosen, vec![self.goto(label)?], Vec::new()));
                }
                return Ok(());
            }
            StmtKind::ArithmeticIf { value, labels } => {
                let number = self.scalar(value)?;
                let number = self.hoist_value(value.ty, number)?;
                for (op, &label) in [Binary::Less, Binary::Equal].into_iter().zip(labels) {
                    let zero = (cpp::Expr::Int(0), Type::Integer(4));
                    let holds = self.compare(op, [(number.clone(), value.ty), zero])?;
                    self.emit(cpp::Stmt::If(holds, vec![self.goto(label)?], Vec::new()));
                }
                self.goto(labels[2])?
            }
            StmtKind::Return if self.flow.iteration.is_some() => {
                return Err(self.leaves_kernel_loop());
            }
            StmtKind::Return => cpp::Stmt::Return(self.flow.result.clone()),
            StmtKind::Continue | StmtKind::Directive => return Ok(()),
            StmtKind::Launch { .. } => return Err(self.unsupported("launching a kernel")),
            StmtKind::KernelLoop(_) => return Err(self.unsupported("`!$cuf kernel do`")),
            StmtKind::SelectType { .. } => {
                return Err(self.unsupported("`select type` or `select rank`"));
            }
            StmtKind::Other { keyword, .. } => return Err(self.unsupported(format!("`{keyword}`"))),
        };
        self.emit(jump);
        Ok(())
    }

    fn leaves_kernel_loop(&self) -> warploom_diagnostics::Diagnostic {
        self.error(self.here, "a kernel loop cannot be left early")
            .note("its iterations run all at once")
    }

    fn goto(&self, label: Label) -> Result<cpp::Stmt> {
        match self.flow.visible.contains(&label) {
            true => Ok(cpp::Stmt::Goto(format!("L{label}"))),
            false => Err(self
                .error(self.here, format!("the label {label} cannot be reached from here"))
                .note(
                    "a jump in device code can neither enter a construct nor leave a kernel loop",
                )),
        }
    }

    /// `exit` or `cycle`.
    fn leave(&mut self, id: StmtId, cycles: bool) -> Result<cpp::Stmt> {
        let constructs = &self.flow.constructs;
        let Some(position) = constructs.iter().position(|construct| construct.id == id) else {
            let ends_iteration = cycles && self.flow.iteration == Some(id);
            return if ends_iteration {
                Ok(cpp::Stmt::Return(None))
            } else {
                Err(self.leaves_kernel_loop())
            };
        };
        if constructs.iter().rposition(|construct| construct.is_loop) == Some(position) {
            return Ok(if cycles { cpp::Stmt::Continue } else { cpp::Stmt::Break });
        }
        let fresh = self.fresh(if cycles { "Cycle" } else { "Exit" });
        let construct = &mut self.flow.constructs[position];
        let label = if cycles { &mut construct.cycle } else { &mut construct.exit };
        Ok(cpp::Stmt::Goto(label.get_or_insert(fresh).clone()))
    }

    fn branches(&mut self, branches: &'a [Branch]) -> Result<()> {
        let mut arms = Vec::new();
        for Branch { condition, block } in branches {
            self.here = block.header.range;
            let condition = condition.as_ref().map(|it| self.lazily(it.ty, |w| w.condition(it)));
            arms.push((condition.transpose()?, block, self.block(|w| w.statements(&block.body))?));
        }
        self.chain(arms);
        Ok(())
    }

    /// `if ... else if ... else`. Only the last arm may lack a condition.
    fn chain(&mut self, arms: Vec<(Option<cpp::Expr>, &Block, Vec<cpp::Stmt>)>) {
        let chain = arms.into_iter().rev().fold(Vec::new(), |rest, (condition, block, body)| {
            let Some(condition) = condition else { return body };
            let line = self.line(block.header.range).map(cpp::Stmt::Line);
            line.into_iter().chain([cpp::Stmt::If(condition, body, rest)]).collect()
        });
        self.emit_all(chain);
    }

    /// A chain of tests, which the optimiser turns into a switch where that pays.
    fn select_case(&mut self, selector: &'a Expr, cases: &'a [Case]) -> Result<()> {
        let value = self.scalar(selector)?;
        let value = (self.hoist_value(selector.ty, value)?, selector.ty);
        let (defaults, others): (Vec<_>, Vec<_>) =
            cases.iter().partition(|case| case.ranges.is_empty());
        let mut arms = Vec::new();
        for case in others.into_iter().chain(defaults) {
            let mut alternatives = Vec::new();
            for range in &case.ranges {
                let limits = match range {
                    CaseRange::Value(only) => [(Binary::Equal, Some(only)), (Binary::Equal, None)],
                    CaseRange::Range(low, high) => {
                        [(Binary::GreaterEqual, low.as_ref()), (Binary::LessEqual, high.as_ref())]
                    }
                };
                let mut tests = Vec::new();
                for (op, limit) in limits.into_iter().filter_map(|(op, limit)| Some((op, limit?))) {
                    let limit = (self.scalar(limit)?, limit.ty);
                    tests.push(self.compare(op, [value.clone(), limit])?);
                }
                alternatives.extend(tests.into_iter().reduce(|a, b| a.binary(Binary::And, b)));
            }
            let condition = alternatives.into_iter().reduce(|a, b| a.binary(Binary::Or, b));
            arms.push((condition, &case.block, self.block(|w| w.statements(&case.block.body))?));
        }
        self.chain(arms);
        Ok(())
    }

    fn do_construct(&mut self, nested: &'a Do) -> Result<()> {
        let body = |w: &mut Self| {
            w.statements(&nested.block.body)?;
            if let Some(label) = w.flow.constructs.last_mut().and_then(|it| it.cycle.take()) {
                w.emit(cpp::Stmt::Label(label));
            }
            Ok(())
        };
        let condition = match &nested.control {
            DoControl::Counted(control) => return self.counted_loop(control, body),
            DoControl::Concurrent(header) => return self.concurrent(header, true, body),
            DoControl::While(condition) => self.lazily(condition.ty, |w| w.condition(condition))?,
            DoControl::Forever => cpp::Expr::Bool(true),
        };
        let body = self.block(body)?;
        self.emit(cpp::Stmt::While(condition, body));
        Ok(())
    }

    /// The loops of `do concurrent` or `forall`, the first index innermost.
    pub fn concurrent(
        &mut self,
        header: &'a Concurrent,
        masked: bool,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if !header.local_init.is_empty() {
            return Err(self.unsupported("`local_init`"));
        }
        type Nest<'n, 'a> = Box<dyn FnOnce(&mut Writer<'a>) -> Result<()> + 'n>;
        let mut nest: Nest<'_, 'a> = Box::new(|w| {
            let mask = header.mask.as_ref().filter(|_| masked).map(|mask| w.condition(mask));
            w.when(mask.transpose()?, |w| {
                let code = w.scope(Some(header.scope), None, body)?;
                w.emit_all(code);
                Ok(())
            })
        });
        for control in &header.controls {
            nest = Box::new(move |w| w.counted_loop(control, nest));
        }
        nest(self)
    }

    pub fn counted_loop(
        &mut self,
        control: &'a LoopControl,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let variable = self.variable(control.variable)?;
        if !matches!(variable.ty, Type::Integer(_)) || variable.array.is_array() {
            return Err(self.unsupported("a loop variable that is not an integer"));
        }
        let ty = self.ty(variable.ty)?;
        let first = self.converted(&control.start, variable.ty)?;
        let mut steady = |stem, expr: &'a Expr| {
            let value = self.converted(expr, variable.ty)?;
            Ok(if self.is_steady(expr) { value } else { self.hoist(stem, ty.clone(), value) })
        };
        let last = steady("Last", &control.end)?;
        let step =
            control.step.as_ref().map_or(Ok(cpp::Expr::Int(1)), |step| steady("Step", step))?;

        let (start, counter) = if matches!(variable.role, Role::Index) {
            let counter = cpp::Variable::new(ty, self.name(control.variable)).value(first);
            let name = counter.expr();
            self.bindings.insert(control.variable, Binding::direct(name.clone()));
            (cpp::Stmt::Declare(counter), name)
        } else {
            let counter = self.binding(control.variable)?.scalar();
            (counter.clone().assign(first), counter)
        };
        let ascends =
            match control.step.as_ref().map(|step| (step, self.program.constant_integer(step))) {
                Some((_, Some(0))) => {
                    return Err(self.error(self.here, "the step of a loop cannot be zero"));
                }
                Some((_, Some(constant))) => cpp::Expr::Bool(constant > 0),
                Some((given, None)) if !is_launch_size(given) => {
                    step.clone().binary(Binary::Greater, cpp::Expr::Int(0))
                }
                _ => cpp::Expr::Bool(true),
            };
        let within = |op| counter.clone().binary(op, last.clone());
        let condition = ascends.choose(within(Binary::LessEqual), within(Binary::GreaterEqual));
        let body = self.block(body)?;
        self.emit(cpp::Stmt::For {
            start: Box::new(start),
            condition,
            step: counter.increment(step),
            body,
        });
        Ok(())
    }

    /// Whether an expression is cheap, and has one value throughout the procedure.
    fn is_steady(&self, expr: &Expr) -> bool {
        match &expr.kind {
            _ if self.program.constant(expr).is_some() => true,
            ExprKind::Variable(id) => {
                let is_own = self.substitute(expr).is_some()
                    || self.program[*id].variable().is_some_and(|variable| variable.by_value);
                // An internal procedure does not see all of its host's statements.
                is_own
                    && !self.flow.changed.contains(id)
                    && self.frames.iter().skip(1).all(|frame| frame.unit.is_none())
            }
            ExprKind::Component { base, .. } => matches!(base.kind, ExprKind::Builtin(_)),
            ExprKind::Parenthesized(inner) => self.is_steady(inner),
            ExprKind::Binary(
                BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply,
                left,
                right,
            ) => self.is_steady(left) && self.is_steady(right),
            _ => false,
        }
    }
}

/// Whether a step is a product of `blockDim` and `gridDim`, and so is positive.
fn is_launch_size(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Component { base, .. } => matches!(base.kind, ExprKind::Builtin(_)),
        ExprKind::Parenthesized(inner) => is_launch_size(inner),
        ExprKind::Binary(BinaryOp::Multiply, left, right) => {
            is_launch_size(left) && is_launch_size(right)
        }
        _ => false,
    }
}
