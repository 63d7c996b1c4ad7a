//! Limits on nesting and size. Each is far above real code; past one, the input is refused.

use warploom_diagnostics::Diagnostic;

/// Bytes of source, counting includes, and bytes of cooked text.
pub const SOURCE_BYTES: usize = 256 << 20;

/// Files included within one another.
pub const INCLUDE_DEPTH: usize = 100;

/// Includes carried out for one file.
pub const INCLUDES: usize = 50_000;

/// Tokens handled while expanding one macro call.
pub const MACRO_CALL_TOKENS: usize = 1_000_000;

/// Tokens handled while expanding all the macro calls of one file.
pub const MACRO_TOKENS: usize = 50_000_000;

/// Macro calls within one another.
pub const MACRO_DEPTH: usize = 200;

/// Parentheses and brackets within one another, and likewise constructs and procedures.
pub const NESTING: u32 = 200;

/// The height of an expression's tree: in effect, the operators in one chain.
pub const EXPRESSION_DEPTH: u32 = 5_000;

/// The operations of a statement function with those that it calls, and the components of a derived
/// type with those of the types that it holds.
pub const EXPANSION: usize = 100_000;

/// Errors reported for one file.
pub const ERRORS: usize = 50;

pub(crate) fn exceeded(message: String) -> Diagnostic {
    Diagnostic::unsupported(message).code("limit")
}

/// Runs `work` on a stack that a recursive pass over any accepted tree cannot overflow: it has
/// 100 KB for each level. Only the pages that are touched take memory.
pub fn with_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    const STACK_BYTES: usize = EXPRESSION_DEPTH as usize * 100_000;
    let mut work = Some(work);
    let finished = std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread = builder.spawn_scoped(scope, || work.take().map(|work| work())).ok()?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    // Where `ulimit -v` forbids such a stack, the caller's own still serves all real programs.
    finished.or_else(|| work.map(|work| work())).expect("the work runs on one stack or the other")
}
