//! Pointers, allocation on the device's heap, and `associate`.

use super::array::{Layout, Shape};
use super::cpp::{self, Binary};
use super::inquiry::is_set;
use super::values::is_null;
use super::variable::is_module_variable;
use super::writer::{Binding, Storage, Writer};
use super::{Result, types};
use crate::model::*;

/// The address that a pointer or descriptor holds.
fn data(storage: cpp::Expr, variable: &Variable) -> cpp::Expr {
    if variable.array.is_array() { storage.member("data") } else { storage }
}

impl<'a> Writer<'a> {
    /// The pointer or descriptor itself, for a statement that changes it.
    fn association(&mut self, expr: &'a Expr) -> Result<(cpp::Expr, &'a Variable)> {
        let variable = self.program.whole_variable(expr).filter(|it| types::is_indirect(it));
        let variable = variable
            .ok_or_else(|| self.error(expr.range, "this is not allocatable, nor a pointer"))?;
        let binding = self.whole(expr)?;
        let is_shared =
            matches!(expr.kind, ExprKind::Variable(id) if is_module_variable(self.program, id));
        if binding.storage != Storage::Indirect || is_shared {
            return Err(
                self.unsupported_at(expr.range, "changing an association that the host made")
            );
        }
        Ok((binding.value, variable))
    }

    pub fn nullify(&mut self, pointer: &'a Expr) -> Result<()> {
        let (storage, variable) = self.association(pointer)?;
        self.emit(data(storage, variable).assign(cpp::Expr::null()));
        Ok(())
    }

    pub fn pointer_assignment(
        &mut self,
        pointer: &'a Expr,
        bounds: &'a [Subscript],
        target: &'a Expr,
    ) -> Result<()> {
        if pointer.ty == Type::None || matches!(target.kind, ExprKind::Procedure(_)) {
            return Err(self.unsupported("a procedure pointer"));
        }
        let (storage, variable) = self.association(pointer)?;
        self.point(storage, variable, bounds, target)
    }

    /// Makes a pointer or descriptor designate a target.
    pub fn point(
        &mut self,
        storage: cpp::Expr,
        pointer: &Variable,
        bounds: &'a [Subscript],
        target: &'a Expr,
    ) -> Result<()> {
        if is_null(target) {
            self.emit(data(storage, pointer).assign(cpp::Expr::null()));
            return Ok(());
        }
        self.check_variable(target)?;
        let (element, rank) = (self.variable_ty(pointer)?, pointer.array.bounds.len());
        let (mut lowers, mut uppers) = (Vec::new(), Vec::new());
        for bound in bounds {
            let Subscript::Triplet(triplet) = bound else { continue };
            lowers.push(self.integer_or(triplet.lower.as_ref(), 1)?);
            uppers.extend(triplet.upper.as_ref().map(|upper| self.integer(upper)).transpose()?);
        }
        let remaps = uppers.len() == rank && rank > 0 && target.rank > 0;
        let same_type = self.sized_ty(target.ty, Some(1))? == self.sized_ty(pointer.ty, Some(1))?;
        if !same_type || (usize::from(target.rank) != rank && !remaps) {
            return Err(self.error(target.range, "the target's type or rank is not the pointer's"));
        }
        if rank == 0 {
            let address = self.address(target)?.cast(element.pointer());
            self.emit(storage.assign(address));
            return Ok(());
        }

        let elements = self.elements(target)?;
        let layout =
            elements.layout.ok_or_else(|| self.unsupported_at(target.range, "this target"))?;
        let view = if remaps {
            let mut shape = Shape::default();
            for (lower, upper) in lowers.iter().zip(uppers) {
                shape.push(cpp::Expr::count(lower.clone(), upper, cpp::Expr::Int(1)), None);
            }
            let strides = (0..rank).map(|d| layout.strides[0].clone() * shape.select(0..d).size());
            let layout = Layout { strides: strides.collect(), ..layout.clone() };
            self.view(element, &shape, &layout, &lowers)
        } else {
            let lowers = if bounds.is_empty() { self.lower_bounds(target)? } else { lowers };
            self.view(element, &elements.shape, &layout, &lowers)
        };
        self.emit(cpp::Stmt::Expr(storage.method("associate", [view])));
        Ok(())
    }

