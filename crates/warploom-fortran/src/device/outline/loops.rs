//! `!$cuf kernel do`.
//!
//! The chevrons' grid and block are only hints, and the launcher chooses its own for the device at
//! hand. The exception is `<<<1,1>>>`, which programs use to run a loop in order.

use super::mentions::{Body, Datum, Mention, Residence};
use super::scalars::{self, Usage};
use super::{Mapping, ONE_ROW, Outline, UNROLL, combiner, counters, launch_loop, position};
use crate::device::array::Shape;
use crate::device::stmt::Flow;
use crate::device::writer::{Binding, Writer};
use crate::device::{Launcher, Passing, Result, aliasing, cpp};
use crate::model::*;

/// A body that names arrays more often than this has enough loads in flight without unrolling.
const SMALL_BODY: usize = 6;

/// By the number of loops. Measured on an H200; a larger patch no longer fits in the registers.
const STENCIL_PATCHES: [[i64; 2]; 3] = [ONE_ROW, [4, 1], [4, 2]];

/// A stencil reads some array at least this often.
const FEWEST_NEIGHBOURS: usize = 3;

/// A patch repeats the body, which would take too long to compile beyond this many operations.
const LARGEST_STENCIL: usize = 400;

/// A loop that is mapped to threads, as the kernel sees it.
struct Axis {
    variable: SymbolId,
    first: cpp::Expr,
    step: cpp::Expr,
}

impl<'a> Writer<'a> {
    pub fn outline_loop(mut self, scope: ScopeId, stmt: &'a Stmt) -> Result<Launcher> {
        self.here = stmt.site.range;
        let StmtKind::KernelLoop(kernel) = &stmt.kind else {
            return Err(self.unsupported("this loop"));
        };
        let loops = self.mapped_loops(kernel);
        let Some(&(innermost, _, block)) = loops.last() else {
            return Err(self.error(self.here, "a counted `do` must follow this directive"));
        };
        let is_serial =
            [&kernel.chevrons.grid, &kernel.chevrons.block].iter().all(|it| self.is_one(it));
        let indices = Vec::from_iter(loops.iter().map(|(_, control, _)| control.variable));
        let mut body = Body::new(self.program, &block.body, &indices);
        let data = body.data().map_err(|expr| {
            self.error(expr.range, "a kernel loop cannot reach this host data")
                .help("give it the `device` or `managed` attribute, or name it with `associate` outside the loop")
        })?;
        self.flow = Flow::new(self.program, &block.body, &[]);
        self.flow.iteration = Some(innermost.site.id);

        let mut outline = Outline::default();
        let is_wide = |id: &SymbolId| {
            self.program[*id].variable().is_some_and(|it| it.ty == Type::Integer(8))
        };
        let arrays = data.iter().filter(|datum| datum.expr().rank > 0);
        let is_small = !body.loops
            && !body.calls
            && arrays.map(|it| it.mentions.len()).sum::<usize>() <= SMALL_BODY;
        let mut mapping = Mapping {
            counts: Vec::new(),
            counter: if indices.len() > 3 || indices.iter().any(is_wide) {
                cpp::Type::index()
            } else {
                cpp::Type::named("int")
            },
            unroll: (!is_serial).then_some(if is_small { UNROLL } else { 1 }),
            patch: ONE_ROW,
        };
        let code = self.scope(None, None, |w| {
            let mut axes = Vec::new();
            for (_, control, _) in loops.iter().rev() {
                axes.push(w.axis(&mut outline, &mut mapping, control)?);
            }
            let mut privates = Vec::new();
            for datum in &data {
                let binding = match datum.residence {
                    Residence::Array => {
                        let is_restricted = w.is_restricted(datum, &data, body.calls);
                        Some(w.capture_array(
                            &mut outline,
                            datum.expr(),
                            datum.is_written(),
                            is_restricted,
                        )?)
                    }
                    _ => {
                        let usage = scalars::usage(w.program, datum, &kernel.reductions, is_serial);
                        w.capture_scalar(&mut outline, datum, usage, is_serial, &mut privates)?
                    }
                };
                let Some(binding) = binding else { continue };
                w.substitutes.extend(
                    datum
                        .mentions
                        .iter()
                        .map(|(part, _)| (std::ptr::from_ref(*part), binding.clone())),
                );
            }
            let iteration = w.block(|w| {
                w.declare_indices(&mut outline, &mapping, &axes)?;
                for &id in &body.counters {
                    let counter = cpp::Variable::new(w.ty(w.variable(id)?.ty)?, w.name(id));
                    let counter = w.declare(counter);
                    w.bindings.insert(id, Binding::direct(counter));
                }
                w.emit_all(privates);
                w.statements(&block.body)
            })?;
            if !is_serial && w.is_stencil(&block.body, &body, &data) {
                mapping.patch = STENCIL_PATCHES.get(axes.len() - 1).copied().unwrap_or(ONE_ROW);
            }
            w.emit(mapping.for_each(&outline, iteration));
            Ok(())
        })?;
        Ok(self.define_outlined(scope, outline, &mapping, code, &[Vec::new()]))
    }

