//! Takes a test out of a loop, if all of a block's threads get the same answer in every iteration.
//!
//! LLVM does not do this for a GPU, since it cannot tell that the threads agree. Without the branch, `ptxas` can
//! overlap the iterations.
//!
//! ```c
//! for (...) { a; if (mode) b; }    =>    if (mode) for (...) { a; b; } else for (...) a;
//! ```
//!
//! A loop that is already unrolled leaves the same test many times. Then all the rest of the kernel gets two versions.

use warploom_analysis::{ControlFlow, NodeId};
use warploom_llvm::{AttributePlace, Builder, Context, Copies, Opcode, Value};

use super::{is_division_or_root, is_pure_intrinsic, unroll, versions};
use crate::Result;
use crate::pipeline::Job;
use crate::support::space;

/// One branch means little to a longer loop.
const LONGEST_LOOP: usize = 120;

/// The same for a loop with others inside it. Its usual test is whether they run at all.
const LONGEST_NEST: usize = 40;

/// How many instructions a kernel may grow by.
const MOST_GROWTH: usize = 400;

/// How often a test must be repeated for two versions of a whole kernel to pay.
const LEAST_REPEATS: usize = 8;

/// How many operations back to follow a test.
pub(super) const DEEPEST_TEST: u32 = 6;

/// The module must be optimised.
pub fn run(job: &Job<'_, '_>) -> Result<()> {
    for kernel in unroll::defined_functions(job.module).filter(|it| it.is_kernel()) {
        let mut room = MOST_GROWTH;
        if let Some(test) = repeated_test(kernel) {
            room -= kernel.instructions().len();
            unswitch_kernel(job, kernel, test);
            super::tidy(job, kernel)?;
        }

        while find(&ControlFlow::new(kernel), room).is_some() {
            versions::prepare(job, kernel)?;
            let flow = ControlFlow::new(kernel);
            let found = find(&flow, room).filter(|it| versions::way_in(&flow, it.0).is_some());
            if let Some((header, test)) = found {
                room -= flow.instructions(flow.region(header)).count();
                unswitch_loop(job, &flow, header, test);
            }
            super::tidy(job, kernel)?;
            if found.is_none() {
                break;
            }
        }
    }
    Ok(())
}

/// A loop of at most `room` instructions, and a test to take out of it.
fn find<'c>(flow: &ControlFlow<'c>, room: usize) -> Option<(NodeId, Value<'c>)> {
    flow.headers().find_map(|header| {
        let blocks = flow.region(header);
        let is_innermost = blocks.clone().all(|id| flow.header(id) == Some(header));
        let longest = if is_innermost { LONGEST_LOOP } else { LONGEST_NEST };
        let body: Vec<_> = flow.instructions(blocks.clone()).collect();
        if body.len() > room.min(longest) || !body.iter().copied().all(versions::may_be_copied) {
            return None;
        }

        let is_fixed = |&test: &Value<'c>| {
            let is_outside = flow.home(test).is_none_or(|home| !blocks.contains(&home));
            !test.is_constant() && is_outside && is_same_in_block(test, DEEPEST_TEST)
        };
        Some((header, tests(&body).find(is_fixed)?))
    })
}

/// A test that a short kernel works out at its start, and makes again and again.
fn repeated_test(kernel: Value<'_>) -> Option<Value<'_>> {
    let code = kernel.instructions();
    if code.len() > MOST_GROWTH || !code.iter().copied().all(versions::may_be_copied) {
        return None;
    }
    let all: Vec<_> = tests(&code).collect();
    all.iter().copied().find(|&test| {
        let mut rest = code.iter().skip_while(|&&it| it != first_after(kernel, test));
        let is_at_start =
            test.is_argument() || test.is_instruction() && test.block() == kernel.entry_block();
        is_at_start
            && !rest.any(|it| it.is(Opcode::LLVMAlloca))
            && all.iter().filter(|&&other| other == test).count() >= LEAST_REPEATS
            && is_same_in_block(test, DEEPEST_TEST)
    })
}

/// Where a kernel can first branch on a test.
fn first_after<'c>(kernel: Value<'c>, test: Value<'c>) -> Value<'c> {
    let next = match test.is_instruction() {
        true => test.next_instruction(),
        false => kernel.instructions().into_iter().find(|it| !it.is(Opcode::LLVMAlloca)),
    };
    next.expect("a block ends in a terminator")
}

/// What some code branches on. A choice that stands for a branch round a costly operation will become that again.
fn tests<'c>(code: &[Value<'c>]) -> impl Iterator<Item = Value<'c>> {
    let has_costly = code.iter().copied().any(is_division_or_root);
    code.iter().filter_map(move |it| match it.opcode() {
        Some(Opcode::LLVMSelect) if has_costly && it.ty().float_bits().is_some() => {
            Some(it.operand(0))
        }
        _ => it.branch_condition(),
    })
}

