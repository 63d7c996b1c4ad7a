//! Intrinsic functions with a scalar result, and the elemental ones among them.

use super::Result;
use super::cpp::{self, Binary, Unary};
use super::writer::Writer;
use crate::model::{Intrinsic as I, *};

/// What the arguments of an elemental intrinsic may be, a letter for each: Integer, Real, Complex,
/// Floating (real or complex), Ordered (integer or real), Numeric, Logical, Text or Anything.
/// The last letter serves for the rest.
fn accepted(intrinsic: Intrinsic) -> &'static str {
    match intrinsic {
        I::Abs | I::Int | I::Real | I::Cmplx => "N",
        I::Aimag | I::Conjg => "C",
        I::Acos | I::Acosh | I::Asin | I::Asinh | I::Atan | I::Atanh | I::Cos | I::Cosh => "F",
        I::Exp | I::Log | I::Sin | I::Sinh | I::Sqrt | I::Tan | I::Tanh => "F",
        I::Dim | I::Max | I::Min | I::Mod | I::Modulo | I::Sign => "O",
        I::Aint | I::Anint | I::Ceiling | I::Floor | I::Nint | I::Scale | I::SetExponent => "RI",
        I::BesselJn | I::BesselYn => "IR",
        I::Bge | I::Bgt | I::Ble | I::Blt | I::Btest | I::Dshiftl | I::Dshiftr | I::Iand => "I",
        I::Ibclr | I::Ibits | I::Ibset | I::Ieor | I::Ior | I::Ishft | I::Ishftc | I::Leadz => "I",
        I::Maskl | I::Maskr | I::MergeBits | I::Not | I::Popcnt | I::Poppar | I::Shifta => "I",
        I::Shiftl | I::Shiftr | I::Trailz | I::Achar | I::Char => "I",
        I::Adjustl | I::Adjustr | I::Lge | I::Lgt | I::Lle | I::Llt | I::Trim => "T",
        I::Iachar | I::Ichar | I::LenTrim | I::Repeat => "TI",
        I::Index | I::Scan | I::Verify => "TTLI",
        I::Logical => "LI",
        I::Merge => "AAL",
        _ => "R",
    }
}

fn accepts(letter: u8, ty: Type) -> bool {
    match ty {
        _ if letter == b'A' => true,
        Type::Integer(_) | Type::Boz => b"IONL".contains(&letter),
        Type::Real(_) => b"RFON".contains(&letter),
        Type::Complex(_) => b"CFN".contains(&letter),
        Type::Logical(_) => letter == b'L',
        Type::Character(_) => letter == b'T',
        _ => false,
    }
}

impl<'a> Writer<'a> {
    pub fn intrinsic(&mut self, expr: &'a Expr, call: &'a IntrinsicCall) -> Result<cpp::Expr> {
        match (call.intrinsic, call.intrinsic.class()) {
            (intrinsic, _) if intrinsic.is_cuda() => self.cuda_function(expr, call),
            (I::Trim | I::Repeat, _) | (_, IntrinsicClass::Elemental) => self.elemental(expr, call),
            (_, IntrinsicClass::Inquiry) => self.inquiry(expr, call),
            _ => self.transformational(expr, call)?.at(self, &[]),
        }
    }