    /// The outer loops whose bounds do not depend on one another. The rest run in each thread.
    fn mapped_loops(&self, kernel: &'a KernelLoop) -> Vec<(&'a Stmt, &'a LoopControl, &'a Block)> {
        let mut loops = kernel.loops();
        let depends = |position: usize| {
            let mut depends = false;
            loops[position].1.for_each_expr(&mut |bound| {
                bound.walk(&mut |part| {
                    depends |=
                        loops[..position].iter().any(|outer| part.root() == Some(outer.1.variable))
                });
            });
            depends
        };
        loops.truncate((0..loops.len()).find(|&position| depends(position)).unwrap_or(loops.len()));
        loops
    }

    fn is_one(&self, extent: &Extent) -> bool {
        let is_one = |expr: &Expr| match self.program.constant(expr) {
            Some(Value::Structure(sizes)) => sizes.iter().all(|size| size.integer() == Some(1)),
            value => value.and_then(|value| value.integer()) == Some(1),
        };
        match extent {
            Extent::Automatic => false,
            Extent::Value(value) => is_one(value),
            Extent::List(values) => values.iter().all(|value| value.as_ref().is_some_and(is_one)),
        }
    }

    fn axis(
        &mut self,
        outline: &mut Outline,
        mapping: &mut Mapping,
        control: &'a LoopControl,
    ) -> Result<Axis> {
        if !matches!(self.variable(control.variable)?.ty, Type::Integer(_)) {
            return Err(self.unsupported("a loop variable that is not an integer"));
        }
        let name = self.name(control.variable);
        let mut bound = |expr: Option<&'a Expr>, role: &str, in_kernel: bool| {
            let Some(expr) = expr else { return Ok(cpp::Expr::Int(1)) };
            let name = format!("{name}{role}");
            match self.program.constant_integer(expr) {
                Some(value) => Ok(cpp::Expr::Int(value)),
                None if !matches!(expr.ty, Type::Integer(_)) => {
                    Err(self.error(expr.range, "an integer is needed here"))
                }
                None if in_kernel => self.capture_value(outline, expr, &name),
                None => Ok(self.receive_value(outline, expr, &name)?.expr()),
            }
        };
        let first = bound(Some(&control.start), "First", true)?;
        let last = bound(Some(&control.end), "Last", false)?;
        let step = bound(control.step.as_ref(), "Step", true)?;
        if step == cpp::Expr::Int(0) {
            return Err(self.error(self.here, "the step of a loop cannot be zero"));
        }
        mapping.counts.push(cpp::Expr::count(first.clone(), last, step.clone()));
        Ok(Axis { variable: control.variable, first, step })
    }

    /// The third counter covers all the loops beyond the second.
    fn declare_indices(
        &mut self,
        outline: &mut Outline,
        mapping: &Mapping,
        axes: &[Axis],
    ) -> Result<()> {
        let mut planes = Shape::default();
        for (axis, count) in axes.iter().zip(&mapping.counts).skip(2) {
            let parameter = cpp::Variable::new(
                cpp::Type::index(),
                format!("{}Count", self.name(axis.variable)),
            );
            planes.push(parameter.expr(), None);
            if planes.rank() + 2 < axes.len() {
                outline.boundary.pass(parameter, count.clone());
            }
        }
        let [i, j, k] = counters();
        for (axis, counter) in axes.iter().zip([i, j].into_iter().chain(planes.index(k))) {
            let index = cpp::Variable::new(
                self.ty(self.variable(axis.variable)?.ty)?,
                self.name(axis.variable),
            );
            let index = self.declare(index.value(axis.first.clone() + counter * axis.step.clone()));
            self.bindings.insert(axis.variable, Binding::direct(index));
        }
        Ok(())
    }

    /// Whether neighbouring iterations read the same elements, and nothing keeps the loads of one
    /// from going ahead of the stores of another.
    fn is_stencil(&self, statements: &[Stmt], body: &Body, data: &[Datum]) -> bool {
        let mut operations = 0;
        for stmt in statements {
            stmt.for_each_expr(&mut |expr| expr.walk(&mut |_| operations += 1));
        }
        let is_straight = !body.loops
            && !body.calls
            && statements.iter().all(|stmt| matches!(stmt.kind, StmtKind::Assignment { .. }));
        let is_result = |array: &&Datum| {
            // What it reads back of an array is then the element that it has just stored.
            let stored = &array.mentions[0].1;
            let is_stored = |(_, it): &(_, Mention)| {
                it.definition.is_some() || aliasing::is_same(self.program, it.expr, stored.expr)
            };
            stored.definition.is_some()
                && array.mentions.iter().all(is_stored)
                && self.is_restricted(array, data, false)
        };
        let (written, read): (Vec<_>, Vec<_>) =
            data.iter().filter(|datum| datum.expr().rank > 0).partition(|it| it.is_written());
        is_straight
            && operations <= LARGEST_STENCIL
            && written.iter().all(is_result)
            && read.iter().any(|array| array.mentions.len() >= FEWEST_NEIGHBOURS)
    }

    /// Whether nothing else in the loop can reach what is written of an array.
    fn is_restricted(&self, array: &Datum, data: &[Datum], calls: bool) -> bool {
        let conflicts = |other: &Datum| {
            let aliases = |(_, mention): &(_, Mention)| {
                aliasing::may_alias(self.program, array.expr(), mention.expr)
            };
            !std::ptr::eq(array, other)
                && other.residence != Residence::Host
                && (array.is_written() || other.is_written())
                && other.mentions.iter().any(aliases)
        };
        let is_exposed = calls && aliasing::is_reachable(self.program, array.expr());
        !is_exposed && !data.iter().any(conflicts)
    }

    /// What stands for a scalar in the body, unless it stands for itself.
    fn capture_scalar(
        &mut self,
        outline: &mut Outline,
        datum: &Datum<'a>,
        usage: Usage,
        is_serial: bool,
        privates: &mut Vec<cpp::Stmt>,
    ) -> Result<Option<Binding>> {
        let expr = datum.expr();
        if usage == Usage::Shared && datum.residence == Residence::Static {
            return Ok(None);
        }
        let (name, ty) = (self.capture_name(expr), self.element_ty(expr)?);
        let local = cpp::Variable::new(ty.clone(), &name);
        let is_simple = expr.ty.is_numeric() || matches!(expr.ty, Type::Logical(_));
        let combiner = match usage {
            Usage::Shared if datum.residence == Residence::Host => {
                return self.capture_value(outline, expr, &name).map(Binding::direct).map(Some);
            }
            Usage::Shared => {
                let address =
                    outline.receive(expr, Passing::Address, ty.clone().pointer(), name.clone());
                outline.boundary.pass(cpp::Variable::new(ty.pointer(), name), address.clone());
                return Ok(Some(Binding::direct(address.dereference())));
            }
            Usage::Carried if !is_serial => return Err(self.carried(datum)),
            Usage::Private { is_initialized: false } => {
                privates.push(cpp::Stmt::Declare(local));
                return Ok(Some(Binding::direct(cpp::Expr::name(name))));
            }
            Usage::Private { .. } => {
                let start = self.capture_value(outline, expr, &format!("{name}Start"))?;
                privates.push(cpp::Stmt::Declare(local.value(start)));
                return Ok(Some(Binding::direct(cpp::Expr::name(name))));
            }
            Usage::Reduction(op) if scalars::applies(op, expr.ty) => combiner(op),
            Usage::Latest => "Latest",
            Usage::Carried if is_simple => "Final",
            _ => {
                return Err(self.unsupported_at(
                    expr.range,
                    "carrying a value of this type out of a kernel loop",
                ));
            }
        };

        let (template, combiner) =
            (cpp::Type::support(combiner, []), cpp::Type::support(combiner, [ty.clone()]));
        let start = match usage {
            Usage::Carried => self.capture_value(outline, expr, &format!("{name}Start"))?,
            _ => combiner.clone().member("identity").call([]),
        };
        let own = self.declare(cpp::Variable::new(cpp::Type::named("auto"), &name).value(start));
        let number = outline.reduce(&name, &combiner, is_serial);
        let (method, result) = match datum.residence {
            Residence::Static if let ExprKind::Variable(id) = expr.kind => {
                ("finish_on_device", self.static_address(id)?.cast(ty.pointer()))
            }
            Residence::Host => (
                "finish",
                outline.receive(expr, Passing::Result, ty.pointer(), format!("{name}Result")),
            ),

            _ => (
                "finish_on_device",
                outline.receive(expr, Passing::Address, ty.pointer(), format!("{name}Result")),
            ),
        };
        outline.finish.push(cpp::Stmt::Expr(launch_loop().template_method(
            method,
            template,
            [number, result],
        )));
        Ok(Some(Binding::direct(if usage == Usage::Latest {
            own.method("at", [position()])
        } else {
            own
        })))
    }

    fn carried(&self, datum: &Datum) -> warploom_diagnostics::Diagnostic {
        let name = self.program.syntax.cooked.slice(datum.expr().range);
        self.error(datum.expr().range, format!("`{name}` carries a value from one iteration of a kernel loop to the next"))
            .note("the iterations run all at once, and this is not a sum, product, maximum, minimum or logical reduction")
            .help("set it before it is read in each iteration, or run the loop in order with `<<<1,1>>>`")
    }
}
