//! Reductions and searches of an array by one thread.

use super::Result;
use super::array::{Elements, Shape};
use super::cpp::{self, Binary};
use super::expr::truth;
use super::writer::Writer;
use crate::model::{Intrinsic as I, *};

/// The values that a reduction or search runs over.
#[derive(Clone)]
pub struct Reduced<'a> {
    pub values: Elements<'a>,
    /// The type of the values.
    pub ty: Type,
    pub mask: Option<Elements<'a>>,
}

/// The operation that combines the values of a reduction.
pub fn operation(intrinsic: Intrinsic, ty: Type) -> Option<ReductionOp> {
    use ReductionOp::*;
    Some(match (intrinsic, ty) {
        (I::Sum | I::DotProduct | I::Matmul, ty) if ty.is_numeric() => Add,
        (I::Count, Type::Integer(_)) | (I::Norm2, Type::Real(_)) => Add,
        (I::Product, ty) if ty.is_numeric() => Multiply,
        (I::Maxval, Type::Integer(_) | Type::Real(_)) => Max,
        (I::Minval, Type::Integer(_) | Type::Real(_)) => Min,
        (I::Iall, Type::Integer(_)) => Iand,
        (I::Iany, Type::Integer(_)) => Ior,
        (I::Iparity, Type::Integer(_)) => Ieor,
        (I::All, Type::Logical(_)) => And,
        (I::Any | I::DotProduct | I::Matmul, Type::Logical(_)) => Or,
        (I::Parity, Type::Logical(_)) => Neqv,
        _ => return None,
    })
}

impl<'a> Writer<'a> {
    /// A `dim` argument, counted from 0. Where there is none it is the first.
    pub fn dimension(&self, dim: Option<&Expr>, rank: usize) -> Result<usize> {
        let Some(dim) = dim else { return Ok(0) };
        match self.program.constant_integer(dim) {
            Some(number) if (1..=rank as i64).contains(&number) => Ok(number as usize - 1),
            Some(number) => {
                Err(self.error(dim.range, format!("the array has no dimension {number}")))
            }
            None if rank == 1 => Ok(0),
            None => Err(self.unsupported_at(dim.range, "a `dim` that is not a constant")),
        }
    }

