//! Variables and their parts: components, elements, sections and substrings.

use std::rc::Rc;

use super::array::{Elements, Layout, Shape};
use super::cpp;
use super::writer::{Binding, Storage, Writer};
use super::{Result, aliasing, names, types};
use crate::model::*;

/// A whole array, and what is known of it while translating.
#[derive(Clone)]
pub struct Object {
    pub value: cpp::Expr,
    /// The bounds that are constants.
    bounds: Vec<(Option<i64>, Option<i64>)>,
    contiguous: bool,
    /// The last extent is not known, even at run time.
    pub unbounded: bool,
}

impl Object {
    /// The address of its elements, if they are known to be contiguous.
    pub fn contiguous_data(&self) -> Option<cpp::Expr> {
        (self.contiguous || self.unbounded).then(|| self.data())
    }

    pub fn rank(&self) -> usize {
        self.bounds.len()
    }

    fn ask(&self, what: &str, dimension: usize) -> cpp::Expr {
        self.value.clone().method(what, [cpp::Expr::Int(dimension as i64)])
    }

    pub fn lower(&self, dimension: usize) -> cpp::Expr {
        self.bounds[dimension].0.map_or_else(|| self.ask("lower", dimension), cpp::Expr::Int)
    }

    pub fn upper(&self, dimension: usize) -> cpp::Expr {
        match self.bounds[dimension] {
            (_, Some(upper)) => cpp::Expr::Int(upper),
            (Some(lower), None) => self.extent(dimension) + cpp::Expr::Int(lower - 1),
            _ => cpp::support("upper", [self.value.clone(), cpp::Expr::Int(dimension as i64)]),
        }
    }

    pub fn extent(&self, dimension: usize) -> cpp::Expr {
        match self.bounds[dimension] {
            (Some(lower), Some(upper)) => cpp::Expr::Int((upper - lower + 1).max(0)),
            _ => self.ask("extent", dimension),
        }
    }

    fn stride(&self, dimension: usize) -> cpp::Expr {
        match dimension {
            0 if self.contiguous => cpp::Expr::Int(1),
            _ => self.ask("stride", dimension),
        }
    }

    pub fn size(&self) -> cpp::Expr {
        self.elements().shape.size()
    }

    pub fn data(&self) -> cpp::Expr {
        self.value.clone().member("data")
    }

    /// Its elements in order; for a scalar, itself.
    pub fn elements<'a>(&self) -> Elements<'a> {
        if self.rank() == 0 {
            return Elements::scalar(self.value.clone());
        }
        let dimensions = 0..self.rank();
        let shape = Shape::new(dimensions.clone().map(|d| self.extent(d)).collect());
        let strides = dimensions.map(|d| self.stride(d)).collect();
        let layout = Layout { start: self.data(), strides, contiguous: self.contiguous };
        let object = self.clone();
        let at = move |_: &mut Writer<'a>, index: &[cpp::Expr]| {
            let subscripts = index.iter().enumerate().map(|(d, i)| object.lower(d) + i.clone());
            Ok(object.value.clone().call(subscripts))
        };
        Elements::new(shape, at).with_layout(Some(layout))
    }
}

/// How a section finds one subscript.
enum Selector<'a> {
    Fixed(cpp::Expr),
    Stepped { first: cpp::Expr, step: cpp::Expr },
    Vector(Elements<'a>),
}

/// The array that a ranked part is, or is a section of.
pub fn whole_array(part: &Expr) -> &Expr {
    match &part.kind {
        ExprKind::Index { base, .. } => base,
        _ => part,
    }
}

impl<'a> Writer<'a> {
    /// A variable or component, before any pointer to it is followed.
    pub fn whole(&mut self, expr: &'a Expr) -> Result<Binding> {
        if let Some(binding) = self.substitute(expr) {
            return Ok(binding.clone());
        }
        match &expr.kind {
            ExprKind::Variable(id) => self.binding(*id),
            ExprKind::Component { base, component } => {
                let variable = self.variable(*component)?;
                let is_parent = base
                    .ty
                    .derived()
                    .is_some_and(|id| !types::components(self.program, id).contains(component));
                if !is_parent {
                    self.storage_ty(variable)?;
                }
                let parent = self.element(base)?;
                let indirect = types::is_indirect(variable);
                let storage = if indirect { Storage::Indirect } else { Storage::Direct };
                Ok(Binding::new(self.field(parent, base.ty, *component)?, storage))
            }
            _ => Err(self.error(expr.range, "a variable is needed here")),
        }
    }