    pub fn c_f_pointer(&mut self, call: &'a IntrinsicCall) -> Result<()> {
        let (address, pointer) = (self.required(call, 0)?, self.required(call, 1)?);
        if !types::is_address(self.program, address.ty) {
            return Err(self.wrong_argument(call, address));
        }
        let (storage, variable) = self.association(pointer)?;
        let element = self.variable_ty(variable)?;
        let start = self.scalar(address)?.cast(element.clone().pointer());
        if pointer.rank == 0 {
            self.emit(storage.assign(start));
            return Ok(());
        }
        let shape = self.extents_in(self.required(call, 2)?, pointer.rank)?;
        let view = self.view(element, &shape, &Layout::contiguous(start, &shape), &[]);
        self.emit(cpp::Stmt::Expr(storage.method("associate", [view])));
        Ok(())
    }

    pub fn move_alloc(&mut self, call: &'a IntrinsicCall) -> Result<()> {
        let (from, variable) = self.association(self.required(call, 0)?)?;
        let receiver = self.required(call, 1)?;
        let (to, other) = self.association(receiver)?;
        if self.storage_ty(variable)? != self.storage_ty(other)? {
            return Err(self.wrong_argument(call, receiver));
        }
        self.emit(cpp::Stmt::Expr(cpp::support("deallocate", [data(to.clone(), other)])));
        self.emit(to.assign(from.clone()));
        self.emit(data(from, variable).assign(cpp::Expr::null()));
        self.set_status(call.argument("stat"), 0)
    }

