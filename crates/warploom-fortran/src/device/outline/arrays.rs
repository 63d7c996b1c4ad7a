//! Assignments and reductions of device arrays that the host writes.

use super::{Mapping, ONE_ROW, Outline, UNROLL, combiner, counters, launch_loop, position};
use crate::device::aliasing::{self, for_each_subscript, is_same};
use crate::device::array::{Shape, is_elemental, operands};
use crate::device::cpp::{self, Binary};
use crate::device::designator::whole_array;
use crate::device::reduction::{self, Reduced};
use crate::device::variable::is_static_device_data;
use crate::device::writer::{Binding, Writer};
use crate::device::{Launcher, Result};
use crate::model::{Intrinsic as I, *};

/// The index of the current iteration. The third counter covers all dimensions beyond the second.
fn current_index(shape: &Shape) -> Vec<cpp::Expr> {
    let [i, j, k] = counters();
    let planes = shape.select(2..shape.rank()).index(k);
    [i, j].into_iter().chain(planes).take(shape.rank()).collect()
}

impl<'a> Writer<'a> {
    pub fn outline_assignment(
        mut self,
        scope: ScopeId,
        target: &'a Expr,
        value: &'a Expr,
    ) -> Result<Launcher> {
        self.here = if target.range.is_empty() { value.range } else { target.range };
        self.check_plain_copy(target.ty)?;
        let mut outline = Outline::default();
        // Values that would be overwritten before they are read go through a buffer.
        let is_staged = aliasing::overlaps(self.program, target, value);
        let (staging, is_first) = (cpp::Expr::name("Staging"), cpp::Expr::name("IsFirst"));
        let mut mapping = None;
        let code = self.scope(None, None, |w| {
            w.capture_operands(&mut outline, &[target, value], Some(target))?;
            let mapping = mapping.insert(w.map_elements(&mut outline, target)?);
            let (places, values) = (w.elements(target)?, w.elements(value)?);
            let index = current_index(&w.conform(places.shape.clone(), &values.shape)?);
            let iteration = w.block(|w| {
                let place = places.at(w, &index)?;
                let slot = (staging.clone() + position()).dereference();
                let compute = w.block(|w| {
                    let element = values.at(w, &index)?;
                    let element = w.convert(element, value.ty, target.ty)?;
                    w.store(
                        if is_staged { slot.clone() } else { place.clone() },
                        target.ty,
                        element,
                    );
                    Ok(())
                })?;
                match is_staged {
                    true => {
                        w.emit(cpp::Stmt::If(is_first.clone(), compute, vec![place.assign(slot)]))
                    }
                    false => w.emit_all(compute),
                }
                Ok(())
            })?;
            w.emit(mapping.for_each(&outline, iteration));
            Ok(())
        })?;
        let mapping = mapping.ok_or_else(|| self.unsupported("this assignment"))?;
        if !is_staged {
            return Ok(self.define_outlined(scope, outline, &mapping, code, &[Vec::new()]));
        }

        let element = self.element_ty(target)?;
        let buffer = cpp::Variable::new(cpp::Type::support("Buffer", [element.clone()]), "Staging");
        outline.boundary.setup.push(cpp::Stmt::Declare(
            buffer.arguments([Shape::new(mapping.counts.clone()).size()]),
        ));
        outline.boundary.pass(
            cpp::Variable::new(element.pointer().restrict(true), "Staging"),
            staging.member("data"),
        );
        outline.boundary.parameters.push(cpp::Variable::new(cpp::Type::named("bool"), "IsFirst"));
        Ok(self.define_outlined(
            scope,
            outline,
            &mapping,
            code,
            &[true, false].map(|it| vec![cpp::Expr::Bool(it)]),
        ))
    }

    pub fn outline_reduction(mut self, scope: ScopeId, expr: &'a Expr) -> Result<Launcher> {
        self.here = expr.range;
        let ExprKind::Intrinsic(call) = &expr.kind else {
            return Err(self.unsupported("this reduction"));
        };
        let array = self.required(call, 0)?;
        let is_search = matches!(call.intrinsic, I::Maxloc | I::Minloc | I::Findloc);
        if call.argument("dim").is_some() && array.rank > 1 {
            return Err(self.unsupported("outlining a reduction along one dimension"));
        }
        let mut outline = Outline::default();
        let mut mapping = None;
        let code = self.scope(None, None, |w| {
            w.capture_operands(&mut outline, &operands(expr), None)?;
            let mapping = mapping.insert(w.map_elements(&mut outline, array)?);
            let result = outline.boundary.receive(w.ty(expr.ty)?.pointer(), "Result".to_owned());
            let reduced = w.reduced(expr, call)?;
            let iteration = match is_search {
                true => w.search_iteration(&mut outline, mapping, call, &reduced, result)?,
                false => w.reduction_iteration(&mut outline, mapping, call, &reduced, result)?,
            };
            w.emit(mapping.for_each(&outline, iteration));
            Ok(())
        })?;
        let mapping = mapping.ok_or_else(|| self.unsupported("this reduction"))?;
        Ok(self.define_outlined(scope, outline, &mapping, code, &[Vec::new()]))
    }

