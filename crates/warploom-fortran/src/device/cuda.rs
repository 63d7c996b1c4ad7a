//! CUDA's own intrinsics: barriers, votes, shuffles, atomics and groups.

use super::cpp::{self, Binary};
use super::writer::Writer;
use super::{Result, types};
use crate::model::{Intrinsic as I, *};

const WORD: Type = Type::Integer(4);

impl<'a> Writer<'a> {
    pub fn cuda_function(&mut self, expr: &Expr, call: &'a IntrinsicCall) -> Result<cpp::Expr> {
        let name = call.intrinsic.name().trim_start_matches('_');
        match call.intrinsic {
            I::ThisGrid | I::ThisThreadBlock | I::ThisWarp => self.group(expr.ty, call.intrinsic),
            I::OnDevice => Ok(cpp::Expr::Bool(true)),
            I::Load => self.hinted(expr, call),
            _ if name.starts_with("atomic") => self.atomic(call),
            _ => Ok(cpp::support(name, self.cuda_arguments(call)?)),
        }
    }

    pub fn cuda_subroutine(&mut self, call: &'a IntrinsicCall) -> Result<()> {
        let stmt = match call.intrinsic {
            I::Syncthreads => {
                let group = call.argument("group").map(|group| group.ty);
                let is = |name| group.is_some_and(|ty| self.program.is_named_type(ty, name));
                let barrier = match () {
                    _ if is("grid_group") => "syncgrid",
                    _ if is("coalesced_group") => "syncwarp",
                    _ if is("thread_group") || group.is_none() => "syncthreads",
                    _ => return Err(self.unsupported("a barrier for this kind of group")),
                };
                cpp::Stmt::Expr(cpp::support(barrier, []))
            }
            I::Store => {
                let (memory, value) = (self.required(call, 0)?, self.required(call, 1)?);
                return self.assignment(memory, value);
            }
            I::GpuTime => {
                let time = self.required(call, 0)?;
                self.check_variable(time)?;
                let now = self.convert(cpp::support("clock64", []), Type::Integer(8), time.ty)?;
                self.scalar(time)?.assign(now)
            }
            intrinsic => {
                cpp::Stmt::Expr(cpp::support(intrinsic.name(), self.cuda_arguments(call)?))
            }
        };
        self.emit(stmt);
        Ok(())
    }

    fn cuda_arguments(&mut self, call: &'a IntrinsicCall) -> Result<Vec<cpp::Expr>> {
        let mut values = Vec::new();
        for (argument, dummy) in call.arguments.iter().zip(call.intrinsic.dummies()) {
            let Some(argument) = argument else { continue };
            values.push(match (dummy, argument.ty) {
                ("predicate", _) => {
                    if call.intrinsic == I::MatchAllSync {
                        self.check_variable(argument)?;
                    }
                    self.condition(argument)?
                }
                ("var", _) | ("value", Type::Integer(_) | Type::Real(_)) => self.exact(argument)?,
                (_, Type::Integer(_) | Type::Boz) => self.converted(argument, WORD)?,
                _ => return Err(self.wrong_argument(call, argument)),
            });
        }
        Ok(values)
    }

    /// A load with a cache hint. Only those that bypass the cache change its meaning.
    fn hinted(&mut self, expr: &Expr, call: &'a IntrinsicCall) -> Result<cpp::Expr> {
        let memory = self.required(call, 0)?;
        let value = self.scalar(memory)?;
        let written = self.program.syntax.cooked.slice(expr.range).to_ascii_lowercase();
        let is_fresh = ["__ldcv", "__ldcg"].iter().any(|name| written.starts_with(name));
        Ok(match memory.ty {
            Type::Integer(_) | Type::Real(_) if is_fresh && self.program.is_variable(memory) => {
                let ty = cpp::Type::Volatile(Box::new(self.ty(memory.ty)?));
                value.address().cast(ty.pointer()).dereference()
            }
            _ => value,
        })
    }

    fn atomic(&mut self, call: &'a IntrinsicCall) -> Result<cpp::Expr> {
        let memory = self.required(call, 0)?;
        let is_allowed = match memory.ty {
            Type::Integer(4) => true,
            Type::Integer(8) => !matches!(call.intrinsic, I::AtomicInc | I::AtomicDec),
            Type::Real(4 | 8) => matches!(
                call.intrinsic,
                I::AtomicAdd
                    | I::AtomicSub
                    | I::AtomicMax
                    | I::AtomicMin
                    | I::AtomicExch
                    | I::AtomicCas
            ),
            Type::Complex(4 | 8) => matches!(call.intrinsic, I::AtomicAdd | I::AtomicSub),
            Type::Logical(4 | 8) => {
                matches!(call.intrinsic, I::AtomicExch | I::AtomicCas | I::AtomicAnd | I::AtomicOr)
            }
            _ => false,
        };
        if !is_allowed {
            return Err(self.wrong_argument(call, memory));
        }
        self.check_variable(memory)?;
        let mut values = vec![self.scalar(memory)?];
        for operand in call.arguments[1..].iter().flatten() {
            values.push(self.converted(operand, memory.ty)?);
        }
        Ok(cpp::support(call.intrinsic.name(), values))
    }

    /// A cooperative group: its size, and this thread's rank in it.
    fn group(&mut self, ty: Type, intrinsic: Intrinsic) -> Result<cpp::Expr> {
        let [threads, thread, blocks, block] =
            ["block_size", "thread_number", "block_count", "block_number"]
                .map(|name| cpp::support(name, []));
        let (size, rank) = match intrinsic {
            I::ThisGrid => (blocks * threads.clone(), block * threads + thread),
            I::ThisThreadBlock => (threads, thread),
            _ => (cpp::Expr::Int(32), thread.binary(Binary::Remainder, cpp::Expr::Int(32))),
        };
        let components = ty.derived().map_or(&[][..], |id| types::components(self.program, id));
        let fields = components.iter().map(|&id| match self.program[id].name.as_str() {
            "size" => size.clone(),
            "rank" => rank.clone() + cpp::Expr::Int(1),
            _ => cpp::Expr::list([]),
        });
        let fields = fields.collect();
        Ok(cpp::Expr::Braces(Some(self.ty(ty)?), fields))
    }
}
