//! Constants, initial values, structure constructors and conversions between types.

use super::cpp::{self, Binary};
use super::writer::Writer;
use super::{Result, names, types};
use crate::constant::{self, MOST_ELEMENTS};
use crate::model::*;

impl<'a> Writer<'a> {
    /// A scalar constant as an expression.
    pub fn literal(&mut self, ty: Type, value: &Value) -> Result<cpp::Expr> {
        Ok(match (value, ty) {
            (Value::Character(text), Type::Character(1)) => {
                cpp::support("text", [cpp::Expr::String(text.clone())])
            }
            (Value::Integer(_), Type::Integer(1 | 2)) => {
                self.initializer(ty, None, value)?.cast(self.ty(ty)?)
            }
            _ => match self.initializer(ty, None, value)? {
                cpp::Expr::Braces(None, parts) => cpp::Expr::Braces(Some(self.ty(ty)?), parts),
                simple => simple,
            },
        })
    }

    /// A scalar constant as it is written in a declaration.
    fn initializer(&mut self, ty: Type, length: Option<i64>, value: &Value) -> Result<cpp::Expr> {
        let real = |value: f64| match ty.kind() {
            Some(4) => cpp::Expr::Float(value as f32),
            _ => cpp::Expr::Double(value),
        };
        self.sized_ty(ty, length)?;
        Ok(match (value, ty) {
            (&Value::Integer(value), Type::Integer(1)) => cpp::Expr::Int((value as i8).into()),
            (&Value::Integer(value), Type::Integer(2)) => cpp::Expr::Int((value as i16).into()),
            (&Value::Integer(value), Type::Integer(4)) => cpp::Expr::Int((value as i32).into()),
            (&Value::Integer(value), Type::Integer(8) | Type::Boz) => cpp::Expr::Long(value as i64),
            (&Value::Real(value), Type::Real(_)) => real(value),
            (&Value::Complex(re, im), Type::Complex(_)) => cpp::Expr::list([real(re), real(im)]),
            (&Value::Logical(value), Type::Logical(_)) => cpp::Expr::Bool(value),
            (Value::Character(text), Type::Character(_)) => {
                self.check_initial_size(&[length.unwrap_or(0)])?;
                let padded = text.iter().copied().chain(std::iter::repeat(b' '));
                let codes = padded.take(length.unwrap_or(0) as usize).map(|byte| match byte {
                    0..128 => cpp::Expr::Int(byte.into()),
                    _ => cpp::Expr::Int(byte.into()).cast(cpp::Type::named("char")),
                });
                cpp::Expr::list([cpp::Expr::list(codes)])
            }
            (Value::Null, _) => cpp::Expr::list([]),
            (Value::Structure(_), _) if types::is_address(self.program, ty) => cpp::Expr::list([]),
            (Value::Structure(values), Type::Derived(id)) => {
                let mut fields = Vec::new();
                for (&component, value) in types::components(self.program, id).iter().zip(&**values)
                {
                    fields.push(match self.program[component].variable() {
                        Some(variable) => self.variable_initializer(variable, value)?,
                        None => cpp::Expr::list([]),
                    });
                }
                cpp::Expr::list(self.nest_inherited(id, fields))
            }
            _ => return Err(self.unsupported("this constant")),
        })
    }

    /// Gathers the values of inherited components into the field that holds the parent.
    fn nest_inherited(&self, id: SymbolId, mut values: Vec<cpp::Expr>) -> Vec<cpp::Expr> {
        let Some(parent) = types::stored_parent(self.program, id) else { return values };
        let own = values.split_off(types::components(self.program, parent).len().min(values.len()));
        [cpp::Expr::list(self.nest_inherited(parent, values))].into_iter().chain(own).collect()
    }

