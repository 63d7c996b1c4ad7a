//! The transformational intrinsics, on constants.

use super::arithmetic::{binary, compare, number, wrap};
use super::{Folder, collect, element_count, elemental, inquiries, shaped};
use crate::model::*;

impl Folder<'_> {
    pub(super) fn transformational(&mut self, call: &IntrinsicCall, expr: &Expr) -> Option<Value> {
        use Intrinsic::*;
        if call.intrinsic == Null {
            return Some(Value::Null);
        }
        if call.intrinsic == Transfer {
            let source = call.argument("source")?;
            return transfer(&self.value(source)?, source.ty, expr.ty).filter(|_| expr.rank == 0);
        }
        let mut arguments = Vec::new();
        for argument in &call.arguments {
            arguments.push(argument.as_ref().map_or(Some(Value::Null), |it| self.value(it))?);
        }
        if let (Matmul, [Value::Array(left), ..]) = (call.intrinsic, &arguments[..]) {
            let results = element_count(&self.shape(expr)?)?;
            self.spend(results.saturating_mul(*left.extents.last()? as usize))?;
        }
        let integer = |value: i64| Some(Value::Integer(value.into()));
        let or_zero = |value: &Value| value.integer().unwrap_or(0);
        match (call.intrinsic, &arguments[..]) {
            (SelectedIntKind, [range]) => integer(inquiries::selected_int_kind(range.integer()?)),
            (SelectedRealKind, [precision, range, _]) => {
                integer(inquiries::selected_real_kind(or_zero(precision), or_zero(range)))
            }
            (SelectedCharKind, [Value::Character(name)]) => {
                match &elemental::trimmed(name).to_ascii_lowercase()[..] {
                    b"ascii" | b"default" => integer(1),
                    b"iso_10646" => integer(4),
                    _ => integer(-1),
                }
            }
            (Trim, [Value::Character(text)]) => {
                Some(Value::Character(elemental::trimmed(text).to_vec()))
            }
            (Repeat, [Value::Character(text), copies]) => {
                element_count(&[text.len() as i64, copies.integer()?])?;
                Some(Value::Character(text.repeat(copies.integer()? as usize)))
            }
            (Reshape, [source, shape, pad, order]) => reshape(source, shape, pad, order),
            (Transpose, [Value::Array(matrix)]) => {
                let &[rows, columns] = &matrix.extents[..] else { return None };
                gather(vec![columns, rows], |at| {
                    matrix.elements.get((at[1] + at[0] * rows) as usize).cloned()
                })
            }
            (Spread, [source, dim, _]) => {
                let dim = usize::try_from(dim.integer()?).ok()?.checked_sub(1)?;
                gather(self.shape(expr)?, |at| {
                    element(source, &[at.get(..dim)?, at.get(dim + 1..)?].concat())
                })
            }
            (Cshift, [Value::Array(array), shift, dim]) => {
                let dim = usize::try_from(dim.integer().unwrap_or(1)).ok()?.checked_sub(1)?;
                gather(array.extents.clone(), |at| {
                    let mut at = at.to_vec();
                    let shifted = at.get(dim)?.checked_add(shift.integer()?)?;
                    at[dim] = shifted.rem_euclid(array.extents[dim]);
                    element(&arguments[0], &at)
                })
            }
            (Pack, [array, mask, Value::Null]) => {
                Some(Value::vector(selected(array, mask).cloned().collect()))
            }
            (DotProduct, [a, b]) if !matches!(expr.ty, Type::Complex(_)) => dot(
                a.elements().iter().cloned().zip(b.elements().iter().cloned()).map(Some),
                expr.ty,
            ),
            (Matmul, [a @ Value::Array(left), b]) => gather(self.shape(expr)?, |at| {
                let (row, column) = at.split_at_checked(left.extents.len() - 1)?;
                let pair = |k: i64| {
                    Some((
                        element(a, &[row, &[k]].concat())?,
                        element(b, &[&[k], column].concat())?,
                    ))
                };
                dot((0..*left.extents.last()?).map(pair), expr.ty)
            }),
            (_, [array @ Value::Array(_), ..])
                if call.intrinsic.class() == IntrinsicClass::Reduction =>
            {
                let mask = arguments
                    .get(2)
                    .filter(|_| call.argument("array").is_some())
                    .unwrap_or(&Value::Null);
                if expr.rank == 0 {
                    return reduce(
                        call.intrinsic,
                        selected(array, mask).cloned().collect(),
                        expr.ty,
                    );
                }
                let Value::Array(whole) = array else { return None };
                let dim = usize::try_from(arguments.get(1)?.integer()?).ok()?.checked_sub(1)?;
                gather(self.shape(expr)?, |at| {
                    let (before, after) = at.split_at_checked(dim)?;
                    let line = (0..*whole.extents.get(dim)?)
                        .map(|index| [before, &[index], after].concat());
                    let line = line.filter(|at| element(mask, at) != Some(Value::Logical(false)));
                    reduce(
                        call.intrinsic,
                        line.map(|at| element(array, &at)).collect::<Option<_>>()?,
                        expr.ty,
                    )
                })
            }
            _ => None,
        }
    }
}