    /// Does something unless it would fail and there is a `stat=` to say so.
    fn attempt(
        &mut self,
        stat: Option<&'a Expr>,
        (errmsg, why): (Option<&'a Expr>, &str),
        fails: Option<cpp::Expr>,
        action: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let Some(fails) = fails.filter(|_| stat.is_some()) else { return action(self) };
        let failure = self.block(|w| {
            w.set_status(stat, 1)?;
            errmsg.map_or(Ok(()), |errmsg| w.set_message(errmsg, why))
        })?;
        let success = self.block(action)?;
        self.emit(cpp::Stmt::If(fails, failure, success));
        Ok(())
    }

    fn set_status(&mut self, stat: Option<&'a Expr>, status: i64) -> Result<()> {
        let Some(stat) = stat else { return Ok(()) };
        self.check_variable(stat)?;
        let status = self.convert(cpp::Expr::Int(status), Type::Integer(4), stat.ty)?;
        let place = self.scalar(stat)?;
        self.emit(place.assign(status));
        Ok(())
    }

    fn set_message(&mut self, errmsg: &'a Expr, message: &str) -> Result<()> {
        self.check_variable(errmsg)?;
        if !matches!((errmsg.ty, errmsg.rank), (Type::Character(_), 0)) {
            return Err(self.error(errmsg.range, "`errmsg` takes a character variable"));
        }
        let message = self.literal(errmsg.ty, &Value::Character(message.into()))?;
        let place = self.scalar(errmsg)?;
        self.store(place, errmsg.ty, message);
        Ok(())
    }

    /// An exhausted heap ends the kernel, whether or not there is a `stat=`.
    pub fn allocate(&mut self, allocate: &'a Allocate) -> Result<()> {
        self.set_status(allocate.stat.as_ref(), 0)?;
        for allocation in &allocate.objects {
            let (storage, variable) = self.association(&allocation.object)?;
            let is_allocated = variable.allocatable.then(|| is_set(data(storage, variable)));
            let message = (allocate.errmsg.as_ref(), "Attempt to allocate an allocated object");
            self.attempt(allocate.stat.as_ref(), message, is_allocated, |w| {
                w.allocate_one(allocate, allocation)
            })?;
        }
        Ok(())
    }

    fn allocate_one(&mut self, allocate: &'a Allocate, allocation: &'a Allocation) -> Result<()> {
        let Allocation { object, bounds, range } = allocation;
        let (storage, variable) = self.association(object)?;
        let mut pairs = Vec::new();
        for (lower, upper) in bounds {
            pairs
                .push(cpp::Expr::list([self.integer_or(lower.as_ref(), 1)?, self.integer(upper)?]));
        }
        if let Some(model) = allocate.source.as_ref().or(allocate.mold.as_ref())
            && pairs.is_empty()
            && model.rank > 0
        {
            let shape = self.elements(model)?.shape;
            pairs = self.bounds_like(model, &shape)?;
        }
        if pairs.len() != variable.array.bounds.len() {
            return Err(self.error(*range, "these bounds do not fit the variable's rank"));
        }
        let value = match object.rank {
            0 => {
                self.emit(cpp::Stmt::Expr(cpp::support("allocate", [storage.clone()])));
                storage.dereference()
            }
            _ => {
                self.emit(cpp::Stmt::Expr(storage.clone().method("allocate", pairs)));
                storage
            }
        };
        match &allocate.source {
            Some(source) => {
                self.check_plain_copy(variable.ty)?;
                self.assign_elements(
                    &self.declared_object(value, variable).elements(),
                    variable.ty,
                    source,
                )?;
            }
            None => self.initialize_by_default(&value, variable)?,
        }
        Ok(())
    }

    fn bounds_like(&mut self, array: &'a Expr, shape: &Shape) -> Result<Vec<cpp::Expr>> {
        let pair = |(lower, extent): (cpp::Expr, &cpp::Expr)| {
            cpp::Expr::list([lower.clone(), extent.clone() + lower - cpp::Expr::Int(1)])
        };
        Ok(self.lower_bounds(array)?.into_iter().zip(&shape.extents).map(pair).collect())
    }

    pub fn deallocate(
        &mut self,
        objects: &'a [Expr],
        stat: Option<&'a Expr>,
        errmsg: Option<&'a Expr>,
    ) -> Result<()> {
        self.set_status(stat, 0)?;
        for object in objects {
            let (storage, variable) = self.association(object)?;
            let address = data(storage, variable);
            let is_null = address.clone().binary(Binary::Equal, cpp::Expr::null());
            let message = (errmsg, "Attempt to deallocate an unallocated object");
            self.attempt(stat, message, Some(is_null), |w| {
                w.emit(cpp::Stmt::Expr(cpp::support("deallocate", [address])));
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Whether an assignment may allocate its target: the host's allocations are not the device's
    /// to replace.
    pub fn is_own_allocatable(&self, target: &Expr) -> bool {
        let Some(root) = target.root() else { return false };
        let in_kernel =
            self.program[root].owner.is_some_and(|owner| self.program.space(owner).is_kernel());
        let is_own = self.program[root].variable().is_some_and(|variable| match variable.role {
            Role::Dummy => !in_kernel && target.base().is_none(),
            _ => {
                !variable.pointer
                    && self
                        .frames
                        .iter()
                        .any(|it| it.scope.is_some() && it.scope == self.program[root].scope)
            }
        });
        is_own
            && self.substitute(target).is_none()
            && self.program.whole_variable(target).is_some_and(|variable| variable.allocatable)
    }

    /// Gives an allocatable the shape of the value that is about to be assigned to it.
    pub fn reallocate(&mut self, target: &'a Expr, shape: &Shape, value: &'a Expr) -> Result<()> {
        let (storage, _) = self.association(target)?;
        if target.rank != value.rank {
            return Err(self.error(self.here, "the ranks of these arrays differ"));
        }
        let stmt = if target.rank == 0 {
            let allocate = cpp::Stmt::Expr(cpp::support("allocate", [storage.clone()]));
            cpp::Stmt::If(
                storage.binary(Binary::Equal, cpp::Expr::null()),
                vec![allocate],
                Vec::new(),
            )
        } else {
            cpp::Stmt::Expr(storage.method("conform", self.bounds_like(value, shape)?))
        };
        self.emit(stmt);
        Ok(())
    }

    pub fn associate(&mut self, id: SymbolId, selector: &'a Expr) -> Result<()> {
        let (name, is_variable) = (self.name(id), self.program.is_variable(selector));
        let declared = if selector.rank > 0 {
            let mut elements = self.elements(selector)?;
            if elements.layout.is_none() {
                elements = self.materialize(&elements, selector)?;
            }
            let layout = elements.layout.ok_or_else(|| self.unsupported("this selector"))?;
            let (element, lowers) = (self.element_ty(selector)?, self.lower_bounds(selector)?);
            let view = self.view(element, &elements.shape, &layout, &lowers);
            cpp::Variable::new(cpp::Type::named("auto"), name).value(view)
        } else {
            let value = self.scalar(selector)?;
            match selector.ty {
                _ if is_variable => {
                    cpp::Variable::new(cpp::Type::named("auto&&"), name).value(value)
                }
                Type::Character(_) => cpp::Variable::new(cpp::Type::support("String", []), name)
                    .value(cpp::support("copy", [value])),
                ty => cpp::Variable::new(self.ty(ty)?, name).value(value),
            }
        };
        let value = self.declare(declared);
        self.bindings.insert(id, Binding::direct(value));
        Ok(())
    }
}