    /// The initial value of a whole variable or component of constant size.
    pub fn variable_initializer(
        &mut self,
        variable: &Variable,
        value: &Value,
    ) -> Result<cpp::Expr> {
        if types::is_indirect(variable) || *value == Value::Null {
            return Ok(cpp::Expr::list([]));
        }
        let length = types::constant_length(self.program, variable);
        if !variable.array.is_array() {
            return self.initializer(variable.ty, length, value);
        }
        let bounds = self.program.constant_bounds(&variable.array).unwrap_or_default();
        let extents = constant::extents(&bounds).unwrap_or(vec![i64::MAX]);
        let size = extents.into_iter().fold(1, i64::saturating_mul);
        self.array_initializer(variable.ty, length, size as usize, value)
    }

    /// The elements of a constant array. A scalar stands for all of them.
    pub fn array_initializer(
        &mut self,
        ty: Type,
        length: Option<i64>,
        size: usize,
        value: &Value,
    ) -> Result<cpp::Expr> {
        if value.elements().iter().all(is_zero) {
            return Ok(cpp::Expr::list([]));
        }
        let words = self.program.size_of(ty).unwrap_or(0).div_ceil(16);
        self.check_initial_size(&[size as i64, length.unwrap_or(1), words.max(1) as i64])?;
        let elements = value.elements().iter().cycle().take(size);
        let elements = elements.map(|element| self.initializer(ty, length, element));
        Ok(cpp::Expr::list([cpp::Expr::list(elements.collect::<Result<Vec<_>>>()?)]))
    }

    fn check_initial_size(&self, factors: &[i64]) -> Result<()> {
        let refusal = || {
            let what = format!("an initial value of more than {MOST_ELEMENTS} elements");
            self.unsupported(what).code("limit").help("assign the value when the program starts")
        };
        constant::element_count(factors).map(drop).ok_or_else(refusal)
    }

    /// What default initialisation gives a type, if it gives anything.
    pub fn default_value(&self, ty: Type) -> Result<Option<Value>> {
        let Some(derived) = ty.derived() else { return Ok(None) };
        let value_of = |component: &Variable| match &component.value {
            _ if component.allocatable => Ok(Some(Value::Null)),
            _ if component.pointer => Ok(component.initial.as_ref().map(|_| Value::Null)),
            Some(value) => Ok(Some(value.clone())),
            None if component.initial.is_some() => {
                Err(self.unsupported("this type's default value"))
            }
            None => self.default_value(component.ty),
        };
        let components = types::components(self.program, derived);
        let values =
            components.iter().map(|&id| self.program[id].variable().map_or(Ok(None), value_of));
        let values = values.collect::<Result<Vec<_>>>()?;
        let any = values.iter().any(Option::is_some);
        let values = Vec::from_iter(values.into_iter().map(|value| value.unwrap_or(Value::Null)));
        Ok(any.then(|| Value::Structure(values.into())))
    }

    /// The value that a variable of constant size starts with, if it has one.
    pub fn initial_value(&mut self, variable: &Variable) -> Result<Option<cpp::Expr>> {
        if variable.initial.is_some() && variable.value.is_none() && !variable.pointer {
            return Err(self.unsupported("this initial value"));
        }
        let value = match &variable.value {
            Some(value) => Some(value.clone()),
            None => self.default_value(variable.ty)?,
        };
        let value = value.or_else(|| types::is_indirect(variable).then_some(Value::Null));
        value.map(|value| self.variable_initializer(variable, &value)).transpose()
    }