    /// The values of a reduction or search, already multiplied, squared or counted.
    pub fn reduced(&mut self, expr: &Expr, call: &'a IntrinsicCall) -> Result<Reduced<'a>> {
        let array = self.required(call, 0)?;
        let is_logical = matches!(array.ty, Type::Logical(_));
        if array.rank == 0 || (call.intrinsic == I::Count && !is_logical) {
            return Err(self.wrong_argument(call, array));
        }
        let ty = expr.ty;
        let (values, ty) = match call.intrinsic {
            I::Count => (
                self.elementwise(
                    vec![array],
                    move |w| Ok(truth(w.scalar(array)?).cast(w.ty(ty)?)),
                )?,
                ty,
            ),
            I::Norm2 => {
                let square = cpp::Type::support("power", [cpp::Type::Number(2)]);
                let squared = move |w: &mut Self| {
                    Ok(square.clone().call([w.converted(array, Type::Real(8))?]))
                };
                (self.elementwise(vec![array], squared)?, Type::Real(8))
            }
            I::DotProduct => {
                let other = self.required(call, 1)?;
                let product = move |w: &mut Self| {
                    let left = match (w.scalar(array)?, array.ty) {
                        (value, Type::Complex(_)) => cpp::support("conjg", [value]),
                        (value, _) => value,
                    };
                    let right = w.scalar(other)?;
                    w.product([(left, array.ty), (right, other.ty)])
                };
                (self.elementwise(vec![array, other], product)?, ty)
            }
            _ => (self.elements(array)?, array.ty),
        };
        let mask = call.argument("mask").filter(|&mask| !std::ptr::eq(mask, array));
        let mask = mask.map(|mask| self.mask(mask, &values.shape)).transpose()?;
        Ok(Reduced { values, ty, mask })
    }

    /// A logical array of this shape, or a scalar.
    pub fn mask(&mut self, mask: &'a Expr, shape: &Shape) -> Result<Elements<'a>> {
        if !matches!(mask.ty, Type::Logical(_)) {
            return Err(self.error(mask.range, "a mask must be logical"));
        }
        let elements = self.elements(mask)?;
        self.conform(shape.clone(), &elements.shape)?;
        let Some(present) = self.presence(mask)? else { return Ok(elements) };
        Ok(Elements::new(elements.shape.clone(), move |w, index| {
            Ok(present.clone().choose(truth(elements.at(w, index)?), cpp::Expr::Bool(true)))
        }))
    }

    /// A term of `dot_product` or `matmul`.
    pub fn product(&mut self, factors: [(cpp::Expr, Type); 2]) -> Result<cpp::Expr> {
        match factors {
            [(left, Type::Logical(_)), (right, Type::Logical(_))] => {
                Ok(left.binary(Binary::And, right))
            }
            factors => self.arithmetic(Binary::Multiply, factors),
        }
    }

    /// What a reduction of no values gives.
    pub fn empty_result(&mut self, op: ReductionOp, ty: Type) -> Result<cpp::Expr> {
        let limit = |w: &mut Self, name| {
            Ok(cpp::Expr::Name(cpp::Type::support("Limits", [w.ty(ty)?]).member(name)))
        };
        let number = match (op, ty) {
            (ReductionOp::Max, Type::Integer(_)) => return limit(self, "lowest"),
            (ReductionOp::Max, _) => return Ok(limit(self, "huge")?.unary(cpp::Unary::Negate)),
            (ReductionOp::Min, _) => return limit(self, "huge"),
            (ReductionOp::And | ReductionOp::Eqv, _) => return Ok(cpp::Expr::Bool(true)),
            (ReductionOp::Or | ReductionOp::Neqv, _) => return Ok(cpp::Expr::Bool(false)),
            (ReductionOp::Multiply, _) => 1,
            (ReductionOp::Iand, _) => -1,
            (ReductionOp::Add | ReductionOp::Ior | ReductionOp::Ieor, _) => 0,
        };
        self.convert(cpp::Expr::Int(number), Type::Integer(4), ty)
    }

    /// Folds the values into `total` at one index, and sets `has_values` if the mask allows it.
    pub fn accumulate(
        &mut self,
        total: &cpp::Expr,
        has_values: Option<&cpp::Expr>,
        op: ReductionOp,
        reduced: &Reduced<'a>,
        index: &[cpp::Expr],
    ) -> Result<()> {
        let mask = reduced.mask.as_ref().map(|mask| mask.at(self, index)).transpose()?;
        self.when(mask, |w| {
            let (so_far, value) = (total.clone(), reduced.values.at(w, index)?);
            let combined = match op {
                ReductionOp::Add => so_far.binary(Binary::Add, value),
                ReductionOp::Multiply => so_far.binary(Binary::Multiply, value),
                ReductionOp::Max => cpp::support("max", [so_far, value]),
                ReductionOp::Min => cpp::support("min", [so_far, value]),
                ReductionOp::Iand => so_far.binary(Binary::BitAnd, value),
                ReductionOp::Ior => so_far.binary(Binary::BitOr, value),
                ReductionOp::Ieor => so_far.binary(Binary::BitXor, value),
                ReductionOp::And => so_far.binary(Binary::And, value),
                ReductionOp::Or => so_far.binary(Binary::Or, value),
                ReductionOp::Eqv => truth(so_far).binary(Binary::Equal, truth(value)),
                ReductionOp::Neqv => truth(so_far).binary(Binary::NotEqual, truth(value)),
            };
            w.emit(total.clone().assign(combined));
            w.emit_all(Vec::from_iter(
                has_values.map(|it| it.clone().assign(cpp::Expr::Bool(true))),
            ));
            Ok(())
        })
    }

    /// Reduces all of the values to one.
    pub fn fold(&mut self, op: ReductionOp, reduced: &Reduced<'a>) -> Result<cpp::Expr> {
        let (empty, ty) = (self.empty_result(op, reduced.ty)?, self.ty(reduced.ty)?);
        let shape = &reduced.values.shape;
        if !matches!((op, reduced.ty), (ReductionOp::Max | ReductionOp::Min, Type::Real(_))) {
            let total = self.local("Total", ty, empty);
            self.for_each(shape, |w, index| w.accumulate(&total, None, op, reduced, index))?;
            return Ok(total);
        }
        // Any value replaces a NaN, an infinity too.
        let nan = self.literal(reduced.ty, &Value::Real(f64::NAN))?;
        let total = self.local("Total", ty, nan);
        let has_values = self.local("HasValues", cpp::Type::named("bool"), cpp::Expr::Bool(false));
        self.for_each(shape, |w, index| {
            w.accumulate(&total, Some(&has_values), op, reduced, index)
        })?;
        Ok(has_values.choose(total, empty))
    }

    /// Applies `reduce` to the whole array, or to each of its lines along `dim`.
    fn along(
        &mut self,
        call: &IntrinsicCall,
        whole: Reduced<'a>,
        reduce: impl Fn(&mut Self, &Reduced<'a>) -> Result<cpp::Expr> + 'a,
    ) -> Result<Elements<'a>> {
        let rank = whole.values.shape.rank();
        let Some(dim) = call.argument("dim").filter(|_| rank > 1) else {
            return reduce(self, &whole).map(Elements::scalar);
        };
        let dim = self.dimension(Some(dim), rank)?;
        let shape = whole.values.shape.select((0..rank).filter(|&d| d != dim));
        Ok(Elements::new(shape, move |w, outer| {
            let line = |array: &Elements<'a>| {
                let (array, outer) = (array.clone(), outer.to_vec());
                Elements::new(whole.values.shape.select([dim]), move |w, inner| {
                    array.at(w, &[&outer[..dim], inner, &outer[dim..]].concat())
                })
            };
            let (values, mask) = (line(&whole.values), whole.mask.as_ref().map(line));
            reduce(w, &Reduced { values, ty: whole.ty, mask })
        }))
    }

    pub fn reduction(&mut self, expr: &'a Expr, call: &'a IntrinsicCall) -> Result<Elements<'a>> {
        let Some(op) = operation(call.intrinsic, expr.ty) else {
            return Err(match call.intrinsic {
                I::Reduce => self.unsupported_intrinsic(call),
                _ => self.wrong_argument(call, self.required(call, 0)?),
            });
        };
        if call.intrinsic == I::Norm2 && expr.ty == Type::Real(8) {
            return self.scaled_norm(expr, call);
        }
        let whole = self.reduced(expr, call)?;
        self.along(call, whole, move |w, reduced| {
            let total = w.fold(op, reduced)?;
            let total =
                if call.intrinsic == I::Norm2 { cpp::support("sqrt", [total]) } else { total };
            w.convert(total, reduced.ty, expr.ty)
        })
    }