    /// Declares a running value of the kernel.
    fn accumulator(
        &mut self,
        outline: &mut Outline,
        name: &str,
        combiner: &cpp::Type,
    ) -> cpp::Expr {
        outline.reduce(name, combiner, false);
        self.declare(
            cpp::Variable::new(cpp::Type::named("auto"), name)
                .value(combiner.clone().member("identity").call([])),
        )
    }

    fn reduction_iteration(
        &mut self,
        outline: &mut Outline,
        mapping: &Mapping,
        call: &IntrinsicCall,
        reduced: &Reduced<'a>,
        result: cpp::Expr,
    ) -> Result<Vec<cpp::Stmt>> {
        let op = reduction::operation(call.intrinsic, reduced.ty)
            .ok_or_else(|| self.unsupported_intrinsic(call))?;
        let (ty, empty) = (self.ty(reduced.ty)?, self.empty_result(op, reduced.ty)?);
        let (name, start) = match (op, reduced.ty) {
            (ReductionOp::Max, Type::Real(_)) => ("Maxval", None),
            (ReductionOp::Min, Type::Real(_)) => ("Minval", None),
            _ => (combiner(op), Some(empty.clone())),
        };
        // Declares a running value on both sides, and has the launcher fetch it.
        let mut run = |w: &mut Self, variable: &str, name: &str, ty: cpp::Type, start| {
            let number = cpp::Expr::Int(outline.reductions);
            let value = w.accumulator(outline, variable, &cpp::Type::support(name, [ty.clone()]));
            let (combiner, arguments) =
                (cpp::Type::support(name, []), [number, value.clone().address()]);
            outline.finish.extend([
                cpp::Stmt::Declare(cpp::Variable::new(ty, variable).value(start)),
                cpp::Stmt::Expr(launch_loop().template_method("finish", combiner, arguments)),
            ]);
            value
        };
        let starts_at_nan = start.is_none();
        let start = start.map_or_else(|| self.literal(reduced.ty, &Value::Real(f64::NAN)), Ok)?;
        let total = run(self, "Total", name, ty, start);
        let has_values = (starts_at_nan && reduced.mask.is_some())
            .then(|| run(self, "HasValues", "Or", cpp::Type::named("int"), cpp::Expr::Int(0)));
        let value = match call.intrinsic {
            I::Norm2 => cpp::Expr::name("__builtin_sqrt").call([total.clone()]),
            _ if starts_at_nan => {
                let count = has_values.clone().unwrap_or(Shape::new(mapping.counts.clone()).size());
                count.binary(Binary::Greater, cpp::Expr::Int(0)).choose(total.clone(), empty)
            }
            _ => total.clone(),
        };
        outline.finish.push(result.dereference().assign(value));
        let index = current_index(&reduced.values.shape);
        self.block(|w| w.accumulate(&total, has_values.as_ref(), op, reduced, &index))
    }

    fn search_iteration(
        &mut self,
        outline: &mut Outline,
        mapping: &Mapping,
        call: &'a IntrinsicCall,
        reduced: &Reduced<'a>,
        result: cpp::Expr,
    ) -> Result<Vec<cpp::Stmt>> {
        let back = call
            .argument("back")
            .map_or(Some(Value::Logical(false)), |back| self.program.constant(back));
        let is_ordered = matches!(reduced.ty, Type::Integer(_) | Type::Real(_));
        let (name, kept) = match (call.intrinsic, back) {
            (I::Maxloc, Some(Value::Logical(false))) if is_ordered => ("Largest", reduced.ty),
            (I::Minloc, Some(Value::Logical(false))) if is_ordered => ("Smallest", reduced.ty),
            (I::Findloc, Some(Value::Logical(back))) => {
                (if back { "Latest" } else { "Earliest" }, Type::Integer(4))
            }
            _ => return Err(self.unsupported_intrinsic(call)),
        };
        let combiner = cpp::Type::support(name, [self.ty(kept)?]);
        let best = self.accumulator(outline, "Total", &combiner);
        let arguments = [result].into_iter().chain(mapping.counts.iter().cloned());
        outline.finish.push(cpp::Stmt::Expr(launch_loop().template_method(
            "locate",
            combiner.clone(),
            arguments,
        )));

        let index = current_index(&reduced.values.shape);
        self.block(|w| {
            let mask = reduced.mask.as_ref().map(|mask| mask.at(w, &index)).transpose()?;
            w.when(mask, |w| {
                let value = reduced.values.at(w, &index)?;
                let (matches, value) = match call.argument("value") {
                    Some(wanted) => {
                        let wanted = (w.scalar(wanted)?, wanted.ty);
                        (
                            Some(w.compare(Binary::Equal, [(value, reduced.ty), wanted])?),
                            cpp::Expr::Int(0),
                        )
                    }
                    None => (None, value),
                };
                w.when(matches, |w| {
                    let combined = combiner
                        .member("combine")
                        .call([best.clone(), cpp::Expr::list([position(), value])]);
                    w.emit(best.assign(combined));
                    Ok(())
                })
            })
        })
    }