    /// A structure constructor that is not constant.
    pub fn structure(&mut self, ty: Type, values: &'a [Option<Expr>]) -> Result<cpp::Expr> {
        let id = ty.derived().filter(|_| !types::is_address(self.program, ty));
        let id = id.ok_or_else(|| self.unsupported("this constructor"))?;
        let components = types::components(self.program, id);
        let is_plain = |&id: &SymbolId| {
            self.program[id].variable().is_some_and(|it| {
                !it.array.is_array()
                    && !types::is_indirect(it)
                    && !matches!(it.ty, Type::Character(_))
            })
        };
        if components.iter().all(is_plain) && values.iter().all(Option::is_some) {
            let mut fields = Vec::new();
            for (&component, value) in components.iter().zip(values.iter().flatten()) {
                fields.push(self.converted(value, self.variable(component)?.ty)?);
            }
            return Ok(cpp::Expr::Braces(Some(self.ty(ty)?), self.nest_inherited(id, fields)));
        }

        let start = self.initializer(ty, None, &self.default_value(ty)?.unwrap_or(Value::Null))?;
        let struct_ty = self.ty(ty)?;
        let result = self.local("Structure", struct_ty, start);
        for (&component, value) in components.iter().zip(values) {
            let Some(value) = value.as_ref().filter(|value| !is_null(value)) else { continue };
            let variable = self.variable(component)?;
            let field = self.field(result.clone(), ty, component)?;
            if variable.allocatable {
                let name = names::identifier(&self.program[component].name);
                return Err(self.unsupported_at(value.range, format!("constructing `{name}`")));
            } else if variable.pointer {
                self.point(field, variable, &[], value)?;
            } else if variable.array.is_array() {
                let target = self.declared_object(field, variable).elements();
                self.assign_elements(&target, variable.ty, value)?;
            } else {
                let converted = self.converted(value, variable.ty)?;
                self.store(field, variable.ty, converted);
            }
        }
        Ok(result)
    }

    /// The value of a scalar, as an assignment to `to` would convert it.
    pub fn converted(&mut self, expr: &'a Expr, to: Type) -> Result<cpp::Expr> {
        let value = self.scalar(expr)?;
        self.convert(value, expr.ty, to)
    }

    pub fn convert(&mut self, value: cpp::Expr, from: Type, to: Type) -> Result<cpp::Expr> {
        use Type::*;
        Ok(match (from, to, value.integer()) {
            _ if from == to => value,
            (Integer(_) | Boz, Integer(_), Some(number)) => {
                self.literal(to, &Value::Integer(number.into()))?
            }
            (Integer(_), Real(4), Some(number)) => cpp::Expr::Float(number as f32),
            (Integer(_), Real(8), Some(number)) => cpp::Expr::Double(number as f64),
            (Boz, Real(_), _) => cpp::Type::support("transfer", [self.ty(to)?]).call([value]),
            (Integer(_) | Real(_) | Complex(_), Complex(kind), _) => {
                cpp::Type::support("cmplx", [self.ty(Real(kind))?]).call([value])
            }
            (Complex(kind), Integer(_) | Real(_), _) => {
                self.convert(value.member("re"), Real(kind), to)?
            }
            (Integer(_) | Real(_) | Boz, Integer(_) | Real(_), _)
            | (Logical(_), Integer(_) | Logical(_), _) => value.cast(self.ty(to)?),
            (Integer(_), Logical(_), _) => value.binary(Binary::NotEqual, cpp::Expr::Int(0)),
            (Derived(a) | Class(a), Derived(b) | Class(b), _)
                if self.program.same_derived_type(a, b)
                    || [from, to].iter().all(|&ty| types::is_address(self.program, ty)) =>
            {
                value
            }
            _ => {
                let [from, to] = [from, to].map(|ty| self.program.type_name(ty));
                return Err(self.error(self.here, format!("cannot convert `{from}` to `{to}`")));
            }
        })
    }
}

/// Whether an expression is `null()`.
pub fn is_null(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Intrinsic(call) => call.intrinsic == Intrinsic::Null,
        ExprKind::Literal(value) => *value == Value::Null,
        _ => false,
    }
}

/// Whether all the bits of a value are zero.
fn is_zero(value: &Value) -> bool {
    match value {
        Value::Integer(value) => *value == 0,
        Value::Real(value) => value.to_bits() == 0,
        Value::Complex(re, im) => re.to_bits() == 0 && im.to_bits() == 0,
        Value::Logical(value) => !value,
        Value::Character(_) => false,
        Value::Array(array) => array.elements.iter().all(is_zero),
        Value::Structure(values) => values.iter().all(is_zero),
        Value::Null => true,
    }
}