    /// `norm2` where no wider type keeps the squares from overflowing.
    fn scaled_norm(&mut self, expr: &'a Expr, call: &'a IntrinsicCall) -> Result<Elements<'a>> {
        let array = self.required(call, 0)?;
        let whole = Reduced { values: self.elements(array)?, ty: expr.ty, mask: None };
        self.along(call, whole, |w, reduced| {
            let norm = w.local("Norm", cpp::Type::support("Norm", []), cpp::Expr::list([]));
            w.for_each(&reduced.values.shape, |w, index| {
                let value = reduced.values.at(w, index)?;
                w.emit(cpp::Stmt::Expr(norm.clone().method("add", [value])));
                Ok(())
            })?;
            Ok(norm.method("value", []))
        })
    }

    /// `maxloc`, `minloc` or `findloc`.
    pub fn search(&mut self, expr: &'a Expr, call: &'a IntrinsicCall) -> Result<Elements<'a>> {
        let whole = self.reduced(expr, call)?;
        if call.intrinsic != I::Findloc && !matches!(whole.ty, Type::Integer(_) | Type::Real(_)) {
            return Err(self.unsupported(format!("`{}` of this type", call.intrinsic.name())));
        }
        let mut hoisted = |argument: Option<&'a Expr>| match argument {
            Some(argument) => {
                let value = match argument.ty {
                    Type::Logical(_) => {
                        self.or_default(argument, argument.ty, cpp::Expr::Bool(false))?
                    }
                    _ => self.scalar(argument)?,
                };
                Ok(Some((self.hoist_value(argument.ty, value)?, argument.ty)))
            }
            None => Ok(None),
        };
        let wanted = hoisted(call.argument("value"))?;
        let back = hoisted(call.argument("back"))?.map(|(back, _)| back);
        let locate = move |w: &mut Self, reduced: &Reduced<'a>| {
            w.locate(call.intrinsic, expr.ty, reduced, wanted.clone(), back.clone())
        };
        if call.argument("dim").is_some() {
            return self.along(call, whole, move |w, line| Ok(locate(w, line)?.swap_remove(0)));
        }
        let (subscripts, element) = (locate(self, &whole)?, self.ty(expr.ty)?);
        Ok(self.vector(element, subscripts))
    }

    /// The subscripts, from 1, of the value that a search finds; or zeros.
    fn locate(
        &mut self,
        intrinsic: Intrinsic,
        result: Type,
        reduced: &Reduced<'a>,
        wanted: Option<(cpp::Expr, Type)>,
        back: Option<cpp::Expr>,
    ) -> Result<Vec<cpp::Expr>> {
        let (shape, subscript_ty) = (&reduced.values.shape, self.ty(result)?);
        let found = Vec::from_iter(
            (0..shape.rank()).map(|_| self.local("Found", subscript_ty.clone(), cpp::Expr::Int(0))),
        );
        let best = match wanted {
            Some(_) => None,
            None => Some(self.ty(reduced.ty).map(|ty| self.local("Best", ty, cpp::Expr::Int(0)))?),
        };
        let is_first = found[0].clone().binary(Binary::Equal, cpp::Expr::Int(0));
        let back = back.unwrap_or(cpp::Expr::Bool(false));
        self.for_each(shape, |w, index| {
            let mask = reduced.mask.as_ref().map(|mask| mask.at(w, index)).transpose()?;
            w.when(mask, |w| {
                let value = reduced.values.at(w, index)?;
                let value = w.hoist_value(reduced.ty, value)?;
                let takes = match (wanted, &best) {
                    (Some(wanted), _) => {
                        let matches =
                            w.compare(Binary::Equal, [(value.clone(), reduced.ty), wanted])?;
                        is_first.binary(Binary::Or, back).binary(Binary::And, matches)
                    }
                    (None, best) => {
                        let name = if intrinsic == I::Maxloc { "is_new_max" } else { "is_new_min" };
                        let arguments =
                            [value.clone()].into_iter().chain(best.clone()).chain([back]);
                        is_first.binary(Binary::Or, cpp::support(name, arguments))
                    }
                };
                let places = found
                    .iter()
                    .zip(index)
                    .map(|(it, i)| it.clone().assign(i.clone() + cpp::Expr::Int(1)));
                let updates =
                    best.map(|best| best.assign(value)).into_iter().chain(places).collect();
                w.emit(cpp::Stmt::If(takes, updates, Vec::new()));
                Ok(())
            })
        })?;
        Ok(found)
    }
}