    /// An argument that must be there.
    pub fn required(&self, call: &'a IntrinsicCall, position: usize) -> Result<&'a Expr> {
        call.arguments.get(position).and_then(Option::as_ref).ok_or_else(|| {
            self.error(self.here, format!("`{}` lacks an argument", call.intrinsic.name()))
        })
    }

    pub fn unsupported_intrinsic(&self, call: &IntrinsicCall) -> warploom_diagnostics::Diagnostic {
        self.unsupported(format!("`{}`", call.intrinsic.name()))
    }

    pub fn wrong_argument(
        &self,
        call: &IntrinsicCall,
        argument: &Expr,
    ) -> warploom_diagnostics::Diagnostic {
        let (name, ty) = (call.intrinsic.name(), self.program.type_name(argument.ty));
        let rank =
            if argument.rank == 0 { String::new() } else { format!(" and rank {}", argument.rank) };
        self.error(
            argument.range,
            format!("`{name}` cannot take an argument of type `{ty}`{rank} here"),
        )
    }

    fn check_arguments(&self, call: &IntrinsicCall) -> Result<()> {
        let letters = accepted(call.intrinsic).as_bytes();
        let is_bitwise = matches!(call.intrinsic, I::Iand | I::Ior | I::Ieor);
        for (position, argument) in call.arguments.iter().enumerate() {
            let Some(argument) = argument else { continue };
            let letter = if is_bitwise { b'L' } else { letters[position.min(letters.len() - 1)] };
            match argument.ty {
                Type::Character(_) if matches!(call.intrinsic, I::Max | I::Min) => {
                    return Err(self.unsupported("the maximum or minimum of characters"));
                }
                Type::Logical(_) if call.intrinsic == I::Int => {}
                _ if position > 1 && matches!(call.intrinsic, I::BesselJn | I::BesselYn) => {}
                ty if accepts(letter, ty) => {}
                _ => return Err(self.wrong_argument(call, argument)),
            }
        }
        Ok(())
    }

    fn elemental(&mut self, expr: &'a Expr, call: &'a IntrinsicCall) -> Result<cpp::Expr> {
        if matches!(call.intrinsic, I::OutOfRange | I::IsIostatEnd | I::IsIostatEor) {
            return Err(self.unsupported_intrinsic(call));
        }
        self.check_arguments(call)?;
        let dummies = call.intrinsic.dummies().chain(std::iter::repeat(""));
        let given = call.arguments.iter().zip(dummies).filter(|(_, dummy)| *dummy != "kind");
        let arguments = Vec::from_iter(given.filter_map(|(argument, _)| argument.as_ref()));
        let (ty, name, first) = (expr.ty, call.intrinsic.name(), self.required(call, 0)?);

        // Calls the header's function, with the first `alike` arguments converted to `to`.
        let apply = |w: &mut Self, name: &str, alike: usize, to: Type| {
            let values = arguments.iter().enumerate().map(|(position, argument)| {
                match (call.intrinsic, position) {
                    _ if position < alike => w.converted(argument, to),
                    (I::Index | I::Scan | I::Verify, 2) => {
                        w.or_default(argument, argument.ty, cpp::Expr::Bool(false))
                    }
                    (I::Ishftc, 2) => w.or_default(
                        argument,
                        argument.ty,
                        cpp::Expr::Int(8 * i64::from(ty.kind().unwrap_or(4))),
                    ),
                    _ => w.scalar(argument),
                }
            });
            Ok(cpp::support(name, values.collect::<Result<Vec<_>>>()?))
        };
        let plain = |w: &mut Self, name: &str| apply(w, name, 0, ty);
        let (value, from) = match call.intrinsic {
            I::Int | I::Real | I::Logical => (self.scalar(first)?, first.ty),
            I::Aimag => {
                (self.scalar(first)?.member("im"), Type::Real(first.ty.kind().unwrap_or(4)))
            }
            I::Cmplx => match call.argument("y") {
                None => (self.scalar(first)?, first.ty),
                Some(imaginary) => {
                    let part = Type::Real(ty.kind().unwrap_or(4));
                    let zero = self.literal(part, &Value::Real(0.0))?;
                    let parts =
                        vec![self.converted(first, part)?, self.or_default(imaginary, part, zero)?];
                    (cpp::Expr::Braces(Some(self.ty(ty)?), parts), ty)
                }
            },
            I::Aint | I::Anint | I::Ceiling | I::Floor => (plain(self, name)?, first.ty),
            I::Nint => (plain(self, "anint")?, first.ty),
            I::Max | I::Min => {
                let mut values = vec![self.converted(first, ty)?];
                for other in &arguments[1..] {
                    values.push(self.or_default(other, ty, values[0].clone())?);
                }
                (pairwise(name, values), ty)
            }
            I::Merge => return self.merge(expr, call),
            I::Mod | I::Iand | I::Ior | I::Ieor | I::Dprod
                if !matches!((call.intrinsic, ty), (I::Mod, Type::Real(_))) =>
            {
                let op = match call.intrinsic {
                    I::Mod => Binary::Remainder,
                    I::Iand => Binary::BitAnd,
                    I::Ior => Binary::BitOr,
                    I::Ieor => Binary::BitXor,
                    _ => Binary::Multiply,
                };
                let second = self.required(call, 1)?;
                let value = self.converted(first, ty)?.binary(op, self.converted(second, ty)?);
                (self.narrow(value, ty)?, ty)
            }
            I::Not => {
                let value = self.scalar(first)?.unary(Unary::Complement);
                (self.narrow(value, ty)?, ty)
            }
            I::Mod | I::Modulo | I::Dim | I::Sign | I::Atan2 | I::Atan2d | I::Hypot => {
                (apply(self, name, 2, ty)?, ty)
            }
            I::Dshiftl | I::Dshiftr => (apply(self, name, 2, ty)?, ty),
            I::MergeBits => (apply(self, name, 3, ty)?, ty),
            I::IeeeFma => (apply(self, "fma", 3, ty)?, ty),
            I::Maskl | I::Maskr => {
                (cpp::Type::support(name, [self.ty(ty)?]).call([self.scalar(first)?]), ty)
            }
            I::Lge | I::Lgt | I::Lle | I::Llt => {
                let op = match call.intrinsic {
                    I::Lge => Binary::GreaterEqual,
                    I::Lgt => Binary::Greater,
                    I::Lle => Binary::LessEqual,
                    _ => Binary::Less,
                };
                (plain(self, "compare")?.binary(op, cpp::Expr::Int(0)), ty)
            }
            I::BesselJn | I::BesselYn if arguments.len() > 2 => {
                return Err(self.unsupported(format!("`{name}` for a range of orders")));
            }
            I::Char => (plain(self, "achar")?, ty),
            I::Iachar => (plain(self, "ichar")?, Type::Integer(4)),
            I::Exponent | I::Ichar | I::Leadz | I::Popcnt | I::Poppar | I::Trailz => {
                (plain(self, name)?, Type::Integer(4))
            }
            I::Index | I::LenTrim | I::Scan | I::Verify => (plain(self, name)?, Type::Integer(8)),
            I::Abs => match first.ty {
                Type::Complex(kind) => (plain(self, name)?, Type::Real(kind)),
                own => (plain(self, name)?, own),
            },
            _ => (plain(self, name)?, ty),
        };
        if let Type::Character(kind) = ty {
            self.sized_ty(Type::Character(kind), Some(1))?;
        }
        self.convert(value, from, ty)
    }

    fn merge(&mut self, expr: &Expr, call: &'a IntrinsicCall) -> Result<cpp::Expr> {
        let mask = self.condition(self.required(call, 2)?)?;
        let mut source = |position| {
            let source = self.required(call, position)?;
            let value = self.lazily(expr.ty, |w| w.converted(source, expr.ty))?;
            Ok(match expr.ty {
                Type::Character(_) => value.cast(cpp::Type::support("Text", [])),
                _ => value,
            })
        };
        Ok(mask.choose(source(0)?, source(1)?))
    }

    pub fn intrinsic_subroutine(&mut self, call: &'a IntrinsicCall) -> Result<()> {
        match call.intrinsic {
            intrinsic if intrinsic.is_cuda() => self.cuda_subroutine(call),
            I::CFPointer => self.c_f_pointer(call),
            I::MoveAlloc => self.move_alloc(call),
            I::Mvbits => {
                let arguments = Vec::from_iter(call.arguments.iter().flatten());
                let to = self.required(call, 3)?;
                if let Some(wrong) = arguments.iter().find(|it| !matches!(it.ty, Type::Integer(_)))
                {
                    return Err(self.wrong_argument(call, wrong));
                }
                self.check_variable(to)?;
                let calls = self.elementwise(arguments.clone(), move |w| {
                    let mut values = vec![w.converted(arguments[0], to.ty)?];
                    for argument in &arguments[1..] {
                        values.push(w.scalar(argument)?);
                    }
                    Ok(cpp::support("mvbits", values))
                })?;
                self.evaluate_each(&calls)
            }
            _ => Err(self.unsupported_intrinsic(call)),
        }
    }
}

/// Combines one or more values as a balanced tree, since a long chain of calls overflows clang's stack.
fn pairwise(function: &str, mut values: Vec<cpp::Expr>) -> cpp::Expr {
    if values.len() == 1 {
        return values.remove(0);
    }
    let later = values.split_off(values.len().div_ceil(2));
    cpp::support(function, [values, later].map(|half| pairwise(function, half)))
}