    /// A component of a value of type `ty`, which may have inherited it.
    pub fn field(
        &mut self,
        mut value: cpp::Expr,
        ty: Type,
        component: SymbolId,
    ) -> Result<cpp::Expr> {
        let (program, name) = (self.program, &self.program[component].name);
        if types::is_address(program, ty) {
            let inner = self.ty(self.variable(component)?.ty)?;
            return Ok(value.address().cast(inner.pointer()).dereference());
        }
        let mut holder = ty.derived();
        while let Some(id) = holder {
            if types::own_components(program, id).iter().any(|&own| program[own].name == *name) {
                return Ok(value.member(names::identifier(name)));
            }
            holder = types::stored_parent(program, id);
            let Some(parent) = holder else { break };
            value = value.member(names::identifier(&program[parent].name));
            if program[parent].name == *name {
                return Ok(value);
            }
        }
        Err(self.unsupported(format!("the component `{name}`")))
    }

    /// The scalar that a designator names, once its arrays have been given an element.
    pub fn designator(&mut self, expr: &'a Expr) -> Result<cpp::Expr> {
        match &expr.kind {
            ExprKind::Index { base, subscripts } => {
                let object = self.subscripted(base, subscripts)?;
                let mut values = Vec::new();
                for subscript in subscripts {
                    let Subscript::Value(value) = subscript else {
                        return Err(self.error(expr.range, "a scalar is needed here"));
                    };
                    values.push(self.integer(value)?);
                }
                Ok(self.subscript(&object, base, values))
            }
            ExprKind::Substring { base, start, end } => {
                let text = self.element(base)?;
                let start = self.integer_or(start.as_deref(), 1)?;
                let end = match end {
                    Some(end) => self.integer(end)?,
                    None => cpp::support("len", [text.clone()]),
                };
                Ok(text.call([start, end]))
            }
            ExprKind::ComplexPart { base, imaginary } => {
                Ok(self.element(base)?.member(if *imaginary { "im" } else { "re" }))
            }
            _ => Ok(self.whole(expr)?.scalar()),
        }
    }

    fn subscripted(&mut self, array: &'a Expr, subscripts: &[Subscript]) -> Result<Object> {
        let object = self.object(array)?;
        if object.rank() == subscripts.len() {
            return Ok(object);
        }
        let message = format!("this array has rank {}, not {}", object.rank(), subscripts.len());
        Err(self.error(array.range, message))
    }

    fn subscript(&self, object: &Object, array: &Expr, values: Vec<cpp::Expr>) -> cpp::Expr {
        let name = array.last_symbol().filter(|_| self.file.check).map(|id| &self.program[id].name);
        let checked = values.into_iter().enumerate().map(|(dimension, value)| match name {
            Some(name) => {
                let name = cpp::Expr::String(name.clone().into_bytes());
                let dimension = cpp::Expr::Int(dimension as i64);
                cpp::support("checked", [name, object.value.clone(), dimension, value])
            }
            None => value,
        });
        object.value.clone().call(checked)
    }

    /// The array that a variable or component is.
    pub fn object(&mut self, expr: &'a Expr) -> Result<Object> {
        let Binding { value, storage, .. } = self.whole(expr)?;
        let variable = self.program.whole_variable(expr);
        let variable = variable.ok_or_else(|| self.unsupported_at(expr.range, "this array"))?;
        let mut object = self.declared_object(value, variable);
        object.contiguous |= storage == Storage::UnitStride && object.rank() == 1;
        object.unbounded |= storage == Storage::Unbounded;
        Ok(object)
    }