/// The element at these positions, counted from 0; or the scalar itself.
fn element(value: &Value, positions: &[i64]) -> Option<Value> {
    let Value::Array(array) = value else { return Some(value.clone()) };
    let offset = positions
        .iter()
        .zip(&array.extents)
        .rev()
        .fold(0, |offset, (at, extent)| offset * extent + at);
    array.elements.get(offset as usize).cloned()
}

/// Builds an array from a function of each element's positions.
fn gather(extents: Vec<i64>, mut each: impl FnMut(&[i64]) -> Option<Value>) -> Option<Value> {
    let mut positions = vec![0; extents.len()];
    let elements = collect(element_count(&extents)?, |_| {
        let element = each(&positions);
        for (position, &extent) in positions.iter_mut().zip(&extents) {
            *position = (*position + 1) % extent;
            if *position != 0 {
                break;
            }
        }
        element
    })?;
    shaped(extents, elements)
}

fn selected<'v>(array: &'v Value, mask: &'v Value) -> impl Iterator<Item = &'v Value> {
    let flags = mask.elements().iter().cycle();
    array
        .elements()
        .iter()
        .zip(flags)
        .filter(|(_, flag)| **flag != Value::Logical(false))
        .map(|(it, _)| it)
}

fn reshape(source: &Value, shape: &Value, pad: &Value, order: &Value) -> Option<Value> {
    let extents = shape.elements().iter().map(Value::integer).collect::<Option<Vec<_>>>()?;
    let order: Vec<usize> = match order {
        Value::Null => (0..extents.len()).collect(),
        _ => {
            let dimension = |it: &Value| {
                usize::try_from(it.integer()?).ok()?.checked_sub(1).filter(|&it| it < extents.len())
            };
            order
                .elements()
                .iter()
                .map(dimension)
                .collect::<Option<_>>()
                .filter(|it: &Vec<_>| it.len() == extents.len())?
        }
    };
    let source = source.elements();
    gather(extents.clone(), |at| {
        let offset =
            order.iter().rev().try_fold(0i64, |offset, &it| {
                offset.checked_mul(extents[it])?.checked_add(at[it])
            })? as usize;
        let padding =
            || pad.elements().get((offset - source.len()).checked_rem(pad.elements().len())?);
        source.get(offset).or_else(padding).filter(|it| **it != Value::Null).cloned()
    })
}

fn dot(mut pairs: impl Iterator<Item = Option<(Value, Value)>>, ty: Type) -> Option<Value> {
    pairs.try_fold(number(&Value::Integer(0), ty)?, |total, pair| {
        let (a, b) = pair?;
        binary(BinaryOp::Add, &total, &binary(BinaryOp::Multiply, &a, &b, Some(ty))?, Some(ty))
    })
}

fn reduce(intrinsic: Intrinsic, values: Vec<Value>, ty: Type) -> Option<Value> {
    let trues = values.iter().filter(|value| **value == Value::Logical(true)).count();
    let fold = |op, start| {
        let start = number(&Value::Integer(start), ty)?;
        values.iter().try_fold(start, |total, value| binary(op, &total, value, Some(ty)))
    };
    match intrinsic {
        Intrinsic::All => Some(Value::Logical(trues == values.len())),
        Intrinsic::Any => Some(Value::Logical(trues > 0)),
        Intrinsic::Count => Some(Value::Integer(trues as i128)),
        Intrinsic::Sum => fold(BinaryOp::Add, 0),
        Intrinsic::Product => fold(BinaryOp::Multiply, 1),
        Intrinsic::Maxval | Intrinsic::Minval => {
            let best = values.iter().try_fold(values.first()?, |best, next| {
                Some(if compare(next, best)?.is_gt() == (intrinsic == Intrinsic::Maxval) {
                    next
                } else {
                    best
                })
            });
            best.cloned()
        }
        _ => None,
    }
}

fn transfer(value: &Value, from: Type, to: Type) -> Option<Value> {
    match (value, from, to) {
        (&Value::Real(real), Type::Real(4), Type::Integer(4)) => {
            Some(Value::Integer(wrap((real as f32).to_bits().into(), 4)))
        }
        (&Value::Real(real), Type::Real(8), Type::Integer(8)) => {
            Some(Value::Integer(wrap(real.to_bits().into(), 8)))
        }
        (Value::Integer(_), Type::Integer(a), Type::Real(b)) if a == b => {
            super::arithmetic::convert(value, Type::Boz, to)
        }
        _ => None,
    }
}