    /// One iteration for each element of an expression, whose shape the launcher must find.
    fn map_elements(&mut self, outline: &mut Outline, expr: &'a Expr) -> Result<Mapping> {
        let source =
            self.shape_source(expr).ok_or_else(|| self.unsupported("outlining this expression"))?;
        let (setup, elements) = self.collect(|w| w.elements(source))?;
        outline.boundary.setup.extend(setup);
        Ok(Mapping {
            counts: elements.shape.extents,
            counter: cpp::Type::index(),
            unroll: Some(UNROLL),
            patch: ONE_ROW,
        })
    }

    /// A section with the shape of an expression, and with no vector subscript.
    fn shape_source(&self, expr: &'a Expr) -> Option<&'a Expr> {
        if expr.rank > 0 && is_elemental(self.program, expr) {
            return operands(expr).into_iter().find_map(|operand| self.shape_source(operand));
        }
        let mut is_plain = expr.rank > 0 && self.program.is_variable(expr);
        for_each_subscript(expr, &mut |subscript| is_plain &= subscript.rank == 0);
        is_plain.then(|| expr.ranked_part())
    }

    /// Captures each array of some expressions, and has the host evaluate each scalar.
    fn capture_operands(
        &mut self,
        outline: &mut Outline,
        exprs: &[&'a Expr],
        target: Option<&Expr>,
    ) -> Result<()> {
        let (mut scalars, mut arrays) = (Vec::new(), Vec::new());
        for expr in exprs {
            self.find_operands(expr, &mut scalars, &mut arrays)?;
        }
        for scalar in scalars {
            let name = self.fresh("Host");
            let value = self.capture_value(outline, scalar, &name)?;
            self.substitutes.insert(std::ptr::from_ref(scalar), Binding::direct(value));
        }
        let program = self.program;
        let written = target.map(|target| whole_array(target.ranked_part()));
        let mut captured: Vec<(&Expr, Binding)> = Vec::new();
        for &array in &arrays {
            if array.root().is_some_and(|root| is_static_device_data(program, root)) {
                continue;
            }
            let binding = match captured.iter().find(|(other, _)| is_same(program, other, array)) {
                Some((_, binding)) => binding.clone(),
                None => {
                    let is_written =
                        written.is_some_and(|written| is_same(program, written, array));
                    let others = if is_written { &arrays[..] } else { written.as_slice() };
                    let is_aliased = others.iter().any(|it| {
                        !is_same(program, it, array) && aliasing::may_alias(program, it, array)
                    });
                    self.capture_array(outline, array, is_written, !is_aliased)?
                }
            };
            self.substitutes.insert(std::ptr::from_ref(array), binding.clone());
            captured.push((array, binding));
        }
        Ok(())
    }

    fn find_operands(
        &self,
        expr: &'a Expr,
        scalars: &mut Vec<&'a Expr>,
        arrays: &mut Vec<&'a Expr>,
    ) -> Result<()> {
        if self.program.constant(expr).is_some() {
            return Ok(());
        }
        if expr.rank == 0 {
            scalars.push(expr);
            return Ok(());
        }
        let mut inner = Vec::new();
        match (&expr.kind, expr.root()) {
            (_, Some(root)) => {
                let (part, is_static) =
                    (expr.ranked_part(), is_static_device_data(self.program, root));
                let array = whole_array(part);
                if self.program.is_variable(expr) {
                    if !self.program.memory(array).is_on_device()
                        || (is_static && array.base().is_some())
                    {
                        return Err(self.unsupported_at(array.range, "outlining this operand"));
                    }
                    arrays.push(array);
                }
                // The host finds the array itself, and the kernel its elements.
                let mut before = Vec::new();
                for_each_subscript(array, &mut |subscript| {
                    before.push(std::ptr::from_ref(subscript))
                });
                for_each_subscript(expr, &mut |subscript| inner.push(subscript));
                inner.retain(|subscript| !before.contains(&std::ptr::from_ref(*subscript)));
            }
            (ExprKind::Array(items), _)
                if items.iter().any(|item| matches!(item, ListItem::ImpliedDo(_))) =>
            {
                return Err(self.unsupported_at(expr.range, "outlining an implied do"));
            }
            // Each thread would compute the whole of these.
            (ExprKind::Call(_), _) if !is_elemental(self.program, expr) => {
                return Err(self.unsupported_at(expr.range, "outlining an array-valued function"));
            }
            (ExprKind::Intrinsic(call), _)
                if matches!(call.intrinsic, I::Pack | I::Unpack | I::Transfer) =>
            {
                return Err(self.unsupported_intrinsic(call));
            }
            _ => inner = operands(expr),
        }
        inner.into_iter().try_for_each(|inner| self.find_operands(inner, scalars, arrays))
    }
}