    /// The array that `value` is, with what its declaration says of it.
    pub fn declared_object(&self, value: cpp::Expr, variable: &Variable) -> Object {
        let form = variable.array.form;
        let constant = |bound: &Expr| self.program.constant_integer(bound);
        let bounds = variable.array.bounds.iter().map(|Bounds { lower, upper }| match form {
            ArrayForm::Deferred => (None, None),
            _ => (lower.as_ref().map_or(Some(1), constant), upper.as_ref().and_then(constant)),
        });
        Object {
            value,
            bounds: bounds.collect(),
            contiguous: !variable.array.has_descriptor()
                || variable.allocatable
                || variable.contiguous,
            unbounded: form == ArrayForm::AssumedSize,
        }
    }

    /// An array whose extents are all known.
    pub fn bounded_object(&mut self, expr: &'a Expr) -> Result<Object> {
        let object = self.object(expr)?;
        if object.unbounded { Err(self.unknown_extent(expr)) } else { Ok(object) }
    }

    pub fn unknown_extent(&self, array: &Expr) -> warploom_diagnostics::Diagnostic {
        self.error(array.range, "the last extent of this array is not known")
            .note("an assumed-size dummy, or any array dummy of a `bind(c)` procedure, is only an address")
    }

    /// Finds an array once, where finding it takes more than a name.
    fn hold(&mut self, mut object: Object) -> Object {
        if !matches!(object.value, cpp::Expr::Name(_)) {
            object.value = self.local("Array", cpp::Type::named("auto&&"), object.value);
        }
        object
    }

    /// The elements of an array designator, as variables.
    pub fn designated_elements(&mut self, expr: &'a Expr) -> Result<Elements<'a>> {
        let part = expr.ranked_part();
        let outer = match &part.kind {
            ExprKind::Index { base, subscripts } => self.section(base, subscripts)?,
            _ => {
                let object = self.bounded_object(part)?;
                self.hold(object).elements()
            }
        };
        if std::ptr::eq(part, expr) {
            return Ok(outer);
        }

        // The subscripts after the ranked part are evaluated once too.
        let (mut all, mut earlier, mut later) = (Vec::new(), Vec::new(), Vec::new());
        aliasing::for_each_subscript(expr, &mut |subscript| all.push(subscript));
        aliasing::for_each_subscript(part, &mut |subscript| earlier.push(subscript));
        for &subscript in &all[..all.len() - earlier.len()] {
            let value = self.scalar(subscript)?;
            later.push((subscript, self.hoist_value(subscript.ty, value)?));
        }
        let select = move |w: &mut Self, element| {
            w.substituting([&later[..], &[(part, element)]].concat(), |w| w.designator(expr))
        };
        // The parts of consecutive elements lie a whole number of parts apart, as a rule.
        let bytes = |expr: &Expr| self.program.size_of(expr.ty).filter(|&bytes| bytes > 0);
        let ratio = bytes(part).zip(bytes(expr)).filter(|(whole, own)| whole % own == 0);
        let layout = match (&outer.layout, ratio) {
            (Some(layout), Some((whole, own))) if !matches!(expr.ty, Type::Character(_)) => {
                let scale =
                    |stride: &cpp::Expr| stride.clone() * cpp::Expr::Int((whole / own) as i64);
                let start = select(self, layout.start.clone().dereference())?.address();
                Some(Layout {
                    start,
                    strides: layout.strides.iter().map(scale).collect(),
                    contiguous: false,
                })
            }
            _ => None,
        };
        let shape = outer.shape.clone();
        let at = move |w: &mut Self, index: &[cpp::Expr]| {
            let element = outer.at(w, index)?;
            select(w, element)
        };
        Ok(Elements::new(shape, at).with_layout(layout))
    }

    fn section(&mut self, array: &'a Expr, subscripts: &'a [Subscript]) -> Result<Elements<'a>> {
        let object = self.subscripted(array, subscripts)?;
        let object = self.hold(object);
        let (mut shape, mut selectors, mut strides) = (Shape::default(), Vec::new(), Vec::new());
        // Whether the section is simply contiguous so far, and takes all of each dimension so far.
        let (mut contiguous, mut is_full) = (object.contiguous, true);
        for (d, subscript) in subscripts.iter().enumerate() {
            selectors.push(match subscript {
                Subscript::Value(value) if value.rank == 0 => {
                    is_full = false;
                    let value = self.integer(value)?;
                    Selector::Fixed(self.hoist("Subscript", cpp::Type::index(), value))
                }
                Subscript::Value(vector) => {
                    let values = self.vector_subscript(array, vector)?;
                    shape.push(values.shape.extents[0].clone(), values.shape.limits[0]);
                    Selector::Vector(values)
                }
                Subscript::Triplet(triplet) => {
                    if triplet.upper.is_none() && object.unbounded && d + 1 == object.rank() {
                        return Err(self.unknown_extent(array));
                    }
                    let (first, count, step) = self.triplet(&object, d, triplet)?;
                    contiguous &= is_full && step == cpp::Expr::Int(1);
                    is_full &= triplet.lower.is_none() && triplet.upper.is_none();
                    shape.push(count, object.extent(d).integer());
                    strides.push(object.stride(d) * step.clone());
                    Selector::Stepped { first, step }
                }
            });
        }

        let firsts = selectors.iter().map(|selector| match selector {
            Selector::Fixed(first) | Selector::Stepped { first, .. } => Some(first.clone()),
            Selector::Vector(_) => None,
        });
        let start =
            firsts.collect::<Option<Vec<_>>>().map(|at| object.value.clone().call(at).address());
        let layout = start.map(|start| Layout { start, strides, contiguous });
        let selectors = Rc::new(selectors);
        let at = move |w: &mut Self, index: &[cpp::Expr]| {
            let mut index = index.iter().cloned();
            let mut next = || index.next().unwrap_or(cpp::Expr::Int(0));
            let mut values = Vec::new();
            for selector in selectors.iter() {
                values.push(match selector {
                    Selector::Fixed(value) => value.clone(),
                    Selector::Stepped { first, step } => first.clone() + next() * step.clone(),
                    Selector::Vector(values) => values.at(w, &[next()])?,
                });
            }
            Ok(w.subscript(&object, array, values))
        };
        Ok(Elements::new(shape, at).with_layout(layout))
    }