fn unswitch_loop<'c>(job: &Job<'_, 'c>, flow: &ControlFlow<'c>, header: NodeId, test: Value<'c>) {
    let context = job.module.context();
    let copies = versions::split(context, flow, header, |_| test);
    answer(context, test, flow.instructions(flow.region(header)), &copies);
}

fn unswitch_kernel<'c>(job: &Job<'_, 'c>, kernel: Value<'c>, test: Value<'c>) {
    let context = job.module.context();
    let next = first_after(kernel, test);
    let (rest, start) = (next.block().expect("it is in a block"), next.split_off_front(context));
    let mut blocks = kernel.blocks();
    blocks.retain(|&block| block != start);
    let copies = Copies::of(context, &blocks);

    let builder = Builder::new(context);
    builder.position_at_end(start);
    builder.branch(builder.freeze(test), rest, copies.block(rest));
    answer(context, test, blocks.iter().flat_map(|block| block.instructions()), &copies);
}

/// Makes a test true in some code, and false in the copy of it.
fn answer<'c>(
    context: &'c Context,
    test: Value<'c>,
    code: impl Iterator<Item = Value<'c>>,
    copies: &Copies<'c>,
) {
    for user in code.filter(|it| !it.is(Opcode::LLVMPHI)) {
        for at in (0..user.operand_count()).filter(|&at| user.operand(at) == test) {
            user.set_operand(at, context.const_bool(true));
            copies.value(user).set_operand(at, context.const_bool(false));
        }
    }
}

/// Whether a value of a kernel is made only from its arguments, constant memory, and the block's place and size.
pub(super) fn is_same_in_block(value: Value<'_>, depth: u32) -> bool {
    let has_such_operands = |operands: Vec<Value<'_>>| {
        depth > 0 && operands.into_iter().all(|it| is_same_in_block(it, depth - 1))
    };
    if !value.is_instruction() {
        return true;
    }
    if let Some(callee) = value.called_function() {
        return match callee.name().strip_prefix("llvm.nvvm.read.ptx.sreg.") {
            Some(register) => {
                ["ctaid.", "nctaid.", "ntid."].iter().any(|it| register.starts_with(it))
            }
            None => {
                callee.name().starts_with("llvm.")
                    && !callee.name().starts_with("llvm.nvvm.")
                    && is_pure_intrinsic(callee)
                    && has_such_operands(value.arguments())
            }
        };
    }

    let is_steady = match value.opcode() {
        Some(Opcode::LLVMLoad) => is_never_written(value),
        Some(Opcode::LLVMFCmp) => true,
        _ => super::batch::cannot_trap(value),
    };
    is_steady && has_such_operands(value.operands().collect())
}

/// Whether a load reads constant memory, or an argument that stays as it was passed.
fn is_never_written(load: Value<'_>) -> bool {
    let (base, kernel) = (load.operand(0).base_pointer(), load.block().map(|it| it.function()));
    let is_argument = kernel.is_some_and(|kernel| {
        let index = kernel.parameters().iter().position(|&it| it == base);
        let has = |index, name| kernel.has_attribute(AttributePlace::Parameter(index as u32), name);
        index.is_some_and(|index| has(index, "byval") && has(index, "readonly"))
    });
    is_argument || base.ty().address_space() == Some(space::CONSTANT)
}