    fn vector_subscript(&mut self, array: &Expr, vector: &'a Expr) -> Result<Elements<'a>> {
        if vector.rank != 1 || !matches!(vector.ty, Type::Integer(_)) {
            return Err(self.error(vector.range, "a subscript must be an integer of rank 0 or 1"));
        }
        let values = self.elements(vector)?;
        // An assignment to the section could change its own subscripts.
        match aliasing::mentions(self.program, vector, array) {
            true => self.materialize(&values, vector),
            false => Ok(values),
        }
    }

    /// The first value, the number of values and the step.
    fn triplet(
        &mut self,
        object: &Object,
        dimension: usize,
        triplet: &'a Triplet,
    ) -> Result<(cpp::Expr, cpp::Expr, cpp::Expr)> {
        let step = self.integer_or(triplet.stride.as_ref(), 1)?;
        if step.integer() == Some(0) {
            return Err(self.error(self.here, "the stride of a section cannot be zero"));
        }
        let step = self.hoist("Step", cpp::Type::index(), step);
        let mut bound = |given: &'a Option<Expr>, default| match given {
            Some(given) => self.integer(given),
            None => Ok(default),
        };
        let lower = bound(&triplet.lower, object.lower(dimension))?;
        let upper = bound(&triplet.upper, object.upper(dimension))?;
        let first = self.hoist("First", cpp::Type::index(), lower.clone());
        let count = match cpp::Expr::count(lower, upper.clone(), step.clone()) {
            constant @ cpp::Expr::Int(_) => constant,
            _ if matches!(triplet, Triplet { lower: None, upper: None, stride: None }) => {
                object.extent(dimension)
            }
            _ => cpp::Expr::count(first.clone(), upper, step.clone()),
        };
        Ok((first, self.hoist("Count", cpp::Type::index(), count), step))
    }
}
